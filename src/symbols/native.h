/* Names the frames of native, kernel and JIT code from their symbol files. */
#pragma once

#include "model/schema_profile.h"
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

FoundLibrary native_find_library(Finder *finder, Arena *arena, const Model *model,
                                 const MappingRow *mapping);
/* What to add to `rel_pc`, and to those near it, to get an address in the symbol file. */
uint64_t native_bias(const MappingRow *mapping, const FoundLibrary *found, uint64_t rel_pc);
