#include "analysis/facts/pacing.h"

#include <math.h>

#include "base/clock.h"

#define HITCH_FROM 1.5   /* Times the target: it has missed a whole refresh. */
#define SNAP_WITHIN 0.06 /* Of a common rate. */

enum {
    NEIGHBOURS = 15,
    FEWEST_NEIGHBOURS = 5,
    FRAMES_TO_COUNT_AS_A_TARGET = 30,
    SLOWEST_ONE_IN = 100
};

static double median_of(const double *values, size_t count)
{
    double copy[2 * NEIGHBOURS + 1];
    memcpy(copy, values, count * sizeof *values);
    return quantile_median(&(Numbers){copy, count});
}

double *pacing_targets(Arena *arena, const Numbers *intervals)
{
    const double *all = intervals->items;
    double *targets = ARENA_ARRAY(arena, double, intervals->len);
    for (size_t i = 0; i < intervals->len; i++) {
        size_t before = MIN_OF(i, (size_t)NEIGHBOURS);
        size_t after = MIN_OF(intervals->len - 1 - i, (size_t)NEIGHBOURS);
        /* At a change of rate the two sides differ, and a frame may keep to either. */
        if (before >= FEWEST_NEIGHBOURS && after >= FEWEST_NEIGHBOURS)
            targets[i] = fmax(median_of(all + i - before, before), median_of(all + i + 1, after));
        else
            targets[i] = median_of(all + i - before, before + 1 + after);
    }
    return targets;
}

bool pacing_is_hitch(double interval, double target)
{
    return interval > target * HITCH_FROM && interval > target + 4 * NS_PER_MS;
}

static int rate_of(double interval)
{
    static const int common[] = {24, 30, 40, 45, 48, 60, 72, 90, 120, 144, 165, 240};
    double rate = NS_PER_SECOND / fmax(interval, NS_PER_MS);
    int nearest = common[0];
    for (size_t i = 1; i < COUNT_OF(common); i++)
        if (fabs(rate - common[i]) < fabs(rate - nearest))
            nearest = common[i];
    return fabs(rate / nearest - 1) <= SNAP_WITHIN ? nearest : (int)lround(rate);
}

static void list_target_rates(Arena *arena, const Numbers *intervals, Pace *pace)
{
    const double *targets = pacing_targets(arena, intervals);
    size_t run = 0;
    for (size_t i = 0; i < intervals->len; i++) {
        int rate = rate_of(targets[i]);
        run = i > 0 && rate == rate_of(targets[i - 1]) ? run + 1 : 1;
        if (run == MIN_OF(intervals->len, (size_t)FRAMES_TO_COUNT_AS_A_TARGET) &&
            (pace->target_rates.len == 0 || VEC_LAST(&pace->target_rates) != rate))
            VEC_PUSH(arena, &pace->target_rates, rate);
    }
}

Pace pacing_describe(Arena *arena, const Numbers *intervals)
{
    Pace pace = {0};
    if (intervals->len < NEIGHBOURS)
        return pace;
    list_target_rates(arena, intervals, &pace);

    Numbers sorted = {0};
    for (size_t i = 0; i < intervals->len; i++)
        VEC_PUSH(arena, &sorted, intervals->items[i]);
    quantile_sort(&sorted);
    size_t slow_count = (sorted.len + SLOWEST_ONE_IN - 1) / SLOWEST_ONE_IN;
    double total = 0, slow_total = 0;
    for (size_t i = 0; i < sorted.len; i++) {
        total += sorted.items[i];
        slow_total += i >= sorted.len - slow_count ? sorted.items[i] : 0;
    }
    pace.rate = (double)sorted.len * NS_PER_SECOND / fmax(total, 1);
    pace.low_rate = (double)slow_count * NS_PER_SECOND / fmax(slow_total, 1);
    return pace;
}
