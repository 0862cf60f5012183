#include "import/perfetto/track_event/event_queue.h"

enum { FIRST_CHUNK = 4 * 1024, LARGEST_CHUNK = 4 * 1024 * 1024 };

static void close_streak(EventQueue *queue)
{
    if (queue->open)
        VEC_LAST(&queue->chunks).last_ts = MAX_OF(VEC_LAST(&queue->chunks).last_ts, queue->last_ts);
    queue->open = NULL;
}

static void await_pages(void *warmer)
{
    pages_await(warmer);
}

/* Gives a chunk of the largest size, and gets another ready. */
static uint8_t *take_warm_chunk(EventQueue *queue)
{
    uint8_t *chunk = queue->next_chunk;
    if (!chunk) {
        arena_on_free(queue->arena, await_pages, &queue->warmer);
        chunk = arena_alloc(queue->arena, 1, LARGEST_CHUNK);
    }
    queue->next_chunk = arena_alloc(queue->arena, 1, LARGEST_CHUNK);
    pages_warm(&queue->warmer, queue->next_chunk, LARGEST_CHUNK);
    return chunk;
}

static void add_chunk(EventQueue *queue, size_t least_size)
{
    size_t size = queue->chunks.len ? 2 * VEC_LAST(&queue->chunks).size : FIRST_CHUNK;
    queue->room = MAX_OF(MIN_OF(size, (size_t)LARGEST_CHUNK), least_size);
    queue->space = queue->room == LARGEST_CHUNK ? take_warm_chunk(queue)
                                                : arena_alloc(queue->arena, 1, queue->room);
    VEC_PUSH(queue->arena, &queue->chunks,
             (EventChunk){.bytes = queue->space, .size = queue->room});
}

