#include "model/slice_args.h"

#include "model/schema_trace.h"

enum { MAX_WAITING = 128 };

typedef struct {
    RowId slice;
    ArgSetId set;
    size_t arg_count;
} WaitingSlice;

struct SliceArgs {
    Arena *arena;
    Model *model;
    ArgBatch batch;
    size_t count;
    WaitingSlice slices[MAX_WAITING];
    ArgList args; /* Of all those, in order. */
};

SliceArgs *slice_args_new(Arena *arena, Model *model)
{
    SliceArgs *waiting = ARENA_NEW(arena, SliceArgs);
    waiting->arena = arena;
    waiting->model = model;
    waiting->batch.arena = arena;
    return waiting;
}

void slice_args_set(SliceArgs *waiting, RowId slice, const Arg *args, size_t count)
{
    VEC_RESERVE(waiting->arena, &waiting->args, count);
    memcpy(waiting->args.items + waiting->args.len, args, count * sizeof *args);
    waiting->args.len += count;
    waiting->slices[waiting->count] = (WaitingSlice){.slice = slice, .arg_count = count};
    if (++waiting->count == MAX_WAITING)
        slice_args_flush(waiting);
}

void slice_args_flush(SliceArgs *waiting)
{
    if (waiting->count == 0)
        return;
    const Arg *args = waiting->args.items;
    for (size_t i = 0; i < waiting->count; args += waiting->slices[i++].arg_count)
        arg_batch_add(&waiting->batch, args, waiting->slices[i].arg_count, &waiting->slices[i].set);
    arg_batch_store(&waiting->batch, waiting->model->store.blobs);
    for (size_t i = 0; i < waiting->count; i++)
        slice_set_arg_set_id(waiting->model, waiting->slices[i].slice, waiting->slices[i].set);
    waiting->count = waiting->args.len = 0;
}
