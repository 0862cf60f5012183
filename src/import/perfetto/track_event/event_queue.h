/* Holds track events between the two passes. They lie packed in the order of the file, in streaks:
 * events of one writer whose times do not fall. The second pass takes from each streak what belongs
 * to its window of time, and memory is given back as the windows move on. */
#pragma once

#include "import/perfetto/item_order.h"
#include "import/perfetto/track_event/event_record.h"

/* What remains of it. */
typedef struct {
    int64_t ts, last_ts;
    const PackedEvent *first;
    uint32_t count, sequence;
    size_t next; /* In its window's list, counted from 1. */
} EventStreak;

typedef VEC(EventStreak) EventStreaks;
typedef VEC(int64_t) SampledTimes; /* They tell how dense the events are. */

typedef struct {
    uint8_t *bytes;
    size_t size;
    int64_t last_ts;
} EventChunk;

typedef struct {
    int64_t end_ts;
    size_t streaks; /* Those whose next event is in it, counted from 1. */
} EventQueueWindow;

/* All zeros but for its arena at first. */
typedef struct EventQueue {
    Arena *arena;
    uint8_t *space;
    size_t room, count;
    VEC(EventChunk) chunks;
    size_t released_chunks;
    Arena *append_arena; /* For these two. */
    EventStreaks streaks;
    SampledTimes sampled_times;
    ArgSetId arg_set_base;   /* What the ids in the events count from. */
    const bool *has_own_row; /* By track. */
    VEC(EventQueueWindow) windows;
} EventQueue;

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { EVENT_QUEUE_SAMPLING = 1, EVENT_QUEUE_WINDOW = 16 };
#else
enum { EVENT_QUEUE_SAMPLING = 256, EVENT_QUEUE_WINDOW = 6144 };
#endif

/* A stretch of the queue that any one thread may fill. All zeros but for its arena at first. It
 * can be used again. */
typedef struct {
    Arena *arena;
    uint8_t *space;
    size_t count;
    EventStreak open;
    EventStreaks streaks;
    SampledTimes sampled_times;
} EventShare;

/* Each is called for every share in the order of the file. One thread may reserve while another
 * appends. The share will get at most `count` events of `size` bytes in all. */
void event_queue_reserve(EventQueue *queue, EventShare *share, size_t count, size_t size,
                         int64_t latest_ts);
void event_queue_append(EventQueue *queue, EventShare *share);

void event_share_start_streak(EventShare *share, int64_t ts, uint32_t sequence);

/* Starts an event, which the caller fills before it moves `space` past it. It stays where it is
 * until it has been replayed. `ts` is not negative. */
static inline PackedEvent *event_share_add(EventShare *share, int64_t ts, uint32_t sequence)
{
    if (UNLIKELY(share->open.sequence != sequence || share->open.count == 0 ||
                 (uint64_t)(ts - share->open.last_ts) > UINT32_MAX))
        event_share_start_streak(share, ts, sequence);
    if (UNLIKELY(++share->count % EVENT_QUEUE_SAMPLING == 0))
        VEC_PUSH(share->arena, &share->sampled_times, ts);
    PackedEvent *event = (PackedEvent *)share->space;
    event->delay = (uint32_t)(ts - share->open.last_ts);
    share->open.count++;
    share->open.last_ts = ts;
    return event;
}

/* The second pass calls these in turn. First it plans its windows. */
void event_queue_close(EventQueue *queue);
/* The latest time that a window from `start` should take in, or INT64_MAX for all that is left. */
int64_t event_queue_window_limit(const EventQueue *queue, int64_t start);
/* The last window's end is ignored. */
void event_queue_add_window(EventQueue *queue, int64_t end_ts);
void event_queue_end_plan(EventQueue *queue);

/* All zeros at first. It can be used again. */
typedef struct {
    ItemList items;
    VEC(ItemRun) runs;    /* In the order of the file. */
    VEC(size_t) numbers;  /* Of its streaks. */
    EventStreaks streaks; /* The parts of those that are in the window. */
} WindowEvents;

/* Taking and releasing are done for every window in order, and may be done at the same time. */
void event_queue_take(EventQueue *queue, size_t window, Arena *arena, WindowEvents *events);
/* Makes items of what was taken. Any thread may do it. */
void event_queue_unpack(const EventQueue *queue, Arena *arena, WindowEvents *events);
/* Shortens the window's sorted items; see event_pairs.h. Any thread may do it. */
void event_queue_fold(const EventQueue *queue, const WindowEvents *events, ItemList *items);
/* The window's events have been replayed. It uses the queue's arena. */
void event_queue_release(EventQueue *queue, size_t window);
