#include "import/perfetto/kernel/ftrace.h"

#include "import/kernel/kernel_event.h"
#include "import/perfetto/kernel/bundle.h"
#include "import/perfetto/kernel/ftrace_index.h"
#include "import/perfetto/kernel/routine_events.h"
#include "model/atrace.h"
#include "model/notes.h"
#include "model/sched_insides.h"
#include "model/stats.h"

static const Stat stat_early = {"ftrace_packet_before_tracing_start", SEVERITY_INFO,
                                "kernel events from before the trace started"};
static const Stat stat_first_switch = {"compact_sched_switch_skipped", SEVERITY_INFO,
                                       "first switches, which only tell what a CPU runs"};
static const Stat stat_early_waking = {"compact_sched_waking_skipped", SEVERITY_INFO,
                                       "wakeups before the first switch of their CPU"};
static const Stat stat_damaged = {"ftrace_events_damaged", SEVERITY_DATA_LOSS,
                                  "kernel events that could not be decoded"};
static const Stat stat_unknown = {"ftrace_events_unknown", SEVERITY_INFO,
                                  "kernel events of a kind newer than Sonde"};

struct Ftrace {
    TraceContext *trace;
    Threads *threads;
    const size_t *threads_version;
    Sched *sched;
    Atrace *atrace;
    Timeline *timeline;
    FtraceIndex *index;
    RawEvents *raw;
    Sequence *const *sequences;
    /* Events before the first vanish, and those before the second are only raw. */
    int64_t trace_start, data_start;
    TimeSpan raw_span;
    bool has_system_calls;
    KernelEvent event;
    const KernelRoute *routes; /* NULL if there are no kernel events. */
    RoutineEvents *routine;    /* Likewise. */
    CompactSched compact;
};

static StrId find_symbol(const void *sequence, Model *model, uint64_t iid)
{
    return sequence_text(sequence, model, INTERNED_KERNEL_SYMBOLS, iid);
}

Ftrace *ftrace_new(TraceContext *trace, Timeline *timeline, Model *raw_events)
{
    Ftrace *ftrace = ARENA_NEW(trace->arena, Ftrace);
    ftrace->trace = trace;
    ftrace->threads = trace->trackers->threads;
    ftrace->threads_version = threads_version(ftrace->threads);
    ftrace->sched = trace->trackers->sched;
    ftrace->atrace = trace->trackers->atrace;
    ftrace->timeline = timeline;
    ftrace->raw = raw_events ? raw_events_new(trace->arena, raw_events) : NULL;
    timeline->keeps_events_whole = raw_events != NULL;
    ftrace->index = ftrace_index_new(trace, timeline, ftrace->raw);
    ftrace->raw_span = (TimeSpan){INT64_MAX, INT64_MIN};
    ftrace->event = (KernelEvent){.trackers = trace->trackers,
                                  .model = trace->model,
                                  .clocks = trace->clocks,
                                  .find_symbol = find_symbol};
    compact_sched_init(&ftrace->compact, trace->trackers);
    return ftrace;
}

void ftrace_index_bundle(Ftrace *ftrace, Bytes bundle, BundlePlace place, const Sequence *sequence)
{
    ftrace_index_add(ftrace->index, bundle, place, sequence);
}

bool ftrace_end_of_file(Ftrace *ftrace, Sequence *const *sequences, Error *err)
{
    const Model *model = ftrace->trace->model;
    if (!ftrace_index_finish(ftrace->index, err))
        return false;
    ftrace->sequences = sequences;
    if (!notes_int(model, METADATA_PRESERVE_BUFFER, 0))
        ftrace->trace_start = notes_int(model, METADATA_TRACING_STARTED, 0);
    ftrace->data_start = MAX_OF(ftrace->trace_start, notes_int(model, METADATA_FTRACE_START, 0));
    sched_set_kernel_version(ftrace->sched,
                             task_state_kernel_version(notes_text(model, METADATA_RELEASE)));
    if (ftrace->timeline->bundles.len) {
        ftrace->routes = kernel_routes_new(ftrace->trace->trackers);
        ftrace->routine = routine_events_new(ftrace->trace->trackers, ftrace->routes);
    }
    return true;
}

