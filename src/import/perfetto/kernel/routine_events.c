#include "import/perfetto/kernel/routine_events.h"

#include "model/slices_plain.h"
#include "model/threads_recent.h"

enum { KNOWN_COUNTER_BITS = 12 };
enum { LEVEL_VALUE, LEVEL_CPU }; /* The small fields of cpu_idle and cpu_frequency. */

/* Where values of one kind went last time. */
typedef struct {
    uint64_t key; /* Zero if the entry is empty. */
    uint32_t pid;
    RowId track;
    ArgSetId args;
} KnownCounter;

struct RoutineEvents {
    Model *model;
    const Threads *threads;
    RecentThread *recent_threads;
    Slices *slices;
    const KernelRoute *routes;
    KnownCounter counters[1 << KNOWN_COUNTER_BITS];
};

RoutineEvents *routine_events_new(const Trackers *trackers, const KernelRoute *routes)
{
    RoutineEvents *routine = ARENA_NEW(trackers->arena, RoutineEvents);
    routine->model = trackers->model;
    routine->threads = trackers->threads;
    routine->recent_threads = threads_recent(trackers->threads);
    routine->slices = trackers->slices;
    routine->routes = routes;
    return routine;
}

static inline KnownCounter *entry_of(RoutineEvents *routine, uint64_t key)
{
    return &routine->counters[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_COUNTER_BITS)];
}

static inline bool is_level(const Item *item)
{
    return item->form == ITEM_SMALL_EVENT &&
           (item->id == FTRACE_CPU_IDLE || item->id == FTRACE_CPU_FREQUENCY);
}

/* Inverted, so that it equals no marker_key: no utid is as high as its upper half. */
static inline uint64_t level_key(const Item *item)
{
    return ~((uint64_t)item->id << 32 | item->small.fields[LEVEL_CPU]);
}

static inline uint64_t marker_key(const Item *item, Utid writer)
{
    return (uint64_t)writer << 32 | item->marker.name->name.index;
}

void routine_events_learn_counter(RoutineEvents *routine, const Item *item)
{
    const Model *model = routine->model;
    const RecentThread *writer = recent_thread(routine->recent_threads, item->tid);
    KnownCounter known = {0};
    if (is_level(item)) {
        known.key = level_key(item);
    } else if (writer && item->form == ITEM_PLAIN_MARKER) {
        /* While a thread lives, the pid of its own process means the same. Another's may not. */
        Upid upid = threads_process_of(routine->threads, writer->utid);
        if (upid != NO_ROW && process_pid(model, upid) == item->marker.pid)
            known = (KnownCounter){.key = marker_key(item, writer->utid), .pid = item->marker.pid};
    }
    if (known.key == 0)
        return;
    RowId row = counter_row_count(model) - 1;
    known.track = counter_track_id(model, row);
    known.args = counter_arg_set_id(model, row);
    *entry_of(routine, known.key) = known;
}

static inline bool try_counter(RoutineEvents *routine, int64_t ts, uint64_t key, uint32_t pid,
                               int64_t value)
{
    const KnownCounter *known = entry_of(routine, key);
    if (UNLIKELY(known->key != key || known->pid != pid || key == 0))
        return false;
    counter_append(routine->model, &(CounterRow){ts, known->track, (double)value, known->args});
    return true;
}

static inline bool try_marker(RoutineEvents *routine, Slices *slices, const Item *item,
                              const RecentThread *writer)
{
    const uint32_t pid = item->marker.pid;
    if (item->id == 'C')
        return try_counter(routine, item->ts, marker_key(item, writer->utid), pid,
                           item->marker.value);
    if (UNLIKELY(writer->track_plus_one == 0 || (writer->pid != pid && pid != 0)))
        return false;
    const RowId track = writer->track_plus_one - 1;
    if (item->id == 'E') {
        /* Without a pid, an end that finds no slice may belong to another thread. */
        const SliceStack *stack = slices_plain_stack(slices, track);
        if (UNLIKELY(!stack || stack->levels.len == 0) && pid == 0)
            return false;
        slices_end_plain(slices, track, item->ts);
        return true;
    }
    const StrId name = item->marker.name->name;
    if (UNLIKELY(item->id != 'B' || !name.index))
        return false;
    slices_begin_plain(slices, track, item->ts, name, NO_STR, NO_ROW);
    return true;
}

static inline bool try_event(RoutineEvents *routine, const Item *item)
{
    if (is_level(item))
        return try_counter(routine, item->ts, level_key(item), 0, item->small.fields[LEVEL_VALUE]);
    /* One that Sonde makes no rows of only mentions its thread. */
    return item->form == ITEM_KERNEL_EVENT && item->id < FTRACE_ID_LIMIT &&
           !routine->routes[item->id].handle;
}

/* Another core may have decoded it. Asking for what is no address would be slow. */
__attribute__((always_inline)) static inline void prefetch_text(const Item *item)
{
    const uintptr_t is_small = item->form == ITEM_SMALL_EVENT;
    __builtin_prefetch((const void *)(((uintptr_t)item->message.ptr & (is_small - 1)) |
                                      ((uintptr_t)item & -is_small)));
}

const Item *routine_events_replay(RoutineEvents *routine, const Item *item, const Item *end)
{
    RecentThread *cache = routine->recent_threads;
    Slices *slices = routine->slices;
    for (; item < end; item++) {
        prefetch_text(item + ITEM_PREFETCH_DISTANCE);
        item_prefetch_ahead(item);
        const RecentThread *writer = recent_thread(cache, item->tid);
        if (UNLIKELY(!writer) ||
            !(item->form == ITEM_PLAIN_MARKER ? try_marker(routine, slices, item, writer)
                                              : try_event(routine, item)))
            break;
    }
    return item;
}
