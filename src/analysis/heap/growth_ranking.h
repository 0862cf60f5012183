/* The part of growth.h that fits one heap, and ranks its stacks or classes. */
#pragma once

#include "analysis/heap/growth.h"

/* How much one stack or class changed since the dump before. */
typedef struct {
    uint32_t position; /* Of the dump. */
    uint32_t key;
    int64_t bytes;
} HeapChange;

typedef struct {
    const int64_t *times;
    size_t dump_count;
    VEC(HeapChange) changes;
    bool counts_allocations; /* A positive change is all that was allocated, not what is left. */
    int64_t sampling_interval;
    /* No sample weighs less than the interval, so this stands in for one that the trace lacks. */
    int64_t smallest_sample;

    /* Fills in the names. */
    void (*describe)(void *context, uint32_t key, GrowthCulprit *culprit);
    void *context;
} HeapChanges;

/* Fills the pool's fit, totals and rankings. Takes time for the changes, and for the dumps of only
 * those keys that rank high. */
void growth_rank(Arena *arena, const HeapChanges *heap, size_t most, GrowthPool *pool);