CompactSched *ftrace_compact_sched(Ftrace *ftrace)
{
    return &ftrace->compact;
}

/* Loading leaves ftrace_event empty, but its events still count towards the trace's bounds. */
static inline void cover(Ftrace *ftrace, int64_t ts)
{
    ftrace->raw_span.start = MIN_OF(ftrace->raw_span.start, ts);
    ftrace->raw_span.end = MAX_OF(ftrace->raw_span.end, ts);
}

/* What holds for all but a trace's first events, and is tested once for many: the event counts, and
 * is not wanted for ftrace_event. */
static bool is_routine_from(const Ftrace *ftrace, int64_t ts)
{
    return !ftrace->raw && ts >= ftrace->data_start;
}

static inline int64_t irq_context_of(const Item *item)
{
    return item->irq == IRQ_UNRECORDED ? CELL_NULL : item->irq == IRQ_INSIDE;
}

static void replay_switch(Ftrace *ftrace, const Item *item)
{
    Model *model = ftrace->trace->model;
    Utid next =
        threads_get_named(ftrace->threads, item->tid, item_text_id(model, item->compact.name));
    Running prev = ftrace->compact.cpus[item->cpu];
    ftrace->compact.cpus[item->cpu] = (Running){next, item->compact.priority};
    if (UNLIKELY(prev.utid == NO_ROW)) {
        stats_add(model, &stat_first_switch, 1);
        return;
    }
    cover(ftrace, item->ts);
    if (ftrace->raw) {
        RawThread before = {prev.utid, thread_tid(model, prev.utid), prev.priority,
                            model_text(model, thread_name(model, prev.utid))};
        raw_events_add_switch(ftrace->raw, item, &before);
    }
    if (item->ts < ftrace->data_start)
        return;
    SchedSwitch change = {.ts = item->ts,
                          .cpu = item->cpu,
                          .next_priority = item->compact.priority,
                          .prev = prev.utid,
                          .next = next,
                          .prev_state =
                              sched_state_name_of_bits(ftrace->sched, item->compact.bits)};
    sched_switch(ftrace->sched, &change);
}

static void replay_waking(Ftrace *ftrace, const Item *item)
{
    Utid waker = ftrace->compact.cpus[item->cpu].utid;
    if (UNLIKELY(waker == NO_ROW)) {
        stats_add(ftrace->trace->model, &stat_early_waking, 1);
        return;
    }
    cover(ftrace, item->ts);
    if (ftrace->raw)
        raw_events_add_waking(ftrace->raw, item, waker);
    if (item->ts >= ftrace->data_start)
        sched_waking(ftrace->sched, item->ts, threads_get(ftrace->threads, item->tid), waker,
                     irq_context_of(item));
}

void ftrace_replay_compact(Ftrace *ftrace, const Item *item)
{
    if (item->ts < ftrace->trace_start)
        stats_add(ftrace->trace->model, &stat_early, 1);
    else if (item->form == ITEM_COMPACT_SWITCH)
        replay_switch(ftrace, item);
    else
        replay_waking(ftrace, item);
}

bool ftrace_begin_compact(Ftrace *ftrace, CompactBatch *batch, Arena *arena,
                          const WindowItems *window)
{
    const ItemList *items = &window->compact;
    batch->window = NULL;
    if (items->len == 0 || !is_routine_from(ftrace, items->items[0].ts) ||
        !compact_sched_begin(&ftrace->compact, batch, arena, window))
        return false;
    cover(ftrace, items->items[0].ts);
    cover(ftrace, VEC_LAST(items).ts);
    return true;
}

static inline void replay_marker(Ftrace *ftrace, const Item *item)
{
    Utid utid = threads_get(ftrace->threads, item->tid);
    cover(ftrace, item->ts);
    if (item->ts < ftrace->data_start)
        return;
    if (UNLIKELY(ftrace->has_system_calls))
        kernel_end_marker_write(ftrace->routes, item->ts, utid);
    PlainMarker marker = {.phase = (char)item->id, .pid = item->marker.pid};
    if (marker.phase != 'E')
        marker.name = item_text_id(ftrace->trace->model, item->marker.name);
    atrace_apply_plain(ftrace->atrace, item->ts, item->tid, &marker, item->marker.value);
}

