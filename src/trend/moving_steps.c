/* Finds the changes of a figure that has not settled at a new level. */
#include <math.h>

#include "trend/step_search.h"

/* The commits from `at` on that lie beyond `edge`, on the side of the first. */
typedef struct {
    size_t count, nearest;
} Outliers;

static Outliers find_outliers(const StepSearch *search, size_t at, double edge, double share)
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
static void test_uneven(StepSearch *search, size_t from, size_t at, Step *step)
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
                  .before = step_search_median(search, levels, from, at),
                  .after = step_search_median(search, levels, at, search->samples->count),
                  .certainty = STEP_CONFIRMED};
    search->buffer.len = 0;
    for (size_t i = from; i < at + outliers.count; i++)
        VEC_PUSH(search->arena, &search->buffer, search->levels[i < at ? i : outliers.nearest]);
    found.p = steps_t_test(search->buffer.items, at - from, search->buffer.len);
    if (found.p < SIGNIFICANCE)
        *step = found;
}

/* Keeps the earliest such step among the newest commits. */
void step_search_uneven(StepSearch *search, size_t from, Step *step)
{
    size_t count = search->samples->count;
    for (size_t at = count - 1; at >= from + LEAST_BASELINE && count - at <= STEPS_REACH; at--)
        test_uneven(search, from, at, step);
}

/* A steady drift spreads both sides of any split so widely that a t-test doubts it. So the slope of
 * a line is tested, where that fits better than a step. */
static bool test_drift(StepSearch *search, size_t from, Step *step)
{
    size_t to = search->samples->count;
    if (to - from < STEPS_LEAST_POINTS)
        return false;
    size_t at = step_search_best_split(search, from, to);
    Step found = {
        .at = at,
        .before = step_search_median(search, search->samples->levels, from, from + LEAST_BASELINE),
        .after = step_search_median(search, search->samples->levels, to - LEAST_BASELINE, to),
        .p = steps_slope_test(search->levels + from, at - from, to - from),
        .certainty = STEP_CONFIRMED,
        .is_gradual = true};
    if (!(found.p < DRIFT_SIGNIFICANCE) || found.after == found.before ||
        fabs(found.after - found.before) < search->least_change * fabs(found.before))
        return false;
    *step = found;
    return true;
}

/* A long flat past hides a recent drift, and a slow drift passes the threshold only in the whole.
 */
void step_search_drift(StepSearch *search, size_t from, Step *step)
{
    size_t to = search->samples->count, recent = to - MIN_OF(to - from, (size_t)STEPS_REACH);
    if (!test_drift(search, recent, step) && recent > from)
        test_drift(search, from, step);
}
