/* A format that `sonde export` writes. To add one, write src/export/NAME_exporter.c, which
 * defines `const Exporter NAME_exporter`. */
#pragma once

#include "analysis/profile/profile.h"
#include "base/out.h"
#include "codec/input.h"
#include "model/model.h"

typedef struct {
    Arena *arena;
    Monitor *monitor;
    const char *destination;    /* A path, "-" for standard output, or a URL. */
    StringList tables;          /* Those that the user chose; empty means all. */
    const char *query;          /* SQL whose result to write instead of tables, or NULL. */
    bool with_contents;         /* A bundle keeps the values in a Java heap's objects. */
    ProfileOptions profile;     /* For formats that hold a profile. */
    const char *profile_option; /* The name of one of those that the user gave, or NULL. */

    /* Recordings are opened one at a time, so that memory is bounded. */
    StringList recordings;
    /* The model lives as long as `arena`. NULL on failure. */
    const Model *(*open)(void *context, Arena *arena, const char *recording, Error *err);
    void *open_context;
    /* Opens the file or, of an archive, only the recording that `open` reads. Bundles and
     * ClickHouse need it. */
    bool (*open_file)(Arena *arena, const char *recording, Input *input, Error *err);
} Export;

typedef struct {
    const char *name; /* For --to. A URL whose scheme is this name also selects it. */
    const char *summary;
    const char *endings; /* File names that select it, between spaces: ".sqlite .db". */
    bool takes_tables;   /* Whether `tables` and `query` apply. */
    bool takes_profile;  /* Whether `profile` does. */

    /* One of the two. `write` gets a single recording and a file that is put in place for it;
     * `run` does everything itself. */
    bool (*write)(const Export *export, const Model *model, Out *out, Error *err);
    bool (*run)(const Export *export, Error *err);
} Exporter;

/* Chooses by `to` or, if that is NULL, by the destination's name. NULL on failure. */
const Exporter *export_choose(const Export *export, const char *to, Error *err);
/* Chooses so, and runs it. */
bool export_run(const Export *export, const char *to, Error *err);

extern const Exporter *const all_exporters[]; /* Ends with NULL. */
