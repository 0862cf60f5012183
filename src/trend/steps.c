#include "trend/steps.h"

#include <math.h>

#include "analysis/math/quantile.h"
#include "analysis/math/statistics.h"

enum { WINDOW = 32 /* Of the search for candidates. */ };

#define MAD_TO_DEVIATION 1.4826
#define LEAST_NOISE 1e-9
/* In standard deviations. */
#define CANDIDATE_SCORE 3.2
#define OUTLIER_SCORE 4.5

/* Chosen so that 200 flat series together raise an alarm in under 1% of checks. */
#define SIGNIFICANCE 2.5e-5
/* How many independent places noise has in which to fake a step: few among the newest points,
 * and more in the rest of the history. */
#define TRIES_AT_THE_END 2.5
#define TRIES_ELSEWHERE 40.0
/* The t-test promises too much where noise is far from normal. */
#define MODES_PENALTY 100.0
#define STREAK_SIGNIFICANCE 1e-6
/* A single visit is more often a spike than a mode, and must not undo a step that has lasted. */
#define LONE_VISIT_SIGNIFICANCE 3e-5

typedef struct {
    Arena *arena;
    size_t count;
    bool logarithmic;
    double least_change;
    double *values;
    double *sums; /* Running sums of the values, with lone spikes flattened. */
    double noise;
    Numbers buffer, kept;
} Search;

double steps_t_test(const double *values, size_t split, size_t count)
{
    size_t rest = count - split;
    double freedom = (double)count - 2;
    double spread = statistics_spread(values, split) + statistics_spread(values + split, rest);
    double error = sqrt(spread / freedom * (1 / (double)split + 1 / (double)rest));
    double difference = statistics_mean(values + split, rest) - statistics_mean(values, split);
    if (error == 0)
        return difference == 0;
    return statistics_t_tail(difference / error, freedom);
}

double steps_slope_test(const double *values, size_t split, size_t count)
{
    double n = (double)count, mean = statistics_mean(values, count), product = 0;
    for (size_t i = 0; i < count; i++)
        product += ((double)i - (n - 1) / 2) * (values[i] - mean);
    double explained = product * product / (n * (n * n - 1) / 12);
    double residue = statistics_spread(values, count) - explained;
    if (explained == 0 || residue >= statistics_spread(values, split) +
                                         statistics_spread(values + split, count - split))
        return 1;
    return residue > 0 ? statistics_t_tail(sqrt(explained / residue * (n - 2)), n - 2) : 0;
}

static double median_of(Search *search, size_t from, size_t to)
{
    search->buffer.len = to - from;
    memcpy(search->buffer.items, search->values + from, (to - from) * sizeof(double));
    return quantile_median(&search->buffer);
}

static double deviation_of_buffer(Search *search)
{
    return MAX_OF(MAD_TO_DEVIATION * quantile_median(&search->buffer), LEAST_NOISE);
}

/* Differences between neighbours show the noise whatever the steps. */
static void prepare(Search *search)
{
    const double *values = search->values;
    size_t stride = 1 + search->count / (2 * (size_t)STEPS_REACH);
    for (size_t i = 1; i < search->count; i += stride)
        search->buffer.items[search->buffer.len++] = fabs(values[i] - values[i - 1]) / M_SQRT2;
    search->noise = deviation_of_buffer(search);

    for (size_t i = 0; i < search->count; i++) {
        const double *near = values + MIN_OF(i - (i > 0), search->count - 3);
        double middle = MAX_OF(MIN_OF(near[0], near[1]), MIN_OF(MAX_OF(near[0], near[1]), near[2]));
        bool is_spike = fabs(values[i] - middle) > OUTLIER_SCORE * search->noise;
        search->sums[i + 1] = search->sums[i] + ((is_spike ? middle : values[i]) - values[0]);
    }
}

/* The squared distance between the two sides' means, in standard errors. */
static double score(const Search *search, size_t from, size_t at, size_t to)
{
    double left = (double)(at - from), right = (double)(to - at);
    double difference = (search->sums[to] - search->sums[at]) / right -
                        (search->sums[at] - search->sums[from]) / left;
    return difference * difference * left * right / (left + right) /
           (search->noise * search->noise);
}

