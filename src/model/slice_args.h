/* Gives slices their args many at a time. Among other events, storing each set by itself would
 * miss the cache at every step. */
#pragma once

#include "model/args.h"

typedef struct SliceArgs SliceArgs;

/* Lives as long as `arena`. */
SliceArgs *slice_args_new(Arena *arena, Model *model);
/* The slice has its arg_set_id after slice_args_flush at the latest. */
void slice_args_set(SliceArgs *waiting, RowId slice, const Arg *args, size_t count);
void slice_args_flush(SliceArgs *waiting);
