/* Functions' weight beside their source lines and their instructions. */
#pragma once

#include "analysis/profile/profile.h"
#include "codec/json_writer.h"
#include "symbols/symbolize.h"

typedef struct {
    uint64_t position; /* A line's number, or an instruction's address. */
    Bytes text;        /* Empty where it was not found. */
    Bytes line;        /* Of an instruction that has weight: "FILE:LINE", without folders. */
    int64_t self, total;
    bool follows_gap;
} ListingRow;

/* What has weight in one source file, or in one function's machine code, and a few rows around. */
typedef struct {
    const char *title;
    const char *note; /* Why the text is missing or in doubt, or NULL. */
    VEC(ListingRow) rows;
} Listing;

typedef VEC(Listing) Listings; /* Heaviest first. */

typedef struct {
    const ProfileMeasure *measure;
    Bytes name, library;
    int64_t self, total;
    Listings sources;
    Listings code; /* Several if it was inlined, or has several copies. */
} Annotation;

typedef struct Annotations {
    const Profile *profile;
    VEC(Annotation) list; /* By measure, then by self weight. */
    size_t left_out;      /* Functions beyond `most`. */
    size_t files_read;    /* Source files, some of whose text is in the list. */
} Annotations;

typedef struct {
    const Profile *profile; /* Read with by_line and by_address. */
    /* The recording that it is of, and how that was opened. NULL if it is of several, whose
     * addresses may be of different builds. */
    const Model *model;
    const SymbolOptions *symbols;
    StringList sources;   /* Folders; see symbols/source_files.h. */
    StringList functions; /* As ProfileOptions.symbols. Without any, all that are not excluded. */
    size_t most;          /* Functions of each measure. */
} AnnotateRequest;

/* What cannot be found is a listing's note. NULL if a folder that was given is missing, or if no
 * function matches. */
const Annotations *annotate(Arena *arena, const AnnotateRequest *request, Error *err);

/* An array, which docs/profiles.md describes. */
void annotations_write_json(const Annotations *annotations, JsonWriter *json, const char *key);