/* Zero if no split is worth testing. */
static size_t best_split(const Search *search, size_t from, size_t to)
{
    size_t best = 0;
    double best_score = CANDIDATE_SCORE * CANDIDATE_SCORE;
    for (size_t at = from + STEPS_LEAST_SEGMENT; at + STEPS_LEAST_SEGMENT <= to; at++) {
        double own = score(search, from, at, to);
        if (own > best_score) {
            best = at;
            best_score = own;
        }
    }
    return best;
}

/* Splits each stretch between marks until none is worth splitting. */
static void divide(const Search *search, size_t from, size_t to, bool *marks)
{
    while (from < to) {
        size_t end = from + 1;
        while (end < to && !marks[end])
            end++;
        size_t at = best_split(search, from, end);
        if (at)
            marks[at] = true;
        else
            from = end;
    }
}

static Steps propose(const Search *search)
{
    bool *marks = ARENA_ARRAY(search->arena, bool, search->count);
    for (size_t back = 0; back < search->count; back += WINDOW / 2) {
        size_t to = search->count - back;
        divide(search, to - MIN_OF(to, (size_t)WINDOW), to, marks);
    }
    divide(search, 0, search->count, marks);

    Steps steps = {0};
    for (size_t at = STEPS_LEAST_SEGMENT; at < search->count; at++)
        if (marks[at] && (!steps.len || at >= VEC_LAST(&steps).at + STEPS_LEAST_SEGMENT))
            VEC_PUSH(search->arena, &steps, (Step){.at = at});
    return steps;
}

/* The chance of at least `hits` in `tries`, given `seen` in `earlier` tries. The rate is not taken
 * as known: this is the tail of a beta-binomial distribution. */
static double chance_of_streak(size_t hits, size_t tries, double seen, double earlier)
{
    double term = 1;
    for (size_t i = 0; i < tries; i++)
        term *= (seen + (double)i) / (earlier + (double)i);
    double sum = term;
    for (size_t i = tries; i > hits; i--) {
        double misses = (double)(tries - i);
        term *= (double)i / (misses + 1) * (earlier - seen + misses) / (seen + (double)i - 1);
        sum += term;
    }
    return sum;
}

bool steps_may_be_streak(size_t hits, size_t tries, size_t visits, size_t earlier)
{
    return visits > 0 && chance_of_streak(hits, tries, (double)visits, (double)earlier) >
                             (visits == 1 ? LONE_VISIT_SIGNIFICANCE : STREAK_SIGNIFICANCE);
}

typedef struct {
    size_t from, to;
    double level;
} Side;

/* How many of a side's points lie nearer the other's level, and over `margin` from their own. */
static size_t count_strays(const Search *search, Side side, double other, double margin)
{
    double direction = other > side.level ? 1 : -1;
    margin = MAX_OF(margin, fabs(other - side.level) / 2);
    size_t strays = 0;
    for (size_t i = side.from; i < side.to; i++)
        strays += direction * (search->values[i] - side.level) > margin;
    return strays;
}

/* A series with two modes now and then stays in the rarer one for a few points. */
static bool may_be_streak(const Search *search, Side a, Side b, double margin)
{
    bool a_is_longer = a.to - a.from >= b.to - b.from;
    Side longer = a_is_longer ? a : b, shorter = a_is_longer ? b : a;
    size_t visits = count_strays(search, longer, shorter.level, margin);
    size_t tries = shorter.to - shorter.from;
    size_t hits = tries - count_strays(search, shorter, longer.level, 0);
    return steps_may_be_streak(hits, tries, visits, longer.to - longer.from);
}

/* Leaves in `kept` the points within `margin` of their side's level. Returns the first side's. */
static size_t keep_near(Search *search, const Side sides[2], double margin)
{
    size_t split = 0;
    search->kept.len = 0;
    for (size_t s = 0; s < 2; s++) {
        split = search->kept.len;
        for (size_t i = sides[s].from; i < sides[s].to; i++)
            if (fabs(search->values[i] - sides[s].level) <= margin)
                search->kept.items[search->kept.len++] = search->values[i];
    }
    return split;
}

