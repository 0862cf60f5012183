#include "import/perfetto/kernel/ftrace.h"

#include "import/kernel/kernel_event.h"
#include "import/perfetto/kernel/ftrace_index.h"
#include "model/atrace.h"
#include "model/notes.h"
#include "model/sched_inline.h"
#include "model/stats.h"
#include "model/threads_recent.h"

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

/* A compact switch says only who runs next. */
typedef struct {
    Utid utid; /* NO_ROW before the first. */
    int32_t priority;
} Running;

struct Ftrace {
    TraceContext *trace;
    Threads *threads;
    RecentThread *recent_threads;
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
    Running cpus[SCHED_MAX_CPUS];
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
    ftrace->recent_threads = threads_recent(ftrace->threads);
    ftrace->sched = trace->trackers->sched;
    ftrace->atrace = trace->trackers->atrace;
    ftrace->timeline = timeline;
    ftrace->raw = raw_events ? raw_events_new(trace->arena, raw_events) : NULL;
    timeline->keeps_markers_whole = raw_events != NULL;
    ftrace->index = ftrace_index_new(trace, timeline, ftrace->raw);
    ftrace->raw_span = (TimeSpan){INT64_MAX, INT64_MIN};
    ftrace->event = (KernelEvent){.trackers = trace->trackers,
                                  .model = trace->model,
                                  .clocks = trace->clocks,
                                  .find_symbol = find_symbol};
    for (size_t cpu = 0; cpu < SCHED_MAX_CPUS; cpu++)
        ftrace->cpus[cpu].utid = NO_ROW;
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
    if (ftrace->timeline->bundles.len)
        ftrace->routes = kernel_routes_new(ftrace->trace->trackers);
    return true;
}

/* What holds for all but a trace's first events, and is tested once for many: the event counts, is
 * not the earliest, and is not wanted for ftrace_event. The replay is compiled for both cases. */
static bool is_routine_from(const Ftrace *ftrace, int64_t ts)
{
    return !ftrace->raw && ts >= ftrace->data_start && ts >= ftrace->raw_span.start;
}

#define REPLAY __attribute__((always_inline)) static inline

/* Loading leaves ftrace_event empty, but its events still count towards the trace's bounds. */
static inline void cover(Ftrace *ftrace, int64_t ts, bool is_routine)
{
    if (!is_routine)
        ftrace->raw_span.start = MIN_OF(ftrace->raw_span.start, ts);
    ftrace->raw_span.end = ts;
}

static inline Utid thread_of(Ftrace *ftrace, uint32_t tid)
{
    const RecentThread *recent = recent_thread(ftrace->recent_threads, tid);
    return LIKELY(recent) ? recent->utid : threads_get(ftrace->threads, tid);
}

static inline StrId name_of(Ftrace *ftrace, ItemText *text)
{
    if (UNLIKELY(!text->name.index))
        text->name = model_intern(ftrace->trace->model, (Bytes){text->text, text->len});
    return text->name;
}

static inline int64_t irq_context_of(const Item *item)
{
    return item->irq == IRQ_UNRECORDED ? CELL_NULL : item->irq == IRQ_INSIDE;
}

REPLAY void replay_switch(Ftrace *ftrace, const Item *item, bool is_routine)
{
    const uint32_t cpu = item->cpu;
    StrId name = name_of(ftrace, item->compact.name);
    const RecentThread *recent = recent_thread(ftrace->recent_threads, item->tid);
    Utid next = LIKELY(recent && str_same(recent->kernel_name, name))
                    ? recent->utid
                    : threads_get_named(ftrace->threads, item->tid, name);
    Running prev = ftrace->cpus[cpu];
    ftrace->cpus[cpu].utid = next;
    ftrace->cpus[cpu].priority = item->compact.priority;
    if (UNLIKELY(prev.utid == NO_ROW)) {
        stats_add(ftrace->trace->model, &stat_first_switch, 1);
        return;
    }
    cover(ftrace, item->ts, is_routine);
    if (!is_routine && ftrace->raw) {
        const Model *model = ftrace->trace->model;
        RawThread before = {prev.utid, thread_tid(model, prev.utid), prev.priority,
                            model_text(model, thread_name(model, prev.utid))};
        raw_events_add_switch(ftrace->raw, item, &before);
    }
    if (!is_routine && item->ts < ftrace->data_start)
        return;
    SchedSwitch change = {.ts = item->ts,
                          .cpu = cpu,
                          .next_priority = item->compact.priority,
                          .prev = prev.utid,
                          .next = next,
                          .prev_state = sched_inline_state_name(ftrace->sched, item->compact.bits)};
    sched_inline_switch(ftrace->sched, change);
}

