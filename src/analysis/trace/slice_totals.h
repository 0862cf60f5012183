/* Slices added up by name. The frame timeline's own slices are left out. */
#pragma once

#include "base/out.h"
#include "model/model.h"

typedef struct {
    Bytes name;
    int64_t count, unfinished;
    int64_t total, longest; /* Of the finished ones. */
    int64_t open;           /* The time of the others, up to the recording's end. */
    int64_t self;           /* `total` without the time in child slices. */
    int64_t on_main_thread; /* The part of `total` that ran on a process's main thread. */
} SliceTotal;

typedef VEC(SliceTotal) SliceTotals;

/* Gives the name to add a slice under. It may write to `buffer`, which is empty. Several
 * threads may call it at once. */
typedef Bytes (*SliceNamer)(Bytes name, Out *buffer);

/* Drops a number that ends the name as a word, such as a frame's: "DrawFrames 1234". */
Bytes slice_name_without_last_number(Bytes name, Out *buffer);

/* In order of first appearance. `in_app` narrows it; see analysis/facts/app.h. */
SliceTotals slice_totals_measure(Arena *arena, const Model *model, const bool *in_app,
                                 SliceNamer namer);
