#include "trend/early_steps.h"

#include <math.h>

#include "analysis/math/statistics.h"
#include "trend/step_search.h"

enum {
    LEAST_RUNS = 3,
    STRAY_RARITY = 5, /* One in this many of the later commits may be at the old level. */
    YOUNG_COMMITS = 10,
};

/* In standard deviations of the earlier commits. */
#define CLEAR_SCORE 6.0

/* The commits on both sides of a possible step, and their scaled medians. */
typedef struct {
    size_t from, at, to;
    double before, after;
} Split;

static double scale(const StepSearch *search, double value)
{
    return search->logarithmic ? log(value) : value;
}

static bool is_at_new_level(const Split *split, double value)
{
    return (value - split->before) / (split->after - split->before) > 0.5;
}

static size_t count_at_new_level(const Split *split, const double *values, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += is_at_new_level(split, values[i]);
    return found;
}

/* The t-test between the commits. Rare spikes that dwarf the step are left out. */
static double test_commits(StepSearch *search, const Split *split, double *deviation)
{
    Numbers *kept = &search->buffer;
    size_t spikes = 0, most_spikes = 1 + (split->at - split->from) / STEPS_SPIKE_RARITY;
    kept->len = 0;
    for (size_t i = split->from; i < split->at; i++) {
        double value = search->levels[i];
        if (fabs(value - split->before) <= 2 * fabs(split->after - split->before) ||
            ++spikes > most_spikes)
            VEC_PUSH(search->arena, kept, value);
    }
    size_t count = kept->len;
    *deviation = count > 1 ? sqrt(statistics_spread(kept->items, count) / (double)(count - 1)) : 0;
    for (size_t i = split->at; i < split->to; i++)
        VEC_PUSH(search->arena, kept, search->levels[i]);
    return count < LEAST_BASELINE ? 1 : steps_t_test(kept->items, count, kept->len);
}

/* Whether the later commits were run repeatedly, and stayed at the new level for longer than a
 * second mode would. If so, `*p` is the t-test between the runs. */
static bool runs_agree(StepSearch *search, const Split *split, double *p)
{
    const uint32_t *starts = search->samples->starts;
    size_t earlier = starts[split->at] - starts[split->from];
    size_t later = starts[split->to] - starts[split->at];
    if (MIN_OF(earlier, later) < LEAST_RUNS || later == split->to - split->at)
        return false;
    Numbers *runs = &search->buffer;
    runs->len = 0;
    for (size_t i = starts[split->from]; i < starts[split->to]; i++)
        VEC_PUSH(search->arena, runs, scale(search, search->samples->runs[i]));
    size_t visits = count_at_new_level(split, runs->items, earlier);
    size_t hits = count_at_new_level(split, runs->items + earlier, later);
    *p = steps_t_test(runs->items, earlier, runs->len);
    return hits >= LEAST_RUNS && 2 * hits > later &&
           !steps_may_be_streak(hits, later, visits, earlier);
}

/* One or two commits at a level do not show how much commits differ, but the later ones do. The
 * very first commit alone is too often a run that was set up wrongly. */
static double test_short_start(const StepSearch *search, const Split *split, double share)
{
    size_t earlier = split->at - split->from, later = split->to - split->at;
    if (split->at < 2 || earlier >= LEAST_BASELINE || later < LEAST_BASELINE || share < LARGER_STEP)
        return 1;
    return steps_t_test(search->levels + split->from, earlier, earlier + later);
}

static Step test(StepSearch *search, size_t from, size_t at, size_t to)
{
    Split split = {.from = at - MIN_OF(at - from, (size_t)STEPS_REACH),
                   .at = at,
                   .to = MIN_OF(to, at + STEPS_REACH)};
    Step step = {.at = at,
                 .before = step_search_median(search, search->samples->levels, split.from, at),
                 .after = step_search_median(search, search->samples->levels, at, split.to),
                 .certainty = STEP_NONE};
    split.before = scale(search, step.before);
    split.after = scale(search, step.after);
    double size = fabs(step.after - step.before);
    size_t later = split.to - at;
    if (split.before == split.after || size < search->least_change * fabs(step.before) ||
        later - count_at_new_level(&split, search->levels + at, later) > later / STRAY_RARITY)
        return step;

    double share = step_search_share(step.before, step.after), deviation, p_of_runs;
    step.p = test_commits(search, &split, &deviation);
    bool is_significant = step.p < SIGNIFICANCE, is_large = share >= LARGE_STEP;
    bool is_clear = is_large && fabs(split.after - split.before) >= CLEAR_SCORE * deviation;
    /* An odd first commit is not worth a word for ever. */
    bool is_recent =
        to == search->samples->count && to - at <= MAX_OF(at - from, (size_t)YOUNG_COMMITS);
    double p_of_start = test_short_start(search, &split, share);
    if (p_of_start < SIGNIFICANCE) {
        step.p = p_of_start;
        step.certainty = STEP_CONFIRMED;
    } else if ((is_significant || is_clear) && runs_agree(search, &split, &p_of_runs) &&
               (is_significant || p_of_runs < SIGNIFICANCE)) {
        step.p = is_significant ? step.p : p_of_runs;
        step.certainty = STEP_CONFIRMED;
    } else if (is_recent && (is_significant || (is_large && step.p < LARGE_STEP_SIGNIFICANCE) ||
                             (is_clear && share >= HUGE_STEP))) {
        step.certainty = STEP_UNCONFIRMED;
    }
    return step;
}

