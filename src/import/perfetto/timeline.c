#include "import/perfetto/timeline.h"

#include "base/parallel.h"
#include "base/parallel_ranges.h"
#include "import/perfetto/module.h"
#include "import/perfetto/track_event/event_queue.h"

_Static_assert(sizeof(Item) <= 32, "items are copied by the million");
_Static_assert(SCHED_MAX_CPUS == 1 << 10, "an item has ten bits for its CPU");

Timeline *timeline_new(Arena *arena, const Input *file)
{
    Timeline *timeline = ARENA_NEW(arena, Timeline);
    timeline->arena = arena;
    timeline->file = *file;
    timeline->rank_count = RANK_FIRST_LANE;
    timeline->events = ARENA_NEW(arena, EventQueue);
    timeline->events->arena = arena;
    /* Shared by all bundles that are on the trace's own clock. */
    VEC_PUSH(arena, &timeline->shifts, (ClockShift){0, INT64_MAX});
    return timeline;
}

void timeline_open_lane(Timeline *timeline, Lane lane, uint32_t cpu)
{
    while (timeline->ranks[lane].len <= cpu)
        VEC_PUSH(timeline->arena, &timeline->ranks[lane], timeline->rank_count++);
}

void *packet_queue_space(const Packet *packet, int64_t ts, uint32_t tag, size_t size)
{
    Timeline *timeline = packet->timeline;
    uint8_t *space = arena_alloc(timeline->arena, 1, size);
    VEC_RESERVE(timeline->arena, &timeline->queued, 1);
    Item *item = &timeline->queued.items[timeline->queued.len++];
    item->ts = ts;
    item->tag = tag;
    item_set_kind(item, ITEM_QUEUED, IRQ_UNRECORDED, 0, packet->module);
    item->message.ptr = space;
    item->message.len = (uint32_t)size;
    item->message.sequence = packet->sequence->index;
    timeline->latest_ts = MAX_OF(timeline->latest_ts, ts);
    return space;
}

void packet_queue(const Packet *packet, int64_t ts, uint32_t tag, Bytes payload)
{
    void *space = packet_queue_space(packet, ts, tag, payload.len);
    if (payload.len)
        memcpy(space, payload.ptr, payload.len);
}

static size_t end_of_run(const Item *items, size_t start, size_t count)
{
    size_t end = MIN_OF(start + 1, count);
#pragma GCC unroll 4
    for (; end < count; end++)
        if (items[end - 1].ts > items[end].ts)
            break;
    return end;
}

size_t timeline_count_until(const Item *items, size_t count, int64_t ts)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (items[middle].ts <= ts)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Only the overlap of the two runs moves, which in a nearly sorted list is little. */
static void merge_runs(Arena *arena, ItemList *spare, Item *left, Item *right, const Item *end)
{
    left += timeline_count_until(left, (size_t)(right - left), right->ts);
    size_t count = (size_t)(right - left);
    if (count == 0)
        return;
    VEC_RESERVE(arena, spare, count);
    memcpy(spare->items, left, count * sizeof(Item));
    const Item *moved = spare->items, *moved_end = moved + count;
    while (moved < moved_end && right < end) {
        bool from_right = right->ts < moved->ts;
        *left++ = *(from_right ? right : moved);
        right += from_right;
        moved += !from_right;
    }
    memcpy(left, moved, (size_t)(moved_end - moved) * sizeof(Item));
}

void timeline_sort_with(Arena *arena, ItemList *spare, Item *items, size_t count)
{
    /* Runs are merged like the carries of a binary counter, so the stack holds one for each bit. */
    size_t starts[64], depth = 0;
    for (size_t start = 0, number = 1; start < count; number++) {
        size_t end = end_of_run(items, start, count);
        starts[depth++] = start;
        for (size_t carry = number; depth > 1 && (carry % 2 == 0 || end == count);
             carry /= 2, depth--)
            merge_runs(arena, spare, items + starts[depth - 2], items + starts[depth - 1],
                       items + end);
        start = end;
    }
}

typedef struct {
    Item *items;
    size_t part_size;
    Arena **arenas; /* For each part. */
} PartSort;

static void sort_part(const void *context, size_t first, size_t end)
{
    const PartSort *sort = context;
    ItemList spare = {0};
    Arena *arena = sort->arenas[first / sort->part_size];
    timeline_sort_with(arena, &spare, sort->items + first, end - first);
    VEC_RELEASE(arena, &spare);
}

void timeline_sort(Arena *arena, Item *items, size_t count)
{
    enum { ITEMS_WORTH_A_THREAD = 16 * 1024 };
    Arena *scratch = arena_new(arena);
    size_t part_count = MIN_OF(count / ITEMS_WORTH_A_THREAD, parallel_width());
    if (part_count > 1) {
        PartSort sort = {items, count / part_count + 1, ARENA_ARRAY(scratch, Arena *, part_count)};
        for (size_t i = 0; i < part_count; i++)
            sort.arenas[i] = arena_new(scratch);
        parallel_ranges(count, sort.part_size, sort_part, &sort);
    }
    timeline_sort_with(scratch, &(ItemList){0}, items, count);
    arena_free(scratch);
}
