/* Later commits can blur a step that was once confirmed: a ramp levels off, or one night is fast.
 * It must stand all the same. So where the level has changed, the checks that followed the change
 * are repeated. */
#include <math.h>

#include "trend/step_search.h"

enum {
    RECALL_SPACING =
        30, /* Checks are repeated ever more sparsely: this share of their age apart. */
    RAMP_REACH = 10,
    RETURN_RARITY = 6,
};

#define WORTH_RECALLING 0.03
/* Each repeated check is another chance for noise, so a small step must have been very sure. */
#define RECALLED_SIGNIFICANCE 5e-7

/* Whether the figure has gone back to its old level only now and then, and not for the last few
 * commits. If it does so often, it has two modes. */
static bool has_lasted(const StepSearch *search, const Step *step, size_t to)
{
    size_t away = 0, last_away = 0;
    for (size_t i = step->at; i < to; i++) {
        /* One commit is noisier than a level, so it gets twice the room. */
        if (steps_is_back(step, search->samples->levels[i], 2 * search->least_change))
            continue;
        away++;
        last_away = i;
    }
    size_t since = to - step->at;
    return since - away < STEPS_LEAST_SEGMENT + since / RETURN_RARITY &&
           to - last_away <= STEPS_LEAST_SEGMENT;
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

/* `least_share` is how far the level must have moved, if the split is beyond doubt. */
static bool may_have_moved(StepSearch *search, size_t from, size_t at, size_t to,
                           double least_share)
{
    from = at - MIN_OF(at - from, (size_t)STEPS_REACH);
    double p = steps_t_test(search->levels + from, at - from, to - from);
    if (!(p < WORTH_RECALLING))
        return false;
    double before = step_search_median(search, search->samples->levels, from, at),
           after = step_search_median(search, search->samples->levels, at, to);
    return step_search_share(before, after) >=
           (p < LARGE_STEP_SIGNIFICANCE ? least_share : LARGE_STEP);
}

/* Repeats the checks after the best split of the commits from `start` on. */
static bool recall_split(StepSearch *search, size_t from, size_t start, size_t to, Step *step)
{
    if (to - start < 3)
        return false;
    size_t at = step_search_best_split(search, start, to), last = MIN_OF(to, at + STEPS_REACH);
    double least_share = (start == from ? search->least_change : LARGE_STEP) / 2;
    if (last - at < 2 || !may_have_moved(search, start, at, last, least_share))
        return false;
    from = at - MIN_OF(at - from, (size_t)STEPS_REACH);
    /* A ramp may have been confirmed before it reached its middle. */
    size_t first = at - MIN_OF(at - start - 1, (size_t)RAMP_REACH);
    for (size_t end = first + 1; end < last; end += 1 + (end - first) / RECALL_SPACING)
        if (recall_check(search, from, end, to, step))
            return true;
    return false;
}

/* The start of the few commits in a row that are all lowest or, with a `sign` of -1, highest. */
static size_t find_dip(const StepSearch *search, size_t from, size_t to, double sign)
{
    size_t deepest = from;
    double depth = INFINITY;
    for (size_t start = from; start + STEPS_LEAST_SEGMENT <= to; start++) {
        double rim = -INFINITY;
        for (size_t i = start; i < start + STEPS_LEAST_SEGMENT; i++)
            rim = MAX_OF(rim, sign * search->levels[i]);
        deepest = rim < depth ? start : deepest;
        depth = MIN_OF(rim, depth);
    }
    return deepest;
}

/* A fix that was undone leaves the level as it was, so the best split of all does not show it. */
void step_search_earlier_checks(StepSearch *search, size_t from, size_t to, Step *step)
{
    if (recall_split(search, from, from, to, step))
        return;
    for (int sign = 1; sign >= -1; sign -= 2) {
        size_t dip = find_dip(search, from, to, sign);
        if (dip > from && recall_split(search, from, dip, to, step))
            return;
    }
}
