#include "fuzz.h"

#include "base/guard.h"

typedef struct {
    Arena *arena;
    Bytes data;
} Case;

bool fuzz_input(Arena *arena, Bytes data, Input *input, Error *err)
{
    Out *spill = input_spill_begin(arena, err);
    if (!spill)
        return false;
    out_bytes(spill, data);
    *input = (Input){.name = "input"};
    return input_spill_finish(arena, spill, input, err);
}

const char *fuzz_path(Arena *arena, Bytes data, Error *err)
{
    Input input;
    return fuzz_input(arena, data, &input, err) ? arena_printf(arena, "/dev/fd/%d", input.fd)
                                                : NULL;
}

static bool run_case(void *context, Error *err)
{
    const Case *one = context;
    return fuzz_one(one->arena, one->data, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error err;
    Case one = {arena_new(NULL), {data, size}};
    guard_run(run_case, &one, &err);
    arena_free(one.arena);
    return 0;
}
