#include "analysis/compare/comparison.h"

#include <math.h>

#include "analysis/compare/comparison_parts.h"
#include "analysis/compare/effects.h"
#include "analysis/compare/headlines.h"
#include "analysis/math/statistics.h"

#define NEGLIGIBLE_SHARE 0.005 /* Of the largest figure of its kind. */

enum { FEWEST_SAMPLES = 10 };

static void add_figures_of(Figures *all, Runs runs)
{
    for (size_t r = 0; r < runs.len; r++)
        for (size_t i = 0; i < runs.items[r]->list.len; i++)
            figures_add(all, runs.items[r]->list.items[i]);
}

static Numbers values_of(Arena *arena, Runs runs, const Figure *like)
{
    Numbers values = {0};
    for (size_t r = 0; r < runs.len; r++) {
        double value = figures_value(runs.items[r], like);
        if (!isnan(value))
            VEC_PUSH(arena, &values, fmax(value, 0));
    }
    return values;
}

/* Every test makes the others harder to pass, so rows too small to matter are not tested. */
static void choose_tests(Arena *arena, const Comparison *comparison, Effect *effects)
{
    IntMap largest = {0}; /* By family, as a position. */
    const Change *changes = comparison->changes.items;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *best =
            &changes[intmap_get(&largest, figures_family_of(changes[i].figure), i)];
        if (changes[i].before + changes[i].after >= best->before + best->after)
            intmap_put(arena, &largest, figures_family_of(changes[i].figure), i);
    }
    bool is_comparable[FIGURE_KIND_COUNT];
    for (FigureKind kind = 0; kind < FIGURE_KIND_COUNT; kind++)
        is_comparable[kind] = !runs_mismatch(arena, comparison, kind);
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Figure *figure = changes[i].figure;
        const Change *best = &changes[intmap_get(&largest, figures_family_of(figure), i)];
        bool is_slight =
            !changes[i].is_gated && figures_absent_is_zero(figure->kind) &&
            changes[i].before + changes[i].after < (best->before + best->after) * NEGLIGIBLE_SHARE;
        bool is_rare = figure->samples > 0 && figure->samples < FEWEST_SAMPLES;
        effects[i].is_tested = !is_slight && !is_rare && is_comparable[figure->kind];
    }
}

/* The least difference that counts. */
static double least_change(const Change *change, double threshold)
{
    return fmax(threshold * change->before, change->floor);
}

static Verdict verdict_of(const Comparison *comparison, const Change *change, const Effect *effect)
{
    double difference = change_difference(change);
    if (!effect->is_tested)
        return difference == 0 || fmax(change->before, change->after) < change->floor
                   ? VERDICT_UNCHANGED
                   : VERDICT_UNSURE;
    double rate = comparison->false_alarm_rate > 0 ? comparison->false_alarm_rate
                                                   : COMPARISON_DEFAULT_FALSE_ALARMS;
    bool is_large =
        fabs(difference) >= least_change(change, comparison->threshold) && difference != 0;
    if (is_large && change->q_value <= rate && (difference > 0) == (effect->log_ratio > 0))
        return difference > 0 ? VERDICT_WORSE : VERDICT_BETTER;
    /* It is called unchanged when twice the threshold, or twice the floor, is ruled out. */
    double limit = log1p(2 * fmax(fmax(comparison->threshold, COMPARISON_DEFAULT_THRESHOLD),
                                  change->floor / (change->before + effect->offset)));
    return !is_large && fabs(effect->log_ratio) + effect->measured_margin <= limit
               ? VERDICT_UNCHANGED
               : VERDICT_UNSURE;
}

/* Gated figures are corrected among themselves, so that no number of other rows hides one. Rises
 * and falls are corrected apart, so that real gains make no false alarm more likely. */
