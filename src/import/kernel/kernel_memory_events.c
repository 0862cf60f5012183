/* The memory of processes, and the buffers that they share with devices. */
#include <stdio.h>

#include "import/kernel/kernel_event.h"
#include "model/literals.h"
#include "model/stats.h"

static const Stat stat_negative_rss = {"rss_stat_negative_size", SEVERITY_INFO,
                                       "resident sizes below zero"};
static const Stat stat_unknown_owner = {"rss_stat_unknown_thread_for_mm_id", SEVERITY_INFO,
                                        "resident sizes of a process that could not be told"};

static const TrackKind process_faults = {"mm_event", "mem.mm.%s", TRACK_OF_PROCESS, true,
                                         "mm_event_key"};
static const TrackKind thread_faults = {"mm_event_thread_fallback", "mem.mm.%s", TRACK_OF_THREAD,
                                        true, "mm_event_key"};
static const ProcessCounterKind faults = {&process_faults, &thread_faults};

static const TrackKind named_ion = {"ion", "mem.ion.%s", TRACK_GLOBAL, true, "heap_name"};
static const TrackKind named_ion_change = {"ion_change", "mem.ion_change.%s", TRACK_OF_THREAD, true,
                                           "heap_name"};

/* A heap whose events have the fields buffer, change and total, in that order. */
typedef struct {
    TrackKind total, change, buffers;
} BufferHeap;

static const BufferHeap ion_heap = {
    {"ion", "mem.ion", TRACK_GLOBAL, true},
    {"ion_change", "mem.ion_change", TRACK_OF_THREAD, true},
    {"android_ion_allocations", "mem.ion_buffer"},
};
static const BufferHeap dma_heap = {
    {"android_dma_heap", "mem.dma_heap", TRACK_GLOBAL, true},
    {"android_dma_heap_change", "mem.dma_heap_change", TRACK_OF_THREAD, true},
    {"android_dma_allocations", "mem.dma_buffer"},
};

typedef struct {
    uint8_t member, size, is_current, address_space;
} RssFields;

typedef struct {
    IntMap thread_by_address_space;
    Literals literals;
} Residents;

static void count_through_thread(const KernelEvent *event, const ProcessCounterKind *kind,
                                 StrId label, Utid utid, int64_t value)
{
    counters_add_through_thread(event->trackers->counters, kind, label, utid, event->ts,
                                (double)value);
}

/* A thread may change another process's memory, as kswapd does. NO_ROW if the owner is unknown. */
static Utid owner_of_memory(const KernelEvent *event, const RssFields *fields)
{
    IntMap *thread_by_address_space = &((Residents *)event->state)->thread_by_address_space;
    if (!message_has(&event->fields, fields->address_space) ||
        !message_has(&event->fields, fields->is_current))
        return event->utid;
    uint64_t space = event_uint(event, fields->address_space);
    if (event_uint(event, fields->is_current))
        intmap_put(event->trackers->arena, thread_by_address_space, space, event->utid);
    Utid owner = (Utid)intmap_get(thread_by_address_space, space, NO_ROW);
    return owner != NO_ROW && threads_is_alive(event->trackers->threads, owner) ? owner : NO_ROW;
}

static void on_rss(const KernelEvent *event)
{
    static const char *const members[] = {"rss.file", "rss.anon", "swap", "rss.shmem",
                                          "unreclaimable"};
    const RssFields *fields = event->rule;
    uint32_t member = event_u32(event, fields->member);
    int64_t size = event_int(event, fields->size);
    Utid owner = size < 0 ? NO_ROW : owner_of_memory(event, fields);
    if (owner == NO_ROW) {
        stats_add(event->model, size < 0 ? &stat_negative_rss : &stat_unknown_owner, 1);
        return;
    }
    StrId label = literals_intern(&((Residents *)event->state)->literals,
                                  member < COUNT_OF(members) ? members[member] : "unknown");
    count_through_thread(event, &process_counter_memory, label, owner, size);
}

static void on_dmabuf_rss(const KernelEvent *event)
{
    enum { SIZE = 1 };
    count_through_thread(event, &process_counter_memory,
                         model_intern(event->model, BYTES("dmabuf_rss")), event->utid,
                         event_int(event, SIZE));
}

static void on_oom_score(const KernelEvent *event)
{
    enum { SCORE = 2, TID = 3 };
    /* Some recorders do not extend the sign of the kernel's short. */
    count_through_thread(event, &process_counter_oom_score_adj, NO_STR, event_thread(event, TID),
                         (int16_t)event_uint(event, SCORE));
}

