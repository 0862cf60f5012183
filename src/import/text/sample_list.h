/* Samples that come thread by thread, and are stored in order of time. */
#pragma once

#include "base/vec.h"
#include "model/stacks.h"

typedef struct {
    int64_t ts, weight, samples;
    RowId utid, callsite, event;
    uint32_t position; /* Set by sample_list_add. */
} ListedSample;

typedef struct {
    Arena *arena;
    Model *model;
    Stacks *stacks;
    VEC(ListedSample) samples;
} SampleList;

SampleList sample_list_new(Arena *arena, Model *model);
/* The frame of a function that is known only by names. Either may be NO_STR. */
RowId sample_list_frame(SampleList *list, StrId name, StrId library);
/* As stacks_callsite, but a call past the greatest depth counts as its caller. */
RowId sample_list_callsite(SampleList *list, RowId parent, RowId frame);
void sample_list_add(SampleList *list, ListedSample sample);
/* Sorts the samples from `first` on, and makes each weigh the time until the next. */
void sample_list_weigh_by_time(SampleList *list, size_t first);
/* For a sampler that is silent while nothing runs: a sample before a long gap gets the usual
 * weight. */
void sample_list_close_gaps(SampleList *list, size_t first);
void sample_list_store(SampleList *list);