void event_queue_start_streak(EventQueue *queue, int64_t ts, uint32_t sequence, size_t size)
{
    close_streak(queue);
    if (size + PACKED_EVENT_SLACK > queue->room)
        add_chunk(queue, size + PACKED_EVENT_SLACK);
    EventStreak streak = {
        .ts = ts, .first = (const PackedEvent *)queue->space, .sequence = sequence};
    VEC_PUSH(queue->arena, &queue->streaks, streak);
    queue->open = &VEC_LAST(&queue->streaks);
    queue->last_ts = ts;
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Ties do not matter: such chunks are released together. */
static int compare_chunks(const void *left, const void *right)
{
    return COMPARE(((const EventChunk *)left)->last_ts, ((const EventChunk *)right)->last_ts);
}

void event_queue_close(EventQueue *queue)
{
    close_streak(queue);
    queue->room = 0;
    pages_await(&queue->warmer);
    arena_release(queue->arena, queue->next_chunk, LARGEST_CHUNK);
    VEC_SORT(&queue->sampled_times, compare_times);
    VEC_SORT(&queue->chunks, compare_chunks);
}

int64_t event_queue_window_limit(const EventQueue *queue, int64_t start)
{
    size_t low = 0;
    for (size_t high = queue->sampled_times.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (queue->sampled_times.items[middle] < start)
            low = middle + 1;
        else
            high = middle;
    }
    size_t last = low + EVENT_QUEUE_WINDOW / EVENT_QUEUE_SAMPLING - 1;
    return last < queue->sampled_times.len ? queue->sampled_times.items[last] : INT64_MAX;
}

void event_queue_add_window(EventQueue *queue, int64_t end_ts)
{
    VEC_PUSH(queue->arena, &queue->windows, (EventQueueWindow){.end_ts = end_ts});
}

/* Lists the streak with the window that its next event is in, which is not before `earliest`. */
static void enlist(EventQueue *queue, size_t streak, size_t earliest)
{
    EventQueueWindow *windows = queue->windows.items;
    for (size_t latest = queue->windows.len - 1; earliest < latest;) {
        size_t middle = earliest + (latest - earliest) / 2;
        if (queue->streaks.items[streak].ts < windows[middle].end_ts)
            latest = middle;
        else
            earliest = middle + 1;
    }
    queue->streaks.items[streak].next = windows[earliest].streaks;
    windows[earliest].streaks = streak + 1;
}

void event_queue_end_plan(EventQueue *queue)
{
    for (size_t streak = queue->streaks.len; streak-- > 0;)
        enlist(queue, streak, 0);
}

static int compare_streaks(const void *left, const void *right)
{
    return COMPARE(*(const size_t *)left, *(const size_t *)right);
}

/* Most events fit into their item, so the replay need not fetch them from the queue. */
static inline void fill_item(Item *item, const PackedEvent *event, uint32_t sequence)
{
    if (UNLIKELY(event->has_more)) {
        item_set_kind(item, ITEM_TRACK_EVENT, IRQ_UNRECORDED, 0, ITEM_EVENT_HAS_MORE);
        item->message.ptr = (const uint8_t *)event;
        item->message.sequence = sequence;
        return;
    }
    EventRecord record = event_record_unpack(event);
    item_set_kind(item, ITEM_TRACK_EVENT, IRQ_UNRECORDED, 0, record.type);
    item->track = record.track;
    item->event.name = record.name;
    item->event.category = record.category;
    item->event.args = record.args;
    item->event.sequence = sequence;
}

/* Takes at least one event. */
static void take_until(EventStreak *streak, int64_t latest, Arena *arena, ItemList *items)
{
    const PackedEvent *event = streak->first;
    int64_t ts = streak->ts;
    uint32_t count = streak->count;
    for (;;) {
        VEC_RESERVE(arena, items, 1);
        Item *item = &items->items[items->len++];
        item->ts = ts;
        fill_item(item, event, streak->sequence);
        if (--count == 0)
            break;
        event = (const PackedEvent *)((const uint8_t *)event + packed_event_size(event));
        ts += event->delay;
        if (ts > latest)
            break;
    }
    streak->first = event;
    streak->ts = ts;
    streak->count = count;
}

/* Each event's place depends on the one before, so the processor would not look far ahead. */
static void prefetch_streak(const EventStreak *streak)
{
    enum { LINE = 64, USUAL_EVENT_SIZE = 16, MOST = 2048 };
    size_t size = MIN_OF((size_t)streak->count * USUAL_EVENT_SIZE, (size_t)MOST);
    for (size_t at = 0; at < size; at += LINE)
        __builtin_prefetch((const void *)((uintptr_t)streak->first + at));
}

void event_queue_take(EventQueue *queue, size_t window, Arena *arena, WindowEvents *events)
{
    events->items.len = events->runs.len = events->streaks.len = 0;
    const EventQueueWindow *own = &queue->windows.items[window];
    for (size_t at = own->streaks; at; at = queue->streaks.items[at - 1].next)
        VEC_PUSH(arena, &events->streaks, at - 1);
    VEC_SORT(&events->streaks, compare_streaks);

    for (size_t i = 0; i < events->streaks.len; i++) {
        if (i + 1 < events->streaks.len)
            prefetch_streak(&queue->streaks.items[events->streaks.items[i + 1]]);
        size_t before = events->items.len;
        EventStreak *streak = &queue->streaks.items[events->streaks.items[i]];
        take_until(streak, window + 1 < queue->windows.len ? own->end_ts - 1 : INT64_MAX, arena,
                   &events->items);
        VEC_PUSH(arena, &events->runs, (ItemRun){.count = events->items.len - before});
        if (streak->count)
            enlist(queue, events->streaks.items[i], window + 1);
    }
    for (size_t i = 0, first = 0; i < events->runs.len; first += events->runs.items[i++].count)
        events->runs.items[i].items = events->items.items + first;
}

void event_queue_release(EventQueue *queue, size_t window)
{
    for (; queue->released_chunks < queue->chunks.len; queue->released_chunks++) {
        const EventChunk *chunk = &queue->chunks.items[queue->released_chunks];
        if (window + 1 < queue->windows.len &&
            chunk->last_ts >= queue->windows.items[window].end_ts)
            break;
        arena_release(queue->arena, chunk->bytes, chunk->size);
    }
}