static void correct_gated(Arena *arena, Comparison *comparison, const Effect *effects,
                          bool for_rises)
{
    size_t count = comparison->changes.len;
    double *q_values = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const Change *change = &comparison->changes.items[i];
        const Effect *effect = &effects[i];
        /* A steady headline could raise no alarm, so it need not make the others' tests harder. */
        double least = least_change(change, comparison->threshold);
        bool is_steady =
            effect->greatest_log_ratio < log1p(least / (change->before + effect->offset));
        q_values[i] = !change->is_gated || !effect->is_tested || is_steady ? NAN
                      : (effect->log_ratio > 0) == for_rises               ? effect->p_value / 2
                                                             : 1 - effect->p_value / 2;
    }
    statistics_correct(arena, q_values, count);
    /* No lower than the two-sided p-value, so that a verdict's interval never holds zero. */
    for (size_t i = 0; i < count; i++)
        if (comparison->changes.items[i].is_gated && effects[i].is_tested &&
            (effects[i].log_ratio > 0) == for_rises)
            comparison->changes.items[i].q_value = fmax(q_values[i], effects[i].p_value);
}

static void correct(Arena *arena, Comparison *comparison, const Effect *effects)
{
    size_t count = comparison->changes.len;
    double *q_values = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        q_values[i] = effects[i].is_tested ? effects[i].p_value : NAN;
    statistics_correct(arena, q_values, count);
    for (size_t i = 0; i < count; i++)
        comparison->changes.items[i].q_value = q_values[i];
    correct_gated(arena, comparison, effects, true);
    correct_gated(arena, comparison, effects, false);
}

static void give_verdicts(Comparison *comparison, const Effect *effects)
{
    for (size_t i = 0; i < comparison->changes.len; i++) {
        Change *change = &comparison->changes.items[i];
        const Effect *effect = &effects[i];
        double base = change->before + effect->offset, reached = change->after + effect->offset;
        change->low =
            effect->is_tested ? fmax(reached * exp(-effect->margin) - base, -change->before) : NAN;
        change->high = effect->is_tested ? reached * exp(effect->margin) - base : NAN;
        change->verdict = verdict_of(comparison, change, effect);
    }
}

static int compare_changes(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    if (a->figure->kind != b->figure->kind)
        return COMPARE(a->figure->kind, b->figure->kind);
    int order = bytes_compare(a->figure->measure, b->figure->measure);
    if (order || a->figure->unit != b->figure->unit)
        return order ? order : COMPARE(b->figure->unit, a->figure->unit);
    order = COMPARE(fabs(change_difference(b)), fabs(change_difference(a)));
    order = order ? order : COMPARE(b->before, a->before);
    return order ? order : bytes_compare(a->figure->name, b->figure->name);
}

static void note_missing_values(Arena *arena, Comparison *comparison)
{
    size_t runs = comparison->before.len + comparison->after.len;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Figure *figure = comparison->changes.items[i].figure;
        if (!comparison->changes.items[i].is_gated || figures_absent_is_zero(figure->kind))
            continue;
        size_t having =
            runs_having(comparison->before, figure) + runs_having(comparison->after, figure);
        if (having < runs)
            VEC_PUSH(arena, &comparison->notes,
                     arena_printf(arena, "Only %zu of the %zu runs have \"%s\".", having, runs,
                                  figures_label(arena, figure)));
    }
}

/* An app that stops drawing has no late frames, and uses little CPU time. */
static void note_frame_counts(Arena *arena, Comparison *comparison)
{
    double before = runs_means(comparison->before, PER_RUN).frame_count,
           after = runs_means(comparison->after, PER_RUN).frame_count;
    if (after > 0 && before - after >= FEWEST_SAMPLES && after < before / 2)
        VEC_PUSH(arena, &comparison->notes,
                 arena_printf(arena,
                              "A run drew %.0f frames before and only %.0f after. Check that both "
                              "did the same things.",
                              before, after));
}

