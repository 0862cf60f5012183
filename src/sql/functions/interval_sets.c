#include "sql/functions/interval_sets.h"

#include "base/guard.h"
#include "sql/table/sort.h"

static int compare_intervals(const Interval *a, const Interval *b)
{
    if (a->partition != b->partition)
        return COMPARE(a->partition, b->partition);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->id, b->id);
}

/* Stable. `arena` is for scratch memory. */
static void sort_intervals(Arena *arena, Monitor *monitor, Interval *intervals, size_t count,
                           bool by_partition)
{
    size_t in_order = 1;
    while (in_order < count &&
           compare_intervals(&intervals[in_order - 1], &intervals[in_order]) < 0)
        in_order++;
    if (in_order >= count || monitor_stop_requested(monitor))
        return;
    if (count >= NO_ROW)
        guard_escape("more than four billion intervals overlap");
    Arena *scratch = arena_new(arena);
    Cell *keys = ARENA_ARRAY(scratch, Cell, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = by_partition ? intervals[i].partition : intervals[i].start;
    sort_items_by_keys(scratch, monitor, keys, intervals, count, sizeof *intervals);
    arena_free(scratch);
}

/* Each partition's overlaps are side by side already, and their ids ascend. */
static void sort_each_partition(Arena *arena, Monitor *monitor, Intersection *intersection)
{
    Interval *all = intersection->overlaps.items;
    for (size_t first = 0, end = 0; first < intersection->overlaps.len; first = end) {
        while (end < intersection->overlaps.len && all[end].partition == all[first].partition)
            end++;
        sort_intervals(arena, monitor, all + first, end - first, false);
    }
}

/* One set alone, with its partitions numbered as in `first`. Those that it lacks are left out. */
static Intersection start_with(Arena *arena, Monitor *monitor, const IntervalSet *set,
                               const IntervalSet *first)
{
    Intersection alone = {.set_count = 1};
    VEC_RESERVE(arena, &alone.ids, set->intervals.len);
    VEC_RESERVE(arena, &alone.overlaps, set->intervals.len);
    for (size_t i = 0; i < set->intervals.len; i++) {
        Interval interval = set->intervals.items[i];
        if (set->partitions && set != first) {
            Bytes partition = strpool_get(set->partitions, (StrId){interval.partition});
            interval.partition = strpool_find(first->partitions, partition).index;
        }
        if (interval.partition == 0)
            continue;
        VEC_PUSH(arena, &alone.ids, interval.id);
        interval.id = (int64_t)alone.overlaps.len;
        VEC_PUSH(arena, &alone.overlaps, interval);
    }
    sort_intervals(arena, monitor, alone.overlaps.items, alone.overlaps.len, true);
    sort_each_partition(arena, monitor, &alone);
    return alone;
}

static bool starts_within(const Interval *later, const Interval *earlier)
{
    return later->partition == earlier->partition &&
           (later->start < earlier->end || later->start == earlier->start);
}

static void add_overlap(Arena *arena, Intersection *result, const Intersection sides[2],
                        const size_t positions[2])
{
    const Interval *a = &sides[0].overlaps.items[positions[0]];
    const Interval *b = &sides[1].overlaps.items[positions[1]];
    Interval overlap = {MAX_OF(a->start, b->start), MIN_OF(a->end, b->end),
                        (int64_t)result->overlaps.len, a->partition};
    VEC_PUSH(arena, &result->overlaps, overlap);
    for (size_t i = 0; i < sides[0].set_count; i++)
        VEC_PUSH(arena, &result->ids, sides[0].ids.items[(size_t)a->id * sides[0].set_count + i]);
    VEC_PUSH(arena, &result->ids, sides[1].ids.items[b->id]);
}

/* Takes intervals in order of start, and pairs each with those of the other side that start
 * within it. So every step yields an overlap or uses up an interval. */
static Intersection narrow(Arena *arena, Monitor *monitor, const Intersection sides[2])
{
    Intersection result = {.set_count = sides[0].set_count + 1};
    size_t next[2] = {0, 0};
    while (next[0] < sides[0].overlaps.len && next[1] < sides[1].overlaps.len &&
           !monitor_stop_requested(monitor)) {
        size_t own = compare_intervals(&sides[0].overlaps.items[next[0]],
                                       &sides[1].overlaps.items[next[1]]) > 0;
        size_t other = 1 - own;
        const Interval *earlier = &sides[own].overlaps.items[next[own]];
        for (size_t pair[2] = {next[0], next[1]};
             pair[other] < sides[other].overlaps.len &&
             starts_within(&sides[other].overlaps.items[pair[other]], earlier);
             pair[other]++)
            add_overlap(arena, &result, sides, pair);
        next[own]++;
    }
    sort_each_partition(arena, monitor, &result);
    return result;
}

Intersection interval_sets_intersect(Arena *arena, Monitor *monitor, const IntervalSet *const *sets,
                                     size_t count)
{
    Intersection result = start_with(arena, monitor, sets[0], sets[0]);
    for (size_t i = 1; i < count; i++) {
        Intersection sides[] = {result, start_with(arena, monitor, sets[i], sets[0])};
        result = narrow(arena, monitor, sides);
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            VEC_RELEASE(arena, &sides[side].overlaps);
            VEC_RELEASE(arena, &sides[side].ids);
        }
    }
    return result;
}
