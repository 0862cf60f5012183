#include "trend/early_steps.h"

#include <math.h>

#include "analysis/math/quantile.h"
#include "analysis/math/statistics.h"

enum {
    LEAST_BASELINE = 3, /* Fewer commits than this do not show how much commits differ. */
    LEAST_RUNS = 3,
    STRAY_RARITY = 5, /* One in this many of the later commits may be at the old level. */
    YOUNG_COMMITS = 10,
};

/* Shares of the higher of the two levels: a quarter more, and twice as much. */
#define LARGE_STEP 0.2
#define HUGE_STEP 0.5
#define SIGNIFICANCE 4e-6
#define DRIFT_SIGNIFICANCE 1e-6
#define LARGE_STEP_SIGNIFICANCE 2e-3
/* In standard deviations of the earlier commits. */
#define CLEAR_SCORE 6.0

typedef struct {
    Arena *arena;
    const Samples *samples;
    double least_change;
    bool logarithmic;
    double *levels; /* Scaled. */
    Numbers buffer;
} Search;

/* The commits on both sides of a possible step, and their scaled medians. */
typedef struct {
    size_t from, at, to;
    double before, after;
} Split;

static double scale(const Search *search, double value)
{
    return search->logarithmic ? log(value) : value;
}

static double median_of(Search *search, const double *values, size_t from, size_t to)
{
    search->buffer.len = 0;
    for (size_t i = from; i < to; i++)
        VEC_PUSH(search->arena, &search->buffer, values[i]);
    return quantile_median(&search->buffer);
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
static double test_commits(Search *search, const Split *split, double *deviation)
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
static bool runs_agree(Search *search, const Split *split, double *p)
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

/* Two first commits do not show how much commits differ, but the later ones do. A single first
 * commit is too often a run that was set up wrongly. */
static double test_short_start(const Search *search, const Split *split, double share)
{
    if (split->at != 2 || split->to - split->at < LEAST_BASELINE || share < HUGE_STEP)
        return 1;
    return steps_t_test(search->levels, split->at, split->to);
}

static Step test(Search *search, size_t from, size_t at, size_t to)
{
    Split split = {.from = at - MIN_OF(at - from, (size_t)STEPS_REACH),
                   .at = at,
                   .to = MIN_OF(to, at + STEPS_REACH)};
    Step step = {.at = at,
                 .before = median_of(search, search->samples->levels, split.from, at),
                 .after = median_of(search, search->samples->levels, at, split.to),
                 .certainty = STEP_NONE};
    split.before = scale(search, step.before);
    split.after = scale(search, step.after);
    double size = fabs(step.after - step.before);
    size_t later = split.to - at;
    if (split.before == split.after || size < search->least_change * fabs(step.before) ||
        later - count_at_new_level(&split, search->levels + at, later) > later / STRAY_RARITY)
        return step;

    double share = size / MAX_OF(fabs(step.before), fabs(step.after)), deviation, p_of_runs;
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

/* The commits from `at` on that lie beyond `edge`, on the side of the first. */
typedef struct {
    size_t count, nearest;
} Outliers;

static Outliers find_outliers(const Search *search, size_t at, double edge, double share)
{
    const double *levels = search->samples->levels;
    double direction = levels[at] > edge ? 1 : -1;
    Outliers found = {.nearest = at};
    for (size_t i = at; i < search->samples->count; i++) {
        if (direction * (levels[i] - edge) <=
            MAX_OF(share, search->least_change) * MAX_OF(fabs(levels[i]), fabs(edge))) {
            if (i == at)
                break;
            continue;
        }
        found.count++;
        if (direction * levels[i] < direction * levels[found.nearest])
            found.nearest = i;
    }
    return found;
}

/* A regression that keeps growing, or that is erratic, has so wide a spread that a t-test doubts
 * it. So the later commits are all tested at the level of the one that moved least. They must all
 * be far beyond every earlier one, or most of them very far. */
static void test_uneven(Search *search, size_t from, size_t at, Step *step)
{
    const double *levels = search->samples->levels;
    from = at - MIN_OF(at - from, (size_t)STEPS_REACH);
    bool rises = levels[at] > levels[at - 1];
    double edge = levels[from];
    for (size_t i = from; i < at; i++)
        edge = rises ? MAX_OF(edge, levels[i]) : MIN_OF(edge, levels[i]);
    if (rises != (levels[at] > edge))
        return;
    size_t later = search->samples->count - at;
    Outliers outliers = find_outliers(search, at, edge, LARGE_STEP);
    if (outliers.count < later)
        outliers = find_outliers(search, at, edge, HUGE_STEP);
    if (outliers.count < STEPS_LEAST_SEGMENT || 2 * outliers.count <= later)
        return;
    Step found = {.at = at,
                  .before = median_of(search, levels, from, at),
                  .after = median_of(search, levels, at, search->samples->count),
                  .certainty = STEP_CONFIRMED};
    search->buffer.len = 0;
    for (size_t i = from; i < at + outliers.count; i++)
        VEC_PUSH(search->arena, &search->buffer, search->levels[i < at ? i : outliers.nearest]);
    found.p = steps_t_test(search->buffer.items, at - from, search->buffer.len);
    if (found.p < SIGNIFICANCE)
        *step = found;
}

/* Keeps the earliest such step among the newest commits. */
static void search_uneven(Search *search, size_t from, Step *step)
{
    size_t count = search->samples->count;
    for (size_t at = count - 1; at >= from + LEAST_BASELINE && count - at <= STEPS_REACH; at--)
        test_uneven(search, from, at, step);
}

/* Where the means on the two sides are the most standard errors apart. */
static size_t best_split(const Search *search, size_t from, size_t to)
{
    double count = (double)(to - from), mean = statistics_mean(search->levels + from, to - from);
    double excess = 0, best_score = 0;
    size_t best = to - 1;
    for (size_t at = from + 1; at < to; at++) {
        excess += search->levels[at - 1] - mean;
        double left = (double)(at - from), score = excess * excess / (left * (count - left));
        if (score > best_score) {
            best = at;
            best_score = score;
        }
    }
    return best;
}

/* A steady drift spreads both sides of any split so widely that a t-test doubts it. So the slope of
 * a line is tested, where that fits better than a step. */
static void search_drift(Search *search, size_t from, Step *step)
{
    size_t to = search->samples->count;
    from = to - MIN_OF(to - from, (size_t)STEPS_REACH);
    if (to - from < STEPS_LEAST_POINTS)
        return;
    size_t at = best_split(search, from, to);
    Step found = {.at = at,
                  .before = median_of(search, search->samples->levels, from, from + LEAST_BASELINE),
                  .after = median_of(search, search->samples->levels, to - LEAST_BASELINE, to),
                  .p = steps_slope_test(search->levels + from, at - from, to - from),
                  .certainty = STEP_CONFIRMED};
    if (found.p < DRIFT_SIGNIFICANCE &&
        fabs(found.after - found.before) >= search->least_change * fabs(found.before) &&
        found.after != found.before)
        *step = found;
}

/* An old spike can draw the best split to itself, so the newest commits are always tried too. */
static void search_level(Search *search, size_t from, size_t to, Steps *steps)
{
    size_t best = best_split(search, from, to);
    Step surest = test(search, from, best, to);
    bool is_newest = to == search->samples->count;
    for (size_t at = MAX_OF(from + 3, to) - 2; is_newest && at < to; at++) {
        Step step = at == best ? surest : test(search, from, at, to);
        if (step.certainty < surest.certainty)
            surest = step;
    }
    if (surest.certainty != STEP_CONFIRMED && is_newest)
        search_uneven(search, from, &surest);
    if (surest.certainty != STEP_CONFIRMED && is_newest)
        search_drift(search, from, &surest);
    if (surest.certainty != STEP_NONE)
        VEC_PUSH(search->arena, steps, surest);
}

Steps early_steps_find(Arena *arena, const Samples *samples, double least_change)
{
    Steps settled = steps_find(arena, samples->levels, samples->count, least_change), all = {0};
    if (samples->count < 2)
        return settled;
    Search search = {.arena = arena_new(arena),
                     .samples = samples,
                     .least_change = least_change,
                     .logarithmic = true};
    for (size_t i = 0; i < samples->starts[samples->count]; i++)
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
        step.is_gradual =
            to - from >= STEPS_LEAST_POINTS &&
            steps_slope_test(search.levels + from, step.at - from, to - from) < DRIFT_SIGNIFICANCE;
        VEC_PUSH(arena, &all, step);
    }
    arena_free(search.arena);
    return all;
}
