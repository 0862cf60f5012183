/* A kind of file that Sonde reads. To add one, write src/import/FOLDER/NAME_format.c, which
 * defines `const Format NAME_format`; the build lists it in `all_formats`. */
#pragma once

#include "codec/input.h"
#include "model/model.h"
#include "symbols/symbolize.h"

typedef enum {
    MATCH_NONE,
    MATCH_FAINT,   /* Much else looks the same, so in an archive it counts as a stray file. */
    MATCH_WEAK,    /* It could be this. */
    MATCH_LIKELY,  /* It parses as this. */
    MATCH_CERTAIN, /* It has this format's magic number. */
} Match;

typedef struct {
    Model *model;
    Arena *scratch; /* Freed when the import ends. */
    Input input;    /* Already unpacked. */
    Monitor *monitor;
    const SymbolOptions *symbols; /* For unwinding. Never NULL. */
    /* Which machine to read of a trace that holds several. Otherwise it is the first. */
    bool names_machine;
    uint32_t machine;
    /* Set by an importer whose result depends on more than the input's bytes. */
    bool skip_cache;
} Import;

typedef struct {
    const char *name;  /* "perf" */
    const char *title; /* "perf.data" */
    /* Judges the input's first bytes. The surest format wins. */
    Match (*match)(Bytes head);
    /* Fails only if nothing can be read; lesser damage goes to notes_warn and `stats`. */
    bool (*read)(Import *import, Error *err);
    /* Optional: fills ftrace_event alone, for an input that `read` has accepted. */
    bool (*read_raw_events)(Import *import, Error *err);
    bool is_report;       /* Text about a run, which in an archive ranks below a recording of it. */
    bool mends_line_ends; /* Its binary data is read even if a shell made each LF a CRLF. */
    /* Optional: see model/heap_contents.h. The model is empty, and its arena keeps the result. */
    bool (*read_heap_contents)(Import *import, HeapContents *contents, Error *err);
    /* Optional: true of a trimmed line that shows this format amid other text. */
    bool (*is_telltale)(Bytes line);
} Format;

extern const Format *const all_formats[]; /* Ends with NULL. */

/* Reports that `done` bytes of the input have been read. False if the user cancelled. */
bool import_progress(Import *import, uint64_t done, Error *err);