static void on_mm_event(const KernelEvent *event)
{
    enum { AVERAGE = 1, COUNT = 2, MAXIMUM = 3, TYPE = 4 };
    static const char *const types[] = {"min_flt", "maj_flt", "read_io",   "compaction",
                                        "reclaim", "swp_flt", "kern_alloc"};
    static const char *const metrics[] = {
        [AVERAGE] = "avg_lat", [COUNT] = "count", [MAXIMUM] = "max_lat"};
    uint64_t type = event_uint(event, TYPE);
    for (uint32_t field = AVERAGE; field <= MAXIMUM && type < COUNT_OF(types); field++) {
        char label[32];
        snprintf(label, sizeof label, "%s.%s", types[type], metrics[field]);
        count_through_thread(event, &faults, model_intern_cstring(event->model, label), event->utid,
                             event_int(event, field));
    }
}

/* The event has the heap's size before the change. Its rule is the change's sign. */
static void on_ion_change(const KernelEvent *event)
{
    enum { HEAP = 1, LENGTH = 2, TOTAL = 3 };
    StrId heap = message_has(&event->fields, HEAP) ? event_text(event, HEAP)
                                                   : model_intern(event->model, BYTES("unknown"));
    double change = (double)event_int(event, LENGTH) * *(const int *)event->rule;
    trackers_count(event->trackers, event->ts, (TrackKey){&named_ion, .label = heap},
                   (double)event_int(event, TOTAL) + change);
    trackers_count(event->trackers, event->ts, (TrackKey){&named_ion_change, event->utid, heap},
                   change);
}

static void on_buffer(const KernelEvent *event)
{
    enum { BUFFER = 1, CHANGE = 2, TOTAL = 3, BYTES_PER_KB = 1024 };
    Trackers *trackers = event->trackers;
    Model *model = event->model;
    const BufferHeap *heap = event->rule;
    int64_t buffer = event_int(event, BUFFER), change = event_int(event, CHANGE);
    trackers_count(trackers, event->ts, (TrackKey){&heap->total}, (double)event_int(event, TOTAL));
    RowId row =
        trackers_count(trackers, event->ts, (TrackKey){&heap->change, event->utid}, (double)change);
    if (heap == &dma_heap) {
        Arg inode = arg_unsigned(model_intern(model, BYTES("inode")), (uint64_t)buffer);
        counter_set_arg_set_id(model, row, args_store(model, &inode, 1));
    }
    TrackKey key = {&heap->buffers};
    if (change <= 0) {
        slices_end(trackers->slices,
                   &(SliceEvent){event->ts, tracks_lane_end(trackers->tracks, key, buffer)});
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "%lld kB", (long long)(change / BYTES_PER_KB));
    slices_begin(trackers->slices,
                 &(SliceEvent){event->ts, tracks_lane_begin(trackers->tracks, key, buffer),
                               model_intern_cstring(model, name)});
}

static void on_gpu_memory(const KernelEvent *event)
{
    enum { GPU = 1, PID = 2, SIZE = 3 };
    uint32_t pid = event_u32(event, PID);
    /* The driver reports a process's last release after the process has gone. */
    if (threads_find(event->trackers->threads, pid) != NO_ROW)
        counters_add_gpu_memory(event->trackers->counters, event->ts, event_u32(event, GPU), pid,
                                (double)event_uint(event, SIZE));
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    static const RssFields rss = {.member = 1, .size = 2, .is_current = 3, .address_space = 4};
    static const RssFields throttled = {
        .is_current = 1, .member = 2, .address_space = 3, .size = 4};
    static const int growing = 1, shrinking = -1;
    Residents *residents = ARENA_NEW(trackers->arena, Residents);
    residents->literals = (Literals){trackers->arena, trackers->model};
    routes[FTRACE_RSS_STAT] = (KernelRoute){on_rss, residents, &rss};
    routes[FTRACE_RSS_STAT_THROTTLED] = (KernelRoute){on_rss, residents, &throttled};
    routes[FTRACE_DMABUF_RSS_STAT].handle = on_dmabuf_rss;
    routes[FTRACE_OOM_SCORE_ADJ_UPDATE].handle = on_oom_score;
    routes[FTRACE_MM_EVENT_RECORD].handle = on_mm_event;
    routes[FTRACE_ION_HEAP_GROW] = (KernelRoute){on_ion_change, NULL, &growing};
    routes[FTRACE_ION_HEAP_SHRINK] = (KernelRoute){on_ion_change, NULL, &shrinking};
    routes[FTRACE_ION_STAT] = (KernelRoute){on_buffer, NULL, &ion_heap};
    routes[FTRACE_DMA_HEAP_STAT] = (KernelRoute){on_buffer, NULL, &dma_heap};
    routes[FTRACE_GPU_MEM_TOTAL].handle = on_gpu_memory;
}

const KernelGroup kernel_memory_events = {start};