static void add_notes(Arena *arena, Comparison *comparison)
{
    StringList *notes = &comparison->notes;
    if (comparison->before.len == 1 && comparison->after.len == 1)
        VEC_PUSH(
            arena, notes,
            arena_printf(
                arena,
                "With one run a side, how much runs vary cannot be known. These verdicts "
                "assume %.0f%%, so only large changes show; give three runs a side to measure it.",
                COMPARISON_ASSUMED_NOISE * 100));
    for (FigureKind kind = 0; kind < FIGURE_KIND_COUNT; kind++) {
        const char *mismatch = runs_mismatch(arena, comparison, kind);
        if (mismatch)
            VEC_PUSH(arena, notes, mismatch);
    }
    if (runs_differ_in_length(comparison))
        VEC_PUSH(arena, notes,
                 arena_printf(
                     arena,
                     "The recordings last %s and %s. Unless they hold the same work, use "
                     "--per second or --per frame.",
                     units_format(UNIT_NS, runs_means(comparison->before, PER_RUN).duration).text,
                     units_format(UNIT_NS, runs_means(comparison->after, PER_RUN).duration).text));
    note_frame_counts(arena, comparison);
    note_missing_values(arena, comparison);
}

static void clear_results(Arena *arena, Comparison *comparison)
{
    comparison->changes.len = comparison->moves.len = 0;
    comparison->problems.len = comparison->notes.len = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        comparison->verdict_counts[verdict] = comparison->gated_counts[verdict] = 0;
    for (size_t i = 0; i < comparison->run_notes.len; i++)
        VEC_PUSH(arena, &comparison->notes, comparison->run_notes.items[i]);
}

/* Lists every figure in `all`, and judges those that both sides have. */
static bool judge_figures(Arena *arena, Arena *scratch, Comparison *comparison, Figures *all,
                          Error *err)
{
    add_figures_of(all, comparison->before);
    add_figures_of(all, comparison->after);
    VEC(Effect) effects = {0};
    for (size_t i = 0; i < all->list.len; i++) {
        const Figure *figure = &all->list.items[i]; /* It holds sums over every run. */
        Effect effect = {.before = values_of(scratch, comparison->before, figure),
                         .after = values_of(scratch, comparison->after, figure),
                         .group = figures_family_of(figure),
                         .stands_alone = headline_is(figure),
                         .sample_weight = figure->samples > 0 ? figure->value / figure->samples : 0,
                         .own_variance = figure->variance};
        if (effect.before.len == 0 || effect.after.len == 0)
            continue;
        Change change = {.figure = figure,
                         .before = statistics_mean(effect.before.items, effect.before.len),
                         .after = statistics_mean(effect.after.items, effect.after.len)};
        if (!gate_choose(comparison, &change, err))
            return false;
        VEC_PUSH(scratch, &effects, effect);
        VEC_PUSH(arena, &comparison->changes, change);
    }
    if (effects.len == 0) {
        error_set(err, ERROR_UNSUPPORTED, "the two sides have nothing in common to compare");
        return error_hint(err,
                          "Both must be recordings of one kind, and profiles of the same event.");
    }

    choose_tests(scratch, comparison, effects.items);
    effects_estimate(scratch, effects.items, effects.len, COMPARISON_ASSUMED_NOISE);
    correct(scratch, comparison, effects.items);
    give_verdicts(comparison, effects.items);
    return true;
}

bool comparison_run(Arena *arena, Comparison *comparison, Error *err)
{
    clear_results(arena, comparison);
    Figures *all = figures_new(arena);
    Arena *scratch = arena_new(arena);
    bool ok = judge_figures(arena, scratch, comparison, all, err);
    arena_free(scratch);
    if (!ok)
        return false;

    VEC_SORT(&comparison->changes, compare_changes);
    moved_work_find(arena, comparison);
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        comparison->verdict_counts[change->verdict]++;
        comparison->gated_counts[change->verdict] += change->is_gated;
    }
    gate_conclude(arena, comparison, all);
    add_notes(arena, comparison);
    return true;
}
