#include "import/perf/sample_store.h"

struct SampleStore {
    Model *model;
    Stacks *stacks;
    Waits waits;
    Arena *arena;
    VEC(StackTip) callers; /* By number. */
};

SampleBatch *sample_batch_clear(SampleBatch *batch, Arena *arena)
{
    batch->arena = arena;
    batch->entries.len = batch->frames.len = 0;
    VEC_RESERVE(arena, &batch->frames, 1);
    return batch;
}

SampleStore *sample_store_new(Arena *scratch, Model *model, uint64_t input_size)
{
    enum { BYTES_A_CALLSITE = 512, MOST_EXPECTED = 1 << 19 };
    /* An arena serves one thread, and the model's own is another stage's. */
    Arena *tables = arena_new(model->arena);
    *perf_sample_table(model) = *table_new(tables, &perf_sample_spec);
    *stack_profile_callsite_table(model) = *table_new(tables, &stack_profile_callsite_spec);

    Arena *arena = arena_new(scratch);
    SampleStore *store = ARENA_NEW(arena, SampleStore);
    *store =
        (SampleStore){model, stacks_new(arena, model), {.arena = arena, .model = model}, arena};
    stacks_expect(store->stacks, (RowId)MIN_OF(input_size / BYTES_A_CALLSITE, MOST_EXPECTED));
    while (store->callers.len <= CALLERS_CUT)
        VEC_PUSH(arena, &store->callers, STACK_EMPTY);
    return store;
}

static StackTip find_stack(SampleStore *store, const SampleEntry *entry, const RowId *frames)
{
    return stacks_descend(store->stacks, store->callers.items[entry->callers],
                          frames + entry->first_frame, entry->frame_count);
}

static void add_entry(SampleStore *store, const SampleEntry *entry, const RowId *frames)
{
    if (entry->kind == ENTRY_CALLERS) {
        VEC_EXTEND_TO(store->arena, &store->callers, (size_t)entry->number + 1);
        store->callers.items[entry->number] = find_stack(store, entry, frames);
        return;
    }
    if (store->waits.open.len)
        waits_end(&store->waits, entry->utid, entry->ts);
    if (entry->kind == ENTRY_RESUME)
        return;
    PerfSampleRow row = {
        .ts = entry->ts,
        .utid = entry->utid,
        .cpu = entry->cpu,
        .cpu_mode = entry->cpu_mode,
        .callsite_id = find_stack(store, entry, frames).callsite,
        .unwind_error = entry->unwind_error,
        .perf_session_id = entry->event,
        .weight = entry->weight,
        .samples = 1,
        .comm = entry->comm,
    };
    RowId id = perf_sample_append(store->model, &row);
    if (entry->kind == ENTRY_WAIT)
        waits_begin(&store->waits, id);
}

/* Returns the stack's hash. A list that is not stored yet is most likely the entry before. */
static uint32_t prefetch_callsites(const SampleStore *store, const SampleEntry *entry,
                                   const RowId *frames, uint32_t hash_before)
{
    uint32_t hash = entry->callers < store->callers.len ? store->callers.items[entry->callers].hash
                                                        : hash_before;
    for (size_t at = entry->frame_count; at-- > 0;) {
        hash = stacks_extend_hash(hash, frames[entry->first_frame + at]);
        stacks_prefetch_hash(store->stacks, hash);
    }
    return hash;
}

/* Each step runs some entries ahead of the next, so that what it fetches has time to arrive. */
void sample_store_add(SampleStore *store, const SampleBatch *batch)
{
    enum { LAG = 16 };
    const SampleEntry *entries = batch->entries.items;
    const RowId *frames = batch->frames.items;
    uint32_t hash = 0;
    for (size_t later = 0, count = batch->entries.len; later < count + LAG + LAG; later++) {
        size_t soon = later - LAG, now = soon - LAG;
        if (later < count)
            __builtin_prefetch(
                &store->callers.items[MIN_OF(entries[later].callers, store->callers.len - 1)]);
        if (soon < count)
            hash = prefetch_callsites(store, &entries[soon], frames, hash);
        if (now < count)
            add_entry(store, &entries[now], frames);
    }
}

void sample_store_finish(SampleStore *store)
{
    waits_finish(&store->waits);
}
