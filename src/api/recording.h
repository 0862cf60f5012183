/* Opens a recording: finds it, reads it or its cached tables, and names its frames. */
#pragma once

#include "model/model.h"
#include "symbols/symbolize.h"

/* A recording to add to a trace of the same moment; see model/companion.h. */
typedef struct {
    const char *trace; /* As recording_open will get it. */
    const char *name;
} Companion;

typedef VEC(Companion) Companions;

typedef struct {
    bool no_cache;
    SymbolOptions symbols;
    Monitor *monitor;      /* Gets progress and the recording's warnings. */
    Companions companions; /* A recording takes those that name it. */
} OpenOptions;

/* `name` is a path, "-", a library id or its prefix, or "last". The model lives as long as
 * `arena`, and so must the monitor. NULL on failure. */
const Model *recording_open(Arena *arena, const char *name, const OpenOptions *options, Error *err);
/* The file that recording_open would read, or "-", and the part of it that is named, or NULL.
 * NULL on failure. */
const char *recording_path(Arena *arena, const char *name, const char **part, Error *err);

/* Of a model from recording_open: where its symbols were looked for. */
const SymbolOptions *recording_symbol_options(const Model *model);
