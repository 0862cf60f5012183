/* Names the frames of native, kernel and JIT code from their symbol files. */
#pragma once

#include "symbols/finder.h"

/* A frame, and its address as a symbol file counts. */
typedef struct {
    RowId frame;
    uint64_t address;
} Site;

typedef VEC(Site) SiteList;

/* Adds to `renamed` how many frames got a new name or source lines. */
bool native_symbolize(Model *model, Finder *finder, size_t *renamed, Error *err);