static inline void read_fields(KernelEvent *event, const Item *item, const KernelRoute *route)
{
    if (item->form == ITEM_KERNEL_EVENT) {
        event->bytes = (Bytes){item->message.ptr, item->message.len};
        if (route->handle)
            message_read(&event->fields, event->bytes);
        return;
    }
    event->bytes = (Bytes){0};
    message_clear(&event->fields);
    for (uint32_t i = 0; i < ITEM_MAX_SMALL_FIELDS; i++)
        event->fields.values[i + 1] = item->small.fields[i];
    event->fields.has_number = (UINT32_C(2) << bundle_small_field_count(item->id)) - 2;
}

static inline void replay_event(Ftrace *ftrace, const Item *item)
{
    KernelEvent *event = &ftrace->event;
    bool counts = item->ts >= ftrace->data_start;
    const KernelRoute *route = &ftrace->routes[item->id < FTRACE_ID_LIMIT ? item->id : 0];
    event->tid = item->tid;
    read_fields(event, item, route);
    if (item->id == FTRACE_SCHED_SWITCH) {
        if (!counts)
            return;
        event->tid = event_u32(event, SWITCH_PREV_TID);
    }
    if (UNLIKELY(item->id >= FTRACE_ID_LIMIT && item->id < FTRACE_FIRST_DESCRIBED_ID))
        stats_add(event->model, &stat_unknown, 1);
    ftrace->has_system_calls |= item->id == FTRACE_SYS_ENTER;
    event->ts = item->ts;
    event->cpu = item->cpu;
    event->irq_context = irq_context_of(item);
    event->utid = threads_get(ftrace->threads, event->tid);
    event->symbols = ftrace->sequences[item->message.sequence];
    cover(ftrace, item->ts);
    if (UNLIKELY(ftrace->raw))
        raw_events_add(ftrace->raw, item, event->utid, ftrace->sequences[item->message.sequence]);
    if (route->handle && counts)
        kernel_event_handle(event, route);
    /* Compact switches may follow this one. */
    if (item->id == FTRACE_SCHED_SWITCH)
        ftrace->compact.cpus[item->cpu] =
            (Running){event_thread(event, SWITCH_NEXT_TID),
                      message_i32(&event->fields, SWITCH_NEXT_PRIORITY)};
}

static inline void replay_other(Ftrace *ftrace, const Item *item)
{
    const Model *model = ftrace->trace->model;
    const RowId counter_count = counter_row_count(model);
    if (UNLIKELY(item->ts < ftrace->trace_start))
        stats_add(ftrace->trace->model, &stat_early, 1);
    else if (item->form == ITEM_PLAIN_MARKER)
        replay_marker(ftrace, item);
    else
        replay_event(ftrace, item);
    if (counter_row_count(model) == counter_count + 1)
        routine_events_learn_counter(ftrace->routine, item);
}

size_t ftrace_replay(Ftrace *ftrace, const Item *items, size_t count)
{
    const size_t version = *ftrace->threads_version;
    const size_t change_count = sched_change_count(ftrace->sched);
    const bool is_routine =
        is_routine_from(ftrace, items->ts) && items->ts >= ftrace->raw_span.start;
    const Item *item = items, *end = items + count;
    do {
        const Item *first = item;
        if (LIKELY(is_routine && !ftrace->has_system_calls))
            item = routine_events_replay(ftrace->routine, item, end);
        if (item > first)
            cover(ftrace, item[-1].ts);
        if (item == end || item->form <= ITEM_TRACK_EVENT)
            break;
        replay_other(ftrace, item++);
    } while (version == *ftrace->threads_version &&
             change_count == sched_change_count(ftrace->sched));
    return (size_t)(item - items);
}

void ftrace_finish(Ftrace *ftrace)
{
    Model *model = ftrace->trace->model;
    if (ftrace->raw)
        raw_events_flush(ftrace->raw);
    if (ftrace->raw_span.start <= ftrace->raw_span.end)
        notes_cover(model, ftrace->raw_span);
    if (ftrace->timeline->damaged_events)
        stats_add(model, &stat_damaged, (int64_t)ftrace->timeline->damaged_events);
}
