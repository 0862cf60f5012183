/* From Android 11, slices name each event by an id. Before that there are only the lengths of
 * three queues: the dispatcher's own (iq), that of the events which a window has not finished
 * (wq:), and that inside the app (aq:pending:). Each is first in, first out. */
#include "analysis/input/origins.h"

#include "analysis/facts/identity.h"
#include "analysis/math/span_set.h"
#include "base/clock.h"
#include "base/hash.h"
#include "codec/perfetto/packet_fields.h"
#include "model/schema_core.h"

/* Android gives up on an app after 5 s, so a sign older than this is of another event. */
#define OLDEST (10 * NS_PER_SECOND)
/* The dispatcher hears within this long that an event was finished. */
#define FINISHED_WITHIN (100 * NS_PER_MS)

enum { LONGEST_QUEUE = 1000, MOST_WINDOWS = 256 };

typedef struct {
    Bytes title;
    Upid upid;
    /* How long each event stayed. The start is CELL_NULL if the trace does not show it. */
    Spans stays;
    size_t next; /* The first that no delivery has used or passed. */
} Queue;

typedef VEC(Queue) Queues;
typedef VEC(Queue *) QueueList;

struct Origins {
    Lookup *lookup;
    RowList reads; /* notifyMotion and its like. */
    size_t next_read;
    IntMap read_at; /* By the event's id. */
    RowList clocks; /* Snapshots of the monotonic clock. */
    size_t next_clock;

    Queue inbound;
    Queues windows, pending;
    QueueList *windows_of, *pending_of; /* By upid. */
};

/* The value in "KEY=VALUE", where `key` ends with the equals sign. */
static Bytes field_of(Bytes name, const char *key)
{
    while (name.len && !bytes_starts_with(name, key))
        name = bytes_skip(name, 1);
    bytes_eat(&name, key);
    size_t length = 0;
    while (length < name.len && !strchr(" ,)", name.ptr[length]))
        length++;
    return bytes_take(name, length);
}

static Spans read_stays(Lookup *lookup, RowId track)
{
    RowSpan samples = lookup_counters(lookup, track);
    Spans stays = {0};
    size_t left = 0;
    for (size_t i = 0; i < samples.len; i++) {
        double value = counter_value(lookup->model, samples.rows[i]);
        int64_t ts = counter_ts(lookup->model, samples.rows[i]);
        if (!(value >= 0 && value <= LONGEST_QUEUE) || stays.len > samples.len + LONGEST_QUEUE)
            break; /* A true queue is written at each event that enters it. */
        size_t length = (size_t)value;
        while (stays.len - left < length)
            VEC_PUSH(lookup->arena, &stays,
                     (TimeSpan){i || length == 1 ? ts : CELL_NULL, INT64_MAX});
        while (stays.len - left > length)
            stays.items[left++].end = ts;
    }
    return stays;
}

/* "Window{3c007ad u0 TITLE}" or "cfff362 TITLE (server)", cut off at 39 characters or so. */
static Bytes window_title(Bytes name)
{
    if (bytes_starts_with(bytes_cut_word(&name), "Window{"))
        bytes_cut_word(&name);
    name = bytes_trim(name);
    return bytes_cut(&name, '}');
}

static bool titles_agree(Bytes a, Bytes b)
{
    size_t length = MIN_OF(a.len, b.len);
    return length && bytes_equal(bytes_take(a, length), bytes_take(b, length));
}

static void read_queues(Origins *origins)
{
    Lookup *lookup = origins->lookup;
    const Model *model = lookup->model;
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes name = model_text(model, track_name(model, track));
        Upid upid = identity_track_process(model, track);
        if (bytes_is(name, "iq"))
            origins->inbound.stays = read_stays(lookup, track);
        else if (origins->windows.len < MOST_WINDOWS && bytes_eat(&name, "wq:"))
            VEC_PUSH(lookup->arena, &origins->windows,
                     (Queue){window_title(name), upid, read_stays(lookup, track)});
        else if (origins->pending.len < MOST_WINDOWS && upid != NO_ROW &&
                 bytes_eat(&name, "aq:pending:"))
            VEC_PUSH(lookup->arena, &origins->pending,
                     (Queue){name, upid, read_stays(lookup, track)});
    }
    origins->windows_of = ARENA_ARRAY(lookup->arena, QueueList, process_row_count(model));
    origins->pending_of = ARENA_ARRAY(lookup->arena, QueueList, process_row_count(model));
    for (size_t p = 0; p < origins->pending.len; p++)
        VEC_PUSH(lookup->arena, &origins->pending_of[origins->pending.items[p].upid],
                 &origins->pending.items[p]);
    for (size_t w = 0; w < origins->windows.len; w++) {
        Queue *window = &origins->windows.items[w];
        for (size_t p = 0; p < origins->pending.len; p++) {
            QueueList *list = &origins->windows_of[origins->pending.items[p].upid];
            if (titles_agree(window->title, origins->pending.items[p].title) &&
                (list->len == 0 || VEC_LAST(list) != window))
                VEC_PUSH(lookup->arena, list, window);
        }
    }
}

