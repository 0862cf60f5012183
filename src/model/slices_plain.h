/* The two events of model/slices.h that come by the million, for a reader's inner loop. The types
 * are private to the tracker. */
#pragma once

#include "model/slices.h"

typedef struct {
    int64_t ts, dur;
    RowId id;
    StrId name, category;
    uint32_t args; /* Its list in `arg_lists`, counted from 1. */
} SliceLevel;

typedef struct {
    VEC(SliceLevel) levels;
    uint32_t finished_count; /* Levels whose end is known. Most tracks never have any. */
    uint32_t dropped_count;  /* Open slices that were too deep, whose ends close no level. */
} SliceStack;

struct Slices {
    Arena *arena;
    Model *model;
    VEC(SliceStack) stacks; /* By track. */
    /* Args wait here until their slice ends, so that no partial set is stored. */
    VEC(ArgList) arg_lists;
    VEC(uint32_t) free_lists;
    struct SliceArgs *final_args;
};

/* NULL unless the track has had slices, and all that are on its stack are open. */
static inline SliceStack *slices_plain_stack(const Slices *slices, RowId track)
{
    if (UNLIKELY(track >= slices->stacks.len))
        return NULL;
    SliceStack *stack = &slices->stacks.items[track];
    return UNLIKELY(stack->finished_count | stack->dropped_count) ? NULL : stack;
}

/* Whether a slice has a parent cannot be predicted, so this takes no branch. */
static inline void slices_place_row(const SliceLevel *level, size_t depth, SliceRow *row)
{
    row->depth = (int64_t)depth;
    row->parent_id = level[-(ptrdiff_t)(depth != 0)].id | -(RowId)(depth == 0);
}

/* Like slices_begin, for a slice whose args are stored already. */
__attribute__((always_inline)) static inline RowId slices_begin_plain(Slices *slices, RowId track,
                                                                      int64_t ts, StrId name,
                                                                      StrId category, ArgSetId args)
{
    SliceStack *stack = slices_plain_stack(slices, track);
    if (UNLIKELY(!stack ||
                 stack->levels.len >= MIN_OF(stack->levels.cap, (size_t)SLICES_MAX_DEPTH))) {
        RowId id = slices_begin(slices, &(SliceEvent){ts, track, name, category});
        if (id != NO_ROW)
            slice_set_arg_set_id(slices->model, id, args);
        return id;
    }
    size_t depth = stack->levels.len++;
    SliceLevel *level = &stack->levels.items[depth];
    SliceRow row = slice_blank();
    row.ts = ts;
    row.dur = DUR_UNFINISHED;
    row.track_id = track;
    row.category = category;
    row.name = name;
    slices_place_row(level, depth, &row);
    row.arg_set_id = args;
    level->ts = ts;
    level->dur = DUR_UNFINISHED;
    level->name = name;
    level->category = category;
    level->args = 0;
    return level->id = slice_append(slices->model, &row);
}

/* Like slices_end, for an end that says nothing but its track and time. */
__attribute__((always_inline)) static inline RowId slices_end_plain(Slices *slices, RowId track,
                                                                    int64_t ts)
{
    SliceStack *stack = slices_plain_stack(slices, track);
    if (UNLIKELY(!stack || stack->levels.len == 0 || VEC_LAST(&stack->levels).args))
        return slices_end(slices, &(SliceEvent){ts, track});
    const SliceLevel *level = &stack->levels.items[--stack->levels.len];
    slice_set_dur(slices->model, level->id, MAX_OF(wrapping_sub(ts, level->ts), 0));
    return level->id;
}