/* A step that fails outright gets a p-value of one or more. */
static void test(Search *search, Step *step, size_t from, size_t to)
{
    size_t at = step->at;
    Side sides[2] = {{at - MIN_OF(at - from, (size_t)STEPS_REACH), at},
                     {at, MIN_OF(to, at + STEPS_REACH)}};
    for (size_t s = 0; s < 2; s++)
        sides[s].level = median_of(search, sides[s].from, sides[s].to);
    size_t count = sides[1].to - sides[0].from;
    search->buffer.len = 0;
    for (size_t i = sides[0].from; i < sides[1].to; i++)
        search->buffer.items[search->buffer.len++] = fabs(search->values[i] - sides[i >= at].level);
    double margin = OUTLIER_SCORE * deviation_of_buffer(search);

    size_t split = keep_near(search, sides, margin);
    bool has_modes = count - search->kept.len > 1 + count / STEPS_SPIKE_RARITY;
    if (has_modes)
        split = keep_near(search, sides, INFINITY);
    size_t rest = search->kept.len - split;
    step->p = 1;
    if (MIN_OF(split, rest) < STEPS_LEAST_SEGMENT)
        return;

    double before = statistics_mean(search->kept.items, split);
    double after = statistics_mean(search->kept.items + split, rest);
    step->before = search->logarithmic ? exp(before) : before;
    step->after = search->logarithmic ? exp(after) : after;
    double tries = to == search->count && rest <= split ? TRIES_AT_THE_END : TRIES_ELSEWHERE;
    tries *= has_modes ? MODES_PENALTY : 1;
    step->p = tries * steps_t_test(search->kept.items, split, search->kept.len);
    bool is_small = fabs(step->after - step->before) < search->least_change * fabs(step->before);
    if (is_small || may_be_streak(search, sides[0], sides[1], margin))
        step->p += SIGNIFICANCE;
}

/* Moves a step to its best place between its neighbours, and tests it there. */
static void settle(Search *search, Steps *steps, size_t i)
{
    size_t from = i > 0 ? steps->items[i - 1].at : 0;
    size_t to = i + 1 < steps->len ? steps->items[i + 1].at : search->count;
    Step *step = &steps->items[i];
    size_t best = best_split(search, from, to);
    step->p = INFINITY;
    if (best) {
        step->at = best;
        test(search, step, from, to);
    }
}

static void prune(Search *search, Steps *steps)
{
    for (size_t i = 0; i < steps->len; i++)
        settle(search, steps, i);
    for (bool confirmed = false; steps->len > 0;) {
        size_t weakest = 0;
        for (size_t i = 1; i < steps->len; i++)
            if (steps->items[i].p > steps->items[weakest].p)
                weakest = i;
        bool all_pass = steps->items[weakest].p < SIGNIFICANCE;
        if (all_pass && confirmed)
            return;
        /* A step's neighbour may have moved since it was tested. */
        size_t from = 0, to = steps->len;
        if (!all_pass) {
            steps->len--;
            memmove(steps->items + weakest, steps->items + weakest + 1,
                    (steps->len - weakest) * sizeof(Step));
            from = weakest - (weakest > 0);
            to = MIN_OF(weakest + 1, steps->len);
        }
        for (size_t i = from; i < to; i++)
            settle(search, steps, i);
        confirmed = all_pass;
    }
}

bool steps_is_back(const Step *step, double level, double least_change)
{
    double size = fabs(step->after - step->before), sign = step->after > step->before ? 1 : -1;
    return sign * (level - step->before) <= MIN_OF(least_change * fabs(step->before), size / 2);
}

size_t steps_undone_by(const Step *step, size_t later, double least_change)
{
    for (size_t i = 1; i <= later; i++)
        if (steps_is_back(step, step[i].after, least_change))
            return i;
    return 0;
}

Steps steps_find(Arena *arena, const double *values, size_t count, double least_change)
{
    Steps found = {0};
    if (count < STEPS_LEAST_POINTS)
        return found;
    Arena *scratch = arena_new(arena);
    Search search = {scratch, count, true, least_change};
    search.values = ARENA_ARRAY(scratch, double, count);
    search.sums = ARENA_ARRAY(scratch, double, count + 1);
    VEC_RESERVE(scratch, &search.buffer, count);
    VEC_RESERVE(scratch, &search.kept, count);
    /* Noise in times and sizes is a share of the level, which logarithms make even. */
    for (size_t i = 0; i < count; i++)
        search.logarithmic &= values[i] > 0;
    for (size_t i = 0; i < count; i++)
        search.values[i] = search.logarithmic ? log(values[i]) : values[i];

    prepare(&search);
    Steps steps = propose(&search);
    prune(&search, &steps);
    for (size_t i = 0; i < steps.len; i++)
        VEC_PUSH(arena, &found, steps.items[i]);
    arena_free(scratch);
    return found;
}
