#include "sql/functions/interval_sets.h"

static int compare_intervals(const void *left, const void *right)
{
    const Interval *a = left, *b = right;
    if (a->partition != b->partition)
        return COMPARE(a->partition, b->partition);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->id, b->id);
}

/* One set alone, with its partitions numbered as in `first`. Those that it lacks are left out. */
static Intersection start_with(Arena *arena, const IntervalSet *set, const IntervalSet *first)
{
    Intersection alone = {.set_count = 1};
    for (size_t i = 0; i < set->intervals.len; i++) {
        Interval interval = set->intervals.items[i];
        Bytes partition = strpool_get(set->partitions, (StrId){interval.partition});
        interval.partition = strpool_find(first->partitions, partition).index;
        if (interval.partition == 0)
            continue;
        VEC_PUSH(arena, &alone.ids, interval.id);
        interval.id = (int64_t)alone.overlaps.len;
        VEC_PUSH(arena, &alone.overlaps, interval);
    }
    VEC_SORT(&alone.overlaps, compare_intervals);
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
static Intersection narrow(Arena *arena, const Intersection sides[2])
{
    Intersection result = {.set_count = sides[0].set_count + 1};
    size_t next[2] = {0, 0};
    while (next[0] < sides[0].overlaps.len && next[1] < sides[1].overlaps.len) {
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
    VEC_SORT(&result.overlaps, compare_intervals);
    return result;
}

Intersection interval_sets_intersect(Arena *arena, const IntervalSet *const *sets, size_t count)
{
    Intersection result = start_with(arena, sets[0], sets[0]);
    for (size_t i = 1; i < count; i++)
        result = narrow(arena, (Intersection[]){result, start_with(arena, sets[i], sets[0])});
    return result;
}
