/* Later commits can blur a step that was once confirmed: a ramp levels off, or one night is fast.
 * It must stand all the same. So where the level has changed, the checks that followed the change
 * are repeated. */
#include "trend/step_search.h"

/* The checks are repeated ever more sparsely: this share of their age apart. */
enum { RECALL_SPACING = 6 };

#define WORTH_RECALLING 0.03
/* Each repeated check is another chance for noise, so a small step must have been very sure. */
#define RECALLED_SIGNIFICANCE 5e-7

/* Whether most commits since the step are away from its old level, and one of the last few. */
static bool has_lasted(const StepSearch *search, const Step *step, size_t to)
{
    size_t away = 0, last_away = 0;
    for (size_t i = step->at; i < to; i++) {
        if (steps_is_back(step, search->samples->levels[i], search->least_change))
            continue;
        away++;
        last_away = i;
    }
    return 2 * away > to - step->at && to - last_away <= STEPS_LEAST_SEGMENT;
}

/* The first step that a check of only these commits confirms, and that has lasted until `to`. */
static bool recall_check(StepSearch *search, size_t from, size_t end, size_t to, Step *step)
{
    const Samples *all = search->samples;
    Samples earlier = {.levels = all->levels + from,
                       .count = end - from,
                       .runs = all->runs,
                       .starts = all->starts + from};
    Steps steps = step_search_all(search->arena, &earlier, search->least_change, false);
    for (size_t i = 0; i < steps.len; i++) {
        Step found = steps.items[i];
        found.at += from;
        if (found.certainty != STEP_CONFIRMED || !has_lasted(search, &found, to))
            continue;
        found.after =
            step_search_median(search, all->levels, found.at, MIN_OF(to, found.at + STEPS_REACH));
        if (steps_is_back(&steps.items[i], found.after, search->least_change) ||
            (found.p >= RECALLED_SIGNIFICANCE &&
             step_search_share(found.before, found.after) < LARGER_STEP))
            continue;
        *step = found;
        return true;
    }
    return false;
}

static bool may_have_moved(StepSearch *search, size_t from, size_t at, size_t to)
{
    double p = steps_t_test(search->levels + from, at - from, to - from);
    if (!(p < WORTH_RECALLING))
        return false;
    double before = step_search_median(search, search->samples->levels, from, at),
           after = step_search_median(search, search->samples->levels, at, to);
    return step_search_share(before, after) >=
           (p < LARGE_STEP_SIGNIFICANCE ? search->least_change / 2 : LARGE_STEP);
}

void step_search_earlier_checks(StepSearch *search, size_t from, size_t at, size_t to, Step *step)
{
    from = at - MIN_OF(at - from, (size_t)STEPS_REACH);
    size_t last = MIN_OF(to, at + STEPS_REACH);
    if (last - at < 2 || !may_have_moved(search, from, at, last))
        return;
    for (size_t end = at + 1; end < last; end += 1 + (end - at) / RECALL_SPACING)
        if (recall_check(search, from, end, to, step))
            return;
}
