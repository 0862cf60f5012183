/* Holds track events between the two passes. They lie packed in the order of the file, in streaks:
 * events of one writer whose times do not fall. The second pass takes from each streak what belongs
 * to its window of time, and memory is given back as the windows move on. */
#pragma once

#include "base/pages.h"
#include "import/perfetto/item_order.h"
#include "import/perfetto/track_event/event_record.h"

/* What remains of it. */
typedef struct {
    int64_t ts;
    const PackedEvent *first;
    uint32_t count, sequence;
    size_t next; /* In its window's list, counted from 1. */
} EventStreak;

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
    int64_t last_ts;
    EventStreak *open;
    VEC(EventStreak) streaks;
    VEC(EventChunk) chunks;
    size_t released_chunks;
    uint8_t *next_chunk; /* Another core is faulting it in. */
    PageWarmer warmer;
    VEC(int64_t) sampled_times; /* They tell how dense the events are. */
    VEC(EventQueueWindow) windows;
} EventQueue;

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { EVENT_QUEUE_SAMPLING = 1, EVENT_QUEUE_WINDOW = 16 };
#else
enum { EVENT_QUEUE_SAMPLING = 256, EVENT_QUEUE_WINDOW = 6144 };
#endif

void event_queue_start_streak(EventQueue *queue, int64_t ts, uint32_t sequence, size_t size);

/* Room for a packed event, which stays where it is until it has been replayed. `ts` is not
 * negative. */
static inline PackedEvent *event_queue_add(EventQueue *queue, int64_t ts, uint32_t sequence,
                                           size_t size)
{
    if (UNLIKELY(size + PACKED_EVENT_SLACK > queue->room || queue->open->sequence != sequence ||
                 (uint64_t)(ts - queue->last_ts) > UINT32_MAX))
        event_queue_start_streak(queue, ts, sequence, size);
    if (UNLIKELY(++queue->count % EVENT_QUEUE_SAMPLING == 0))
        VEC_PUSH(queue->arena, &queue->sampled_times, ts);
    PackedEvent *event = (PackedEvent *)queue->space;
    event->delay = (uint32_t)(ts - queue->last_ts);
    queue->open->count++;
    queue->last_ts = ts;
    queue->space += size;
    queue->room -= size;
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
    VEC(ItemRun) runs; /* In the order of the file. */
    VEC(size_t) streaks;
} WindowEvents;

/* Each is called for every window in order. One thread may take while another releases. */
void event_queue_take(EventQueue *queue, size_t window, Arena *arena, WindowEvents *events);
/* The window's events have been replayed. It uses the queue's arena. */
void event_queue_release(EventQueue *queue, size_t window);
