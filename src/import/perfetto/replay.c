/* Only one core can follow the events in order of time, since each may add a thread, a track or a
 * string that later ones refer to. So that stage does little else. Later ones make the scheduler's
 * rows, and pack the large tables. */
#include "import/perfetto/replay.h"

#include "import/perfetto/merge.h"
#include "store/table_packer.h"

enum { PACKED_TABLES = 2 };

typedef struct {
    IndexedTrace indexed;
    Sched *sched;
    CompactSched *compact;
    const size_t *threads_version;
    TablePacker *packers[PACKED_TABLES];
    BlockPool *pools[STAGES_MAX_WIDTH]; /* By worker. */
} Replay;

typedef struct {
    CompactBatch compact;
    SchedBatch sched;
    FullTail *full_tails[PACKED_TABLES];
} Batch;

static void replay_queued(const IndexedTrace *indexed, const Item *item, size_t count)
{
    /* Payloads lie in the order of the file, which is not that of time. */
    if (LIKELY(count > ITEM_PREFETCH_DISTANCE))
        __builtin_prefetch(item[ITEM_PREFETCH_DISTANCE].message.ptr);
    Queued queued = {item->ts,
                     item->tag,
                     {item->message.ptr, item->message.len},
                     indexed->sequences[item->message.sequence]};
    all_packet_modules[item->id]->replay(indexed->module_states[item->id], &queued);
}

/* Replays at least one item, and returns how many. Unless it may run on, only the last of them
 * changes a thread or gives the scheduler something. */
static inline size_t replay_some(const IndexedTrace *indexed, const Item *items, size_t count,
                                 bool may_run_on)
{
    if (items->form > ITEM_TRACK_EVENT)
        return ftrace_replay(indexed->ftrace, items, count);
    if (items->form == ITEM_TRACK_EVENT)
        return track_event_replay(indexed->track_events, indexed->sequences, items,
                                  may_run_on ? count : 1);
    replay_queued(indexed, items, count);
    return 1;
}

static void replay_one_by_one(const Replay *replay, const WindowItems *window)
{
    for (size_t compact = 0, other = 0; compact <= window->compact.len; compact++) {
        for (size_t until = window_items_others_before(window, compact); other < until;)
            other +=
                replay_some(&replay->indexed, window->others.items + other, until - other, true);
        if (compact < window->compact.len)
            ftrace_replay_compact(replay->indexed.ftrace, &window->compact.items[compact]);
    }
}

/* Compact items are settled ahead of the others, as long as their threads are known. If one of the
 * others changes a thread, those that follow it are settled again. */
static void replay_apart(const Replay *replay, CompactBatch *batch, const WindowItems *window)
{
    for (size_t settled = 0, other = 0;
         settled < window->compact.len || other < window->others.len;) {
        const size_t version = *replay->threads_version;
        settled = compact_sched_settle_known(replay->compact, batch, settled);
        for (size_t until = window_items_others_before(window, settled);
             other < until && version == *replay->threads_version;) {
            other +=
                replay_some(&replay->indexed, window->others.items + other, until - other, false);
            compact_sched_place_changes(replay->compact, batch,
                                        window->compact_before.items[other - 1]);
        }
        if (version != *replay->threads_version)
            settled = window->compact_before.items[other - 1];
        else if (settled < window->compact.len)
            compact_sched_settle(replay->compact, batch, settled++);
    }
    compact_sched_end(replay->compact, batch);
}

static bool replay_items(const StageWork *work, const WindowItems *window, double progress,
                         Error *err)
{
    const Replay *replay = work->context;
    Batch *batch = work->batch;
    sched_begin_batch(replay->sched, &batch->sched, work->arena);
    if (ftrace_begin_compact(replay->indexed.ftrace, &batch->compact, work->arena, window))
        replay_apart(replay, &batch->compact, window);
    else
        replay_one_by_one(replay, window);
    sched_end_batch(replay->sched);
    for (size_t i = 0; i < PACKED_TABLES; i++)
        batch->full_tails[i] = table_packer_take(replay->packers[i]);

    Import *import = replay->indexed.trace->import;
    uint64_t first_pass = import->input.size / FIRST_PASS_DIVISOR;
    return import_progress(
        import, first_pass + (uint64_t)(progress * (double)(import->input.size - first_pass)), err);
}

static bool pack_slices_and_counters(const StageWork *work, Error *err)
{
    (void)err;
    const Replay *replay = work->context;
    const Batch *batch = work->batch;
    for (size_t i = 0; i < PACKED_TABLES; i++)
        table_packer_pack(batch->full_tails[i], replay->pools[work->worker]);
    return true;
}

static bool expand_compact_items(const StageWork *work, Error *err)
{
    (void)err;
    Batch *batch = work->batch;
    compact_sched_expand(((const Replay *)work->context)->compact, &batch->compact, &batch->sched);
    return true;
}

static bool write_cpu_turns(const StageWork *work, Error *err)
{
    (void)err;
    sched_write_turns(((const Replay *)work->context)->sched, &((Batch *)work->batch)->sched);
    return true;
}

static bool link_thread_states(const StageWork *work, Error *err)
{
    (void)err;
    sched_link_states(((const Replay *)work->context)->sched, &((Batch *)work->batch)->sched);
    return true;
}

static bool pack_thread_states(const StageWork *work, Error *err)
{
    (void)err;
    sched_pack_states(&((Batch *)work->batch)->sched,
                      ((const Replay *)work->context)->pools[work->worker]);
    return true;
}

static bool append_thread_states(const StageWork *work, Error *err)
{
    (void)err;
    sched_append_states(((const Replay *)work->context)->sched, &((Batch *)work->batch)->sched);
    return true;
}

bool replay_run(const IndexedTrace *indexed, Error *err)
{
    static const Stage later_stages[] = {
        {STAGE_PARALLEL, pack_slices_and_counters}, {STAGE_PARALLEL, expand_compact_items},
        {STAGE_ORDERED, write_cpu_turns},           {STAGE_ORDERED, link_thread_states},
        {STAGE_PARALLEL, pack_thread_states},       {STAGE_ORDERED, append_thread_states}};
    const TraceContext *trace = indexed->trace;
    Replay replay = {.indexed = *indexed,
                     .sched = trace->trackers->sched,
                     .compact = ftrace_compact_sched(indexed->ftrace),
                     .threads_version = threads_version(trace->trackers->threads),
                     .packers = {table_packer_new(trace->arena, slice_table(trace->model)),
                                 table_packer_new(trace->arena, counter_table(trace->model))}};
    for (size_t i = 0; i < STAGES_MAX_WIDTH; i++) {
        replay.pools[i] = ARENA_NEW(trace->arena, BlockPool);
        replay.pools[i]->arena = arena_new(trace->model->arena);
    }
    WindowSink sink = {.replay = replay_items,
                       .later_stages = later_stages,
                       .later_count = COUNT_OF(later_stages),
                       .batch_size = sizeof(Batch),
                       .context = &replay};
    if (!merge_run(indexed->timeline, &sink, err))
        return false;
    for (size_t i = 0; i < PACKED_TABLES; i++)
        table_packer_finish(replay.packers[i]);
    return true;
}
