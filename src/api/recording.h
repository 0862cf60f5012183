/* Opens a recording: finds it, reads it or its cached tables, and names its frames. */
#pragma once

#include "model/model.h"
#include "symbols/symbolize.h"

typedef struct {
    bool no_cache;
    SymbolOptions symbols;
    Monitor *monitor;      /* Gets progress and the recording's warnings. */
    StringList companions; /* Recordings of the same moment, to add; see model/companion.h. */
} OpenOptions;

/* `name` is a path, "-", a library id or its prefix, or "last". The model lives as long as
 * `arena`, and so must the monitor. NULL on failure. */
const Model *recording_open(Arena *arena, const char *name, const OpenOptions *options, Error *err);
/* The file that recording_open would read, or "-", and the part of it that is named, or NULL.
 * NULL on failure. */
const char *recording_path(Arena *arena, const char *name, const char **part, Error *err);

/* Of a model from recording_open: where its symbols were looked for. */
const SymbolOptions *recording_symbol_options(const Model *model);
