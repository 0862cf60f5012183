/* Which stream comes next cannot be predicted, so comparing is slow. A stable radix sort on the
 * highest bits in which the times differ leaves only a few neighbours to compare. */
#include "import/perfetto/item_order.h"

#include "base/guard.h"
#include "model/notes.h"

enum {
    DIGIT_BITS = 11,
    DIGIT_COUNT = 1 << DIGIT_BITS,
    PREFIX_BITS = 2 * DIGIT_BITS,
    /* A key is the time's prefix, and then the item's place before sorting. */
    PLACE_BITS = 32,
    MAX_INSERTED = 48,
};

static uint16_t rank_of(const Timeline *timeline, const Item *item)
{
    if (item->form <= ITEM_TRACK_EVENT)
        return item->form == ITEM_QUEUED ? RANK_QUEUED : RANK_TRACK_EVENTS;
    Lane lane = item->form == ITEM_COMPACT_SWITCH   ? LANE_SWITCHES
                : item->form == ITEM_COMPACT_WAKING ? LANE_WAKINGS
                                                    : LANE_EVENTS;
    return timeline->ranks[lane].items[item->cpu];
}

static void insertion_sort(const Item **items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const Item *item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1]->ts > item->ts; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

typedef struct {
    ItemOrder *order;
    SortSpace *space;
    const Timeline *timeline;
} Sorting;

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Puts items of one time in order of rank. */
static void add_tie(const Sorting *sorting, size_t first, size_t count)
{
    const Item **items = sorting->order->items.items + first;
    const Item **copies = sorting->space->items.items + first;
    uint64_t *keys = sorting->space->keys.items + first;
    bool is_in_order = true;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (uint64_t)rank_of(sorting->timeline, items[i]) << PLACE_BITS | i;
        copies[i] = items[i];
        is_in_order &= i == 0 || keys[i - 1] < keys[i];
    }
    if (!is_in_order) {
        qsort(keys, count, sizeof *keys, compare_keys);
        for (size_t i = 0; i < count; i++)
            items[i] = copies[(uint32_t)keys[i]];
    }
    if ((keys[0] ^ keys[count - 1]) >> PLACE_BITS)
        VEC_PUSH(sorting->order->arena, &sorting->order->ties, (ItemTie){first, count});
}

static void find_ties(const Sorting *sorting, size_t first, size_t end)
{
    const Item **items = sorting->order->items.items;
    for (size_t next; first < end; first = next) {
        for (next = first + 1; next < end && items[next]->ts == items[first]->ts;)
            next++;
        if (next - first > 1)
            add_tie(sorting, first, next - first);
    }
}

static void sort_neighbours(const Sorting *sorting, size_t first, size_t count);

/* Sorts a part of the space's items into the same part of the order's. */
static void radix_sort(const Sorting *sorting, size_t first, size_t count, TimeSpan span)
{
    const Item **from = sorting->space->items.items + first;
    const Item **to = sorting->order->items.items + first;
    uint32_t *prefixes = sorting->space->prefixes.items + first;
    uint64_t *keys = sorting->space->keys.items + first;
    uint64_t range = (uint64_t)span.end - (uint64_t)span.start;
    int shift = MAX_OF(64 - __builtin_clzll(range | 1) - PREFIX_BITS, 0);

    uint32_t low[DIGIT_COUNT] = {0}, high[DIGIT_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix = ((uint64_t)from[i]->ts - (uint64_t)span.start) >> shift;
        prefixes[i] = (uint32_t)prefix;
        low[prefix % DIGIT_COUNT]++;
        high[prefix / DIGIT_COUNT]++;
    }
    for (uint32_t digit = 0, low_sum = 0, high_sum = 0; digit < DIGIT_COUNT; digit++) {
        low_sum += low[digit];
        low[digit] = low_sum - low[digit];
        high_sum += high[digit];
        high[digit] = high_sum - high[digit];
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix = prefixes[i];
        keys[low[prefix % DIGIT_COUNT]++] = prefix << PLACE_BITS | i;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        size_t place = high[key >> (PLACE_BITS + DIGIT_BITS)]++;
        prefixes[place] = (uint32_t)(key >> PLACE_BITS);
        to[place] = from[(uint32_t)key];
    }
    for (size_t i = 1; i < count; i++) {
        if (LIKELY(prefixes[i - 1] != prefixes[i]))
            continue;
        size_t start = i - 1;
        while (i < count && prefixes[start] == prefixes[i])
            i++;
        sort_neighbours(sorting, first + start, i - start);
    }
}

/* Each level takes PREFIX_BITS off the range of times, so there are at most three. */
static void sort_neighbours(const Sorting *sorting, size_t first, size_t count)
{
    const Item **items = sorting->order->items.items + first;
    if (count <= MAX_INSERTED) {
        insertion_sort(items, count);
    } else {
        TimeSpan span = {INT64_MAX, INT64_MIN};
        for (size_t i = 0; i < count; i++)
            span = (TimeSpan){MIN_OF(span.start, items[i]->ts), MAX_OF(span.end, items[i]->ts)};
        if (span.start != span.end) {
            memcpy(sorting->space->items.items + first, items, count * sizeof(const Item *));
            radix_sort(sorting, first, count, span);
            return;
        }
    }
    find_ties(sorting, first, first + count);
}

static void list_items(const Item **list, const ItemRun *runs, size_t run_count)
{
    for (const ItemRun *run = runs; run < runs + run_count; run++)
        for (const Item *item = run->items, *end = item + run->count; item < end; item++)
            *list++ = item;
}

void item_order_sort(ItemOrder *order, SortSpace *space, const Timeline *timeline,
                     const ItemRun *runs, size_t run_count)
{
    order->items.len = order->ties.len = 0;
    if (run_count == 0)
        return;
    size_t count = 0;
    TimeSpan span = {INT64_MAX, INT64_MIN};
    for (const ItemRun *run = runs; run < runs + run_count; run++) {
        count += run->count;
        span.start = MIN_OF(span.start, run->items[0].ts);
        span.end = MAX_OF(span.end, run->items[run->count - 1].ts);
    }
    if (count > UINT32_MAX)
        guard_escape("more than four billion events overlap in time");
    VEC_RESERVE(order->arena, &order->items, count);
    order->items.len = count;
    if (run_count == 1) {
        list_items(order->items.items, runs, 1);
        return;
    }
    VEC_RESERVE(space->arena, &space->items, count);
    VEC_RESERVE(space->arena, &space->prefixes, count);
    VEC_RESERVE(space->arena, &space->keys, count);
    list_items(space->items.items, runs, run_count);
    radix_sort(&(Sorting){order, space, timeline}, 0, count, span);
}

static void reverse(const Item **items, size_t first, size_t end)
{
    while (first + 1 < end) {
        const Item *item = items[first];
        items[first++] = items[--end];
        items[end] = item;
    }
}

void item_order_break_ties(ItemOrder *order, const Timeline *timeline, uint16_t *rank)
{
    const Item **items = order->items.items;
    for (size_t i = 0; i < order->ties.len; i++) {
        size_t first = order->ties.items[i].first, end = first + order->ties.items[i].count;
        uint16_t going_on = first ? rank_of(timeline, items[first - 1]) : *rank;
        size_t own = first;
        while (own < end && rank_of(timeline, items[own]) < going_on)
            own++;
        size_t own_end = own;
        while (own_end < end && rank_of(timeline, items[own_end]) == going_on)
            own_end++;
        reverse(items, first, own);
        reverse(items, own, own_end);
        reverse(items, first, own_end);
    }
    if (order->items.len)
        *rank = rank_of(timeline, VEC_LAST(&order->items));
}
