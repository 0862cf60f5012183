#include "model/slice_args.h"

#include "model/schema_trace.h"

enum { MAX_WAITING = 512 };

typedef struct {
    RowId slice;
    ArgSetId set;
} WaitingSlice;

struct SliceArgs {
    Model *model;
    ArgBatch batch;
    size_t count;
    WaitingSlice slices[MAX_WAITING];
};

SliceArgs *slice_args_new(Arena *arena, Model *model)
{
    SliceArgs *waiting = ARENA_NEW(arena, SliceArgs);
    waiting->model = model;
    waiting->batch.arena = arena;
    return waiting;
}

void slice_args_set(SliceArgs *waiting, RowId slice, const Arg *args, size_t count)
{
    WaitingSlice *last = &waiting->slices[waiting->count];
    last->slice = slice;
    arg_batch_add(&waiting->batch, args, count, &last->set);
    if (++waiting->count == MAX_WAITING)
        slice_args_flush(waiting);
}

void slice_args_flush(SliceArgs *waiting)
{
    arg_batch_store(&waiting->batch, waiting->model->store.blobs);
    for (size_t i = 0; i < waiting->count; i++)
        slice_set_arg_set_id(waiting->model, waiting->slices[i].slice, waiting->slices[i].set);
    waiting->count = 0;
}
