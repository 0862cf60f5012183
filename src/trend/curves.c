#include "trend/curves.h"

#include <math.h>

#include "trend/direction.h"
#include "trend/measure.h"

enum { RECENT_POINTS = 10 };

static double median_of(Arena *arena, const double *values, size_t count)
{
    if (count == 1)
        return values[0];
    Numbers sorted = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &sorted, values[i]);
    double median = quantile_median(&sorted);
    VEC_RELEASE(arena, &sorted);
    return median;
}

double curves_median(Arena *arena, const Curve *curve, size_t from, size_t count)
{
    return median_of(arena, curve->samples.levels + from, count);
}

static Curve make_curve(Arena *arena, const History *history, const Track *track,
                        const Rules *rules)
{
    const Reading *readings = track->readings.items;
    size_t total = track->readings.len, count = 0;
    double *levels = ARENA_ARRAY(arena, double, total), *runs = ARENA_ARRAY(arena, double, total);
    uint32_t *points = ARENA_ARRAY(arena, uint32_t, total);
    uint32_t *starts = ARENA_ARRAY(arena, uint32_t, total + 1);
    for (uint32_t i = 0; i < total; count++) {
        points[count] = history->runs.items[readings[i].run].point;
        for (; i < total && history->runs.items[readings[i].run].point == points[count]; i++)
            runs[i] = readings[i].value;
        starts[count + 1] = i;
        levels[count] = median_of(arena, runs + starts[count], i - starts[count]);
    }
    size_t recent = MIN_OF(count, (size_t)RECENT_POINTS);
    return (Curve){.track = track,
                   .is_detail = measure_is_detail(track->figure.kind),
                   .direction = direction_of(&track->figure, budgets_direction(rules, track)),
                   .points = points,
                   .samples = {.levels = levels, .count = count, .runs = runs, .starts = starts},
                   .recent_level = median_of(arena, levels + count - recent, recent)};
}

/* Figures of one sort can be added up and compared. */
static uint64_t sort_of(const Curve *curve)
{
    FigureName sort = curve->track->figure;
    sort.kind = bytes_starts_with(bytes_of(sort.kind), "startup") ? "startup" : "";
    sort.name = "";
    return run_hash_figure(&sort);
}

Curves curves_make(Arena *arena, const History *history, const Rules *rules)
{
    Curves curves = {0};
    for (size_t i = 0; i < history->tracks.len; i++) {
        Curve curve = make_curve(arena, history, &history->tracks.items[i], rules);
        VEC_PUSH(arena, &curves.all, curve);
        uint64_t largest = intmap_get(&curves.largest, sort_of(&curve), i);
        if (curve.is_detail && curve.recent_level >= curves.all.items[largest].recent_level)
            intmap_put(arena, &curves.largest, sort_of(&curve), i);
    }
    return curves;
}

double curves_weigh(const Curves *curves, const Curve *curve, double difference)
{
    const uint64_t *largest = intmap_find(&curves->largest, sort_of(curve));
    double whole = largest ? curves->all.items[*largest].recent_level : 0;
    return whole > 0 ? fabs(difference) / whole : 1;
}

size_t curves_first_from(const Curve *curve, uint32_t point)
{
    size_t low = 0, high = curve->samples.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (curve->points[middle] < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool curves_is_own_share(const Curve *curve)
{
    Bytes kind = bytes_of(curve->track->figure.kind);
    return curve->is_detail && !bytes_ends_with(kind, "_total") && !bytes_is(kind, "thread");
}
