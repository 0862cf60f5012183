#include "import/perf/sample_store.h"

/* How many samples have their callsites fetched from memory together. */
enum { GROUP = 64 };

struct SampleStore {
    Model *model;
    Stacks *stacks;
    Waits waits;
};

SampleStore *sample_store_new(Arena *scratch, Model *model)
{
    /* An arena serves one thread, and the model's own is the other's. */
    Arena *tables = arena_new(model->arena);
    *perf_sample_table(model) = *table_new(tables, &perf_sample_spec);
    *stack_profile_callsite_table(model) = *table_new(tables, &stack_profile_callsite_spec);

    Arena *arena = arena_new(scratch);
    SampleStore *store = ARENA_NEW(arena, SampleStore);
    *store = (SampleStore){model, stacks_new(arena, model), {.arena = arena, .model = model}};
    return store;
}

static void add_entry(SampleStore *store, const SampleEntry *entry, const StackPath *path)
{
    if (store->waits.open.len)
        waits_end(&store->waits, entry->row.utid, entry->row.ts);
    if (entry->kind == ENTRY_RESUME)
        return;
    PerfSampleRow row = entry->row;
    row.callsite_id = stacks_finish_path(store->stacks, path);
    RowId id = perf_sample_append(store->model, &row);
    if (entry->kind == ENTRY_WAIT)
        waits_begin(&store->waits, id);
}

void sample_store_add(SampleStore *store, const SampleBatch *batch)
{
    StackPath paths[GROUP];
    for (size_t first = 0; first < batch->entries.len; first += GROUP) {
        const SampleEntry *entries = batch->entries.items + first;
        size_t count = MIN_OF(batch->entries.len - first, (size_t)GROUP);
        for (size_t i = 0; i < count; i++)
            stacks_prepare_path(store->stacks, batch->frames.items + entries[i].first_frame,
                                entries[i].frame_count, &paths[i]);
        stacks_prefetch_paths(store->stacks, paths, count);
        for (size_t i = 0; i < count; i++)
            add_entry(store, &entries[i], &paths[i]);
    }
}

void sample_store_finish(SampleStore *store)
{
    waits_finish(&store->waits);
}