/* An old spike can draw the best split to itself, so the newest commits are always tried too. */
static Step find_surest(StepSearch *search, size_t from, size_t to)
{
    size_t best = step_search_best_split(search, from, to);
    Step surest = test(search, from, best, to);
    bool is_newest = to == search->samples->count;
    for (size_t at = MAX_OF(from + 3, to) - 2; is_newest && at < to; at++) {
        Step step = at == best ? surest : test(search, from, at, to);
        if (step.certainty < surest.certainty)
            surest = step;
    }
    if (surest.certainty != STEP_CONFIRMED && is_newest)
        step_search_uneven(search, from, &surest);
    if (surest.certainty != STEP_CONFIRMED && is_newest)
        step_search_drift(search, from, &surest);
    if (surest.certainty != STEP_CONFIRMED && search->recalls)
        step_search_earlier_checks(search, from, to, &surest);
    return surest;
}

/* A step may hide another on either side. One that follows must not pass as part of it, since the
 * first may have been accepted. */
static void search_level(StepSearch *search, size_t from, size_t to, Steps *steps)
{
    if (to - from < 2)
        return;
    Step surest = find_surest(search, from, to);
    bool divides = surest.certainty == STEP_CONFIRMED && !surest.is_gradual;
    if (divides)
        search_level(search, from, surest.at, steps);
    if (surest.certainty != STEP_NONE)
        VEC_PUSH(search->arena, steps, surest);
    if (divides)
        search_level(search, surest.at, to, steps);
}

/* Each of two close steps may have been found without the other, and so has levels that are off. */
static void share_level(StepSearch *search, Step *first, Step *second)
{
    if (second->certainty != STEP_CONFIRMED || first->is_gradual || second->is_gradual ||
        second->at - first->at > YOUNG_COMMITS)
        return;
    double level = step_search_median(search, search->samples->levels, first->at, second->at);
    if ((level - first->before) * (first->after - first->before) > 0 &&
        (second->after - level) * (second->after - second->before) > 0)
        first->after = second->before = level;
}

Steps step_search_all(Arena *arena, const Samples *samples, double least_change, bool recalls)
{
    Steps settled = steps_find(arena, samples->levels, samples->count, least_change), all = {0};
    if (samples->count < 2)
        return settled;
    StepSearch search = {.arena = arena_new(arena),
                         .samples = samples,
                         .least_change = least_change,
                         .logarithmic = true,
                         .recalls = recalls};
    for (size_t i = samples->starts[0]; i < samples->starts[samples->count]; i++)
        search.logarithmic &= samples->runs[i] > 0;
    search.levels = ARENA_ARRAY(search.arena, double, samples->count);
    for (size_t i = 0; i < samples->count; i++)
        search.levels[i] = scale(&search, samples->levels[i]);

    Steps found = {0};
    for (size_t i = 0; i <= settled.len; i++) {
        search_level(&search, i > 0 ? settled.items[i - 1].at : 0,
                     i < settled.len ? settled.items[i].at : samples->count, &found);
        if (i < settled.len)
            VEC_PUSH(search.arena, &found, settled.items[i]);
    }
    for (size_t i = 0; i < found.len; i++) {
        Step step = found.items[i];
        size_t from = i > 0 ? found.items[i - 1].at : 0;
        size_t to = i + 1 < found.len ? found.items[i + 1].at : samples->count;
        step.is_gradual |=
            to - from >= STEPS_LEAST_POINTS &&
            steps_slope_test(search.levels + from, step.at - from, to - from) < DRIFT_SIGNIFICANCE;
        if (i > 0)
            share_level(&search, &VEC_LAST(&all), &step);
        VEC_PUSH(arena, &all, step);
    }
    arena_free(search.arena);
    return all;
}

Steps early_steps_find(Arena *arena, const Samples *samples, double least_change)
{
    return step_search_all(arena, samples, least_change, true);
}
