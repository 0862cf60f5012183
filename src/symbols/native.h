/* Names the frames of native, kernel and JIT code from their symbol files. */
#pragma once

#include "symbols/finder.h"
#include "symbols/kept_names.h"

/* A frame, and its address as a symbol file counts. */
typedef struct {
    RowId frame;
    uint64_t address;
} Site;

typedef VEC(Site) SiteList;

/* Notes in `sources`, by frame, where it found a name or source lines. */
bool native_symbolize(Model *model, Finder *finder, NameSource *sources, Error *err);
