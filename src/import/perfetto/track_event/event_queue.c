#include "import/perfetto/track_event/event_queue.h"

#include "import/perfetto/track_event/event_pairs.h"
#include "model/flows.h"

enum { FIRST_CHUNK = 4 * 1024, LARGEST_CHUNK = 4 * 1024 * 1024 };

static void add_chunk(EventQueue *queue, size_t least_size)
{
    size_t size = queue->chunks.len ? 2 * VEC_LAST(&queue->chunks).size : FIRST_CHUNK;
    queue->room = MAX_OF(MIN_OF(size, (size_t)LARGEST_CHUNK), least_size);
    queue->space = arena_alloc(queue->arena, 1, queue->room);
    VEC_PUSH(queue->arena, &queue->chunks,
             (EventChunk){.bytes = queue->space, .size = queue->room});
}

void event_queue_reserve(EventQueue *queue, EventShare *share, size_t count, size_t size,
                         int64_t latest_ts)
{
    if (count == 0)
        return;
    if (!queue->append_arena)
        queue->append_arena = arena_new(queue->arena);
    size += PACKED_EVENT_SLACK;
    if (size > queue->room)
        add_chunk(queue, size);
    VEC_LAST(&queue->chunks).last_ts = MAX_OF(VEC_LAST(&queue->chunks).last_ts, latest_ts);
    share->space = queue->space;
    share->count = queue->count;
    queue->space += size;
    queue->room -= size;
    queue->count += count;
}

static void close_streak(EventShare *share)
{
    if (share->open.count)
        VEC_PUSH(share->arena, &share->streaks, share->open);
    share->open.count = 0;
}

void event_share_start_streak(EventShare *share, int64_t ts, uint32_t sequence)
{
    close_streak(share);
    share->open = (EventStreak){
        .ts = ts, .last_ts = ts, .first = (const PackedEvent *)share->space, .sequence = sequence};
}

void event_queue_append(EventQueue *queue, EventShare *share)
{
    close_streak(share);
    for (size_t i = 0; i < share->streaks.len; i++)
        VEC_PUSH(queue->append_arena, &queue->streaks, share->streaks.items[i]);
    for (size_t i = 0; i < share->sampled_times.len; i++)
        VEC_PUSH(queue->append_arena, &queue->sampled_times, share->sampled_times.items[i]);
    share->streaks.len = share->sampled_times.len = 0;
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

/* Most events fit into their item, so the replay need not fetch them from the queue. The `len` of
 * any other is the hint of its first flow. */
static inline void fill_item(Item *item, const PackedEvent *event, uint32_t sequence,
                             ArgSetId arg_set_base)
{
    if (UNLIKELY(packed_has(event, PACKED_HAS_MORE))) {
        item_set_kind(item, ITEM_TRACK_EVENT, IRQ_UNRECORDED, 0, ITEM_EVENT_HAS_MORE);
        item->message.ptr = (const uint8_t *)event;
        const PackedMore *more = packed_event_more(event);
        item->track = packed_track(event);
        item->message.len = more->flow_count ? flows_hint(packed_more_flows(more)->id) : 0;
        item->message.sequence = sequence;
        return;
    }
    EventRecord record = event_record_unpack(event, arg_set_base);
    item_set_kind(item, ITEM_TRACK_EVENT, IRQ_UNRECORDED, 0, record.type);
    item->track = record.track;
    item->event.name = record.name;
    item->event.category = record.category;
    item->event.args = record.args;
    item->event.sequence = sequence;
}

static inline const PackedEvent *event_after(const PackedEvent *event)
{
    return (const PackedEvent *)((const uint8_t *)event + packed_event_size(event));
}

/* Each event's place depends on the one before, so the processor would not look far ahead. */
static void prefetch_streak(const EventStreak *streak)
{
    enum { LINE = 64, USUAL_EVENT_SIZE = 16, MOST = 2048 };
    size_t size = MIN_OF((size_t)streak->count * USUAL_EVENT_SIZE, (size_t)MOST);
    for (size_t at = 0; at < size; at += LINE)
        __builtin_prefetch((const void *)((uintptr_t)streak->first + at));
}

/* Removes the events up to `latest`, and gives them as a streak. */
static EventStreak take_until(EventStreak *streak, int64_t latest)
{
    EventStreak taken = *streak;
    if (streak->last_ts > latest) {
        prefetch_streak(streak);
        for (taken.count = 0; streak->ts <= latest; taken.count++) {
            taken.last_ts = streak->ts;
            streak->first = event_after(streak->first);
            streak->ts += streak->first->delay;
        }
    }
    streak->count -= taken.count;
    return taken;
}

void event_queue_take(EventQueue *queue, size_t window, Arena *arena, WindowEvents *events)
{
    events->numbers.len = events->streaks.len = 0;
    const EventQueueWindow *own = &queue->windows.items[window];
    for (size_t at = own->streaks; at; at = queue->streaks.items[at - 1].next)
        VEC_PUSH(arena, &events->numbers, at - 1);
    VEC_SORT(&events->numbers, compare_streaks);

    for (size_t i = 0; i < events->numbers.len; i++) {
        EventStreak *streak = &queue->streaks.items[events->numbers.items[i]];
        VEC_PUSH(arena, &events->streaks,
                 take_until(streak, window + 1 < queue->windows.len ? own->end_ts - 1 : INT64_MAX));
        if (streak->count)
            enlist(queue, events->numbers.items[i], window + 1);
    }
}

static void unpack_streak(EventStreak streak, ArgSetId arg_set_base, Item *items)
{
    const PackedEvent *event = streak.first;
    int64_t ts = streak.ts - event->delay;
    for (Item *item = items; item < items + streak.count; item++, event = event_after(event)) {
        item->ts = ts += event->delay;
        fill_item(item, event, streak.sequence, arg_set_base);
    }
}

void event_queue_unpack(const EventQueue *queue, Arena *arena, WindowEvents *events)
{
    size_t count = 0;
    for (size_t i = 0; i < events->streaks.len; i++)
        count += events->streaks.items[i].count;
    events->items.len = events->runs.len = 0;
    VEC_RESERVE(arena, &events->items, count);
    for (size_t i = 0; i < events->streaks.len; i++) {
        const EventStreak *streak = &events->streaks.items[i];
        if (i + 1 < events->streaks.len)
            prefetch_streak(streak + 1);
        Item *items = events->items.items + events->items.len;
        unpack_streak(*streak, queue->arg_set_base, items);
        events->items.len += streak->count;
        VEC_PUSH(arena, &events->runs, (ItemRun){items, streak->count});
    }
}

void event_queue_fold(const EventQueue *queue, const WindowEvents *events, ItemList *items)
{
    /* Any other item keeps apart the edges around it. */
    enum { EVENTS_FOR_EACH_OTHER = 8 };
    if ((items->len - events->items.len) * EVENTS_FOR_EACH_OTHER < events->items.len)
        event_pairs_fold(queue->has_own_row, items);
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