Origins *origins_new(Lookup *lookup)
{
    Origins *origins = ARENA_NEW(lookup->arena, Origins);
    origins->lookup = lookup;
    origins->reads = lookup_search(lookup, ROLE_BIT(ROLE_INPUT_READ));
    for (RowId row = 0; row < clock_snapshot_row_count(lookup->model); row++)
        if (clock_snapshot_clock_id(lookup->model, row) == TRACE_CLOCK_MONOTONIC)
            VEC_PUSH(lookup->arena, &origins->clocks, row);
    read_queues(origins);
    return origins;
}

static bool is_recent(int64_t ts, const InputEvent *input)
{
    return ts != CELL_NULL && ts <= input->handling.start &&
           span_length((TimeSpan){ts, input->handling.start}) < OLDEST;
}

/* An event passes several stages that are so named, and the first has read it. */
static int64_t find_by_id(Origins *origins, const InputEvent *input)
{
    Lookup *lookup = origins->lookup;
    for (; origins->next_read < origins->reads.len; origins->next_read++) {
        RowId read = origins->reads.items[origins->next_read];
        int64_t ts = slice_ts(lookup->model, read);
        if (ts > input->handling.start)
            break;
        uint64_t id = hash_bytes(field_of(lookup_slice_name(lookup, read), "id="));
        if (!is_recent((int64_t)intmap_get(&origins->read_at, id, (uint64_t)CELL_NULL), input))
            intmap_put(lookup->arena, &origins->read_at, id, (uint64_t)ts);
    }
    Bytes id = field_of(lookup_slice_name(lookup, input->slice), " id=");
    return id.len ? (int64_t)intmap_get(&origins->read_at, hash_bytes(id), (uint64_t)CELL_NULL)
                  : CELL_NULL;
}

/* The start of the last stay that ended by `ts`, or CELL_NULL. */
static int64_t entered_before_leaving_at(const Queue *queue, int64_t ts)
{
    size_t low = 0, high = queue->stays.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (queue->stays.items[middle].end <= ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? queue->stays.items[low - 1].start : CELL_NULL;
}

/* A delivery may hold a batch of moves, and takes the time of the oldest that was still waiting. */
static int64_t find_in_system_queues(Origins *origins, QueueList windows, const InputEvent *input)
{
    Queue *best = NULL;
    int64_t finished = wrapping_add(input->handling.end, FINISHED_WITHIN);
    for (size_t i = 0; i < windows.len; i++) {
        Queue *window = windows.items[i];
        const TimeSpan *stays = window->stays.items;
        while (window->next < window->stays.len && stays[window->next].end <= input->handling.start)
            window->next++;
        if (window->next < window->stays.len && is_recent(stays[window->next].start, input) &&
            stays[window->next].end < finished) {
            finished = stays[window->next].end;
            best = window;
        }
    }
    if (!best)
        return CELL_NULL;
    int64_t sent = best->stays.items[best->next++].start;
    int64_t read = entered_before_leaving_at(&origins->inbound, sent);
    return is_recent(read, input) ? read : sent;
}

/* The event's own time is on the monotonic clock, which a trace need not be on. */
static int64_t find_event_time(Origins *origins, const InputEvent *input)
{
    const Model *model = origins->lookup->model;
    int64_t time;
    if (origins->clocks.len == 0 ||
        !bytes_to_int(field_of(lookup_slice_name(origins->lookup, input->slice), "eventTimeNano="),
                      &time))
        return CELL_NULL;
    while (origins->next_clock + 1 < origins->clocks.len &&
           clock_snapshot_ts(model, origins->clocks.items[origins->next_clock + 1]) <=
               input->handling.start)
        origins->next_clock++;
    ClockSnapshotRow clock = clock_snapshot_row(model, origins->clocks.items[origins->next_clock]);
    return wrapping_add(time, wrapping_sub(clock.ts, clock.clock_value));
}

static int64_t find_in_app_queues(QueueList queues, const InputEvent *input)
{
    int64_t latest = CELL_NULL;
    for (size_t i = 0; i < queues.len; i++) {
        Queue *queue = queues.items[i];
        for (; queue->next < queue->stays.len &&
               queue->stays.items[queue->next].end <= input->handling.start;
             queue->next++)
            if (is_recent(queue->stays.items[queue->next].start, input))
                latest = MAX_OF(latest, queue->stays.items[queue->next].start);
    }
    return latest;
}

void origins_find(Origins *origins, InputEvent *input)
{
    Upid upid = thread_upid(origins->lookup->model, input->utid);
    const struct {
        InputStart from;
        int64_t ts;
    } signs[] = {
        {INPUT_FROM_SYSTEM, find_by_id(origins, input)},
        {INPUT_FROM_SYSTEM, find_in_system_queues(origins, origins->windows_of[upid], input)},
        {INPUT_FROM_EVENT_TIME, find_event_time(origins, input)},
        {INPUT_FROM_APP, find_in_app_queues(origins->pending_of[upid], input)},
    };
    size_t best = 0;
    while (best < COUNT_OF(signs) && !is_recent(signs[best].ts, input))
        best++;
    input->from = best < COUNT_OF(signs) ? signs[best].from : INPUT_FROM_APP;
    input->span.start = best < COUNT_OF(signs) ? signs[best].ts : input->handling.start;
}