REPLAY void replay_waking(Ftrace *ftrace, const Item *item, bool is_routine)
{
    _Static_assert(IRQ_UNRECORDED == (int)SAID_NOTHING && IRQ_INSIDE == (int)SAID_YES,
                   "same order");
    Utid waker = ftrace->cpus[item->cpu].utid;
    if (UNLIKELY(waker == NO_ROW)) {
        stats_add(ftrace->trace->model, &stat_early_waking, 1);
        return;
    }
    cover(ftrace, item->ts, is_routine);
    if (!is_routine && ftrace->raw)
        raw_events_add_waking(ftrace->raw, item, waker);
    if (is_routine || item->ts >= ftrace->data_start)
        sched_inline_wake(ftrace->sched, CHANGE_IS_WOKEN, item->ts, thread_of(ftrace, item->tid),
                          waker, (ChangeFlag)item->irq);
}

REPLAY void replay_marker(Ftrace *ftrace, const Item *item, bool is_routine)
{
    Utid utid = thread_of(ftrace, item->tid);
    cover(ftrace, item->ts, is_routine);
    if (!is_routine && item->ts < ftrace->data_start)
        return;
    if (UNLIKELY(ftrace->has_system_calls))
        kernel_end_marker_write(ftrace->routes, item->ts, utid);
    PlainMarker marker = {.phase = (char)item->id,
                          .pid = item->marker.pid,
                          .name = item->id == 'E' ? NO_STR : name_of(ftrace, item->marker.name)};
    atrace_apply_plain(ftrace->atrace, item->ts, item->tid, &marker, item->marker.value);
}

__attribute__((noinline)) static void replay_event(Ftrace *ftrace, const Item *item)
{
    KernelEvent *event = &ftrace->event;
    bool counts = item->ts >= ftrace->data_start;
    const KernelRoute *route = &ftrace->routes[item->id < FTRACE_ID_LIMIT ? item->id : 0];
    event->tid = item->tid;
    event->bytes = (Bytes){item->message.ptr, item->message.len};
    if (route->handle)
        message_read(&event->fields, event->bytes);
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
    event->utid = thread_of(ftrace, event->tid);
    event->symbols = ftrace->sequences[item->message.sequence];
    cover(ftrace, item->ts, false);
    if (UNLIKELY(ftrace->raw))
        raw_events_add(ftrace->raw, item, event->utid, ftrace->sequences[item->message.sequence]);
    if (route->handle && counts)
        kernel_event_handle(event, route);
    /* Compact switches may follow this one. */
    if (item->id == FTRACE_SCHED_SWITCH)
        ftrace->cpus[item->cpu] = (Running){event_thread(event, SWITCH_NEXT_TID),
                                            message_i32(&event->fields, SWITCH_NEXT_PRIORITY)};
}

REPLAY size_t replay_items(Ftrace *ftrace, const Item *items, size_t count, bool is_routine)
{
    size_t at = 0;
    for (; at < count && items[at].form > ITEM_TRACK_EVENT; at++) {
        const Item *item = &items[at];
        /* Another core may have decoded them. */
        if (LIKELY(count - at > ITEM_PREFETCH_DISTANCE)) {
            const Item *soon = &items[at + ITEM_PREFETCH_DISTANCE];
            __builtin_prefetch(soon->message.ptr);
            __builtin_prefetch(&ftrace->recent_threads[soon->tid % RECENT_THREAD_COUNT]);
            item_prefetch_ahead(item);
        }
        if (!is_routine && item->ts < ftrace->trace_start)
            stats_add(ftrace->trace->model, &stat_early, 1);
        else if (item->form == ITEM_COMPACT_SWITCH)
            replay_switch(ftrace, item, is_routine);
        else if (item->form == ITEM_PLAIN_MARKER)
            replay_marker(ftrace, item, is_routine);
        else if (item->form == ITEM_COMPACT_WAKING)
            replay_waking(ftrace, item, is_routine);
        else
            replay_event(ftrace, item);
    }
    return at;
}

size_t ftrace_replay(Ftrace *ftrace, const Item *items, size_t count)
{
    return LIKELY(is_routine_from(ftrace, items[0].ts)) ? replay_items(ftrace, items, count, true)
                                                        : replay_items(ftrace, items, count, false);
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
