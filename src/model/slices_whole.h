/* Adds slices whose ends are known when they begin, for a reader's inner loop. */
#pragma once

#include "model/slices_plain.h"

/* NULL unless slices can go on the track in this way until they are `room` deeper than now. */
static inline SliceStack *slices_whole_stack(const Slices *slices, RowId track, size_t room)
{
    SliceStack *stack = slices_plain_stack(slices, track);
    return LIKELY(stack && stack->levels.len + room <= SLICES_MAX_DEPTH) ? stack : NULL;
}

/* `row` lacks its depth and parent. The slice holds those that follow, until a later call's `ends`
 * takes it off the stack. Its level holds only its id, so in that time nothing else may use the
 * track. */
__attribute__((always_inline)) static inline RowId
slices_add_whole(Slices *slices, SliceStack *stack, SliceRow *row, size_t ends)
{
    VEC_RESERVE(slices->arena, &stack->levels, 1);
    size_t depth = stack->levels.len;
    SliceLevel *level = &stack->levels.items[depth];
    stack->levels.len = depth + 1 - ends;
    slices_place_row(level, depth, row);
    return level->id = slice_append(slices->model, row);
}
