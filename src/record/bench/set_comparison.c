#include "record/bench/set_comparison.h"

static void add_notes(Arena *arena, Comparison *comparison, const Runs *runs, SetChoice choice,
                      const RunSet *other)
{
    const RunSet *set = choice.set;
    bool is_of_one_set = other && strcmp(other->id, set->id) == 0;
    /* Its runs ended when a look at these very sides decided, so that look's caution holds. */
    if (is_of_one_set)
        comparison->false_alarm_rate = set->false_alarm_rate;
    for (size_t i = 0; !is_of_one_set && i < set->notes.len; i++)
        VEC_PUSH(arena, &comparison->run_notes, set->notes.items[i]);
    VEC_PUSH(arena, &comparison->run_notes,
             arena_printf(arena, "%s: %s", runs == &comparison->before ? "Before" : "After",
                          choice.side->label));
}

bool set_comparison_add_side(Arena *arena, Comparison *comparison, Runs *runs, SetChoice choice,
                             const RunSet *other, const OpenOptions *open, Error *err)
{
    const SetSide *side = choice.side;
    if (!set_figures_check_basis(choice.set->app, comparison->basis, err))
        return false;
    set_figures_prepare(arena, choice.set, comparison);
    add_notes(arena, comparison, runs, choice, other);
    for (size_t i = 0; i < side->runs.len; i++) {
        const SetRun *run = &side->runs.items[i];
        Figures *figures = set_figures_measure(arena, run, comparison->app, open, err);
        if (!figures || !figures_rebase(figures, comparison->basis, err))
            return error_wrap(err, "run %zu of %s", i + 1, side->label);
        VEC_PUSH(arena, runs, figures);
        if (run->failure)
            VEC_PUSH(arena, &comparison->run_notes,
                     arena_printf(arena, "Run %zu of %s may look better than it is: %s.", i + 1,
                                  side->label, run->failure));
    }
    return true;
}

double set_comparison_baseline_scale(const Comparison *comparison, size_t profiles_before,
                                     size_t profiles_after)
{
    return comparison_baseline_scale(comparison) *
           (double)(profiles_after * comparison->before.len) /
           (double)MAX_OF(profiles_before * comparison->after.len, 1);
}
