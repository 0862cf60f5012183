#include "analysis/compare/comparison.h"

#include <math.h>

#include "analysis/compare/comparison_parts.h"
#include "analysis/compare/effects.h"
#include "analysis/compare/headlines.h"
#include "analysis/math/statistics.h"

#define NEGLIGIBLE_SHARE 0.005 /* Of the largest figure of its kind. */

enum { FEWEST_SAMPLES = 10, INDEPENDENT_AT_ONCE = 4096 };

/* What is kept of a change's Effect until its verdict. */
typedef struct {
    double p_value;
    uint32_t row; /* Of the matrix. */
    bool is_tested, rises;
    bool is_steady;  /* Its runs spread so little that it could raise no alarm. */
    bool is_bounded; /* Twice the threshold, or twice the floor, is ruled out. */
} Test;

typedef VEC(uint32_t) Positions; /* Of changes. */

typedef struct {
    Arena *scratch;
    Comparison *comparison;
    const FigureMatrix *matrix;
    VEC(Test) tests; /* One for each change. */
} Judge;

/* The least difference that counts. */
static double least_change(const Change *change, double threshold)
{
    return fmax(threshold * change->before, change->floor);
}

/* `room` holds a value for each run. */
static Effect effect_of(const Judge *judge, size_t row, double *room)
{
    const FigureMatrix *matrix = judge->matrix;
    size_t split = judge->comparison->before.len;
    Figure sum = figure_matrix_sum(matrix, row);
    return (Effect){.before = {room, figure_matrix_values(matrix, row, 0, split, room)},
                    .after = {room + split, figure_matrix_values(matrix, row, split,
                                                                 matrix->runs.len, room + split)},
                    .stands_alone = headline_is(&sum),
                    .sample_weight = sum.samples > 0 ? sum.value / sum.samples : 0,
                    .own_variance = sum.variance};
}

static void take_effect(const Comparison *comparison, Change *change, Test *test,
                        const Effect *effect)
{
    double base = change->before + effect->offset, reached = change->after + effect->offset;
    change->low = fmax(reached * exp(-effect->margin) - base, -change->before);
    change->high = reached * exp(effect->margin) - base;
    double bound = log1p(
        2 * fmax(fmax(comparison->threshold, COMPARISON_DEFAULT_THRESHOLD), change->floor / base));
    test->is_tested = true;
    test->p_value = effect->p_value;
    test->rises = effect->log_ratio > 0;
    test->is_steady =
        effect->greatest_log_ratio < log1p(least_change(change, comparison->threshold) / base);
    test->is_bounded = fabs(effect->log_ratio) + effect->measured_margin <= bound;
}

static void test_together(Judge *judge, const uint32_t *positions, size_t count)
{
    Arena *scratch = arena_new(judge->scratch);
    size_t runs = judge->matrix->runs.len;
    Effect *effects = ARENA_ARRAY(scratch, Effect, count);
    double *values = ARENA_ARRAY(scratch, double, count *runs);
    for (size_t i = 0; i < count; i++)
        effects[i] = effect_of(judge, judge->tests.items[positions[i]].row, values + i * runs);
    effects_estimate(scratch, effects, count, COMPARISON_ASSUMED_NOISE);
    for (size_t i = 0; i < count; i++)
        take_effect(judge->comparison, &judge->comparison->changes.items[positions[i]],
                    &judge->tests.items[positions[i]], &effects[i]);
    arena_free(scratch);
}

/* Every test makes the others harder to pass, so rows too small to matter are not tested. */
static void test_family(Judge *judge, Positions family)
{
    const Change *changes = judge->comparison->changes.items;
    FigureKind kind = changes[family.items[0]].figure->kind;
    if (runs_mismatch(judge->scratch, judge->comparison, kind))
        return;
    double largest = 0;
    for (size_t i = 0; i < family.len; i++)
        largest = fmax(largest, changes[family.items[i]].before + changes[family.items[i]].after);

    size_t count = 0;
    for (size_t i = 0; i < family.len; i++) {
        uint32_t at = family.items[i];
        bool is_slight = !changes[at].is_gated && figures_absent_is_zero(kind) &&
                         changes[at].before + changes[at].after < largest * NEGLIGIBLE_SHARE;
        double samples = figure_matrix_sum(judge->matrix, judge->tests.items[at].row).samples;
        if (!is_slight && !(samples > 0 && samples < FEWEST_SAMPLES))
            family.items[count++] = at;
    }
    /* With one run a side no figure borrows from another, so they need not all be held at once. */
    size_t at_once = judge->matrix->runs.len == 2 ? INDEPENDENT_AT_ONCE : count;
    for (size_t done = 0; done < count; done += at_once)
        test_together(judge, family.items + done, MIN_OF(count - done, at_once));
}

static void test_changes(Judge *judge)
{
    Arena *scratch = arena_new(judge->scratch);
    VEC(Positions) families = {0};
    IntMap numbers = {0};
    for (size_t i = 0; i < judge->comparison->changes.len; i++) {
        uint64_t family = figures_family_of(judge->comparison->changes.items[i].figure);
        size_t number = intmap_get(&numbers, family, families.len);
        if (number >= families.len) {
            intmap_put(scratch, &numbers, family, number);
            VEC_PUSH(scratch, &families, (Positions){0});
        }
        VEC_PUSH(scratch, &families.items[number], (uint32_t)i);
    }
    for (size_t i = 0; i < families.len; i++)
        test_family(judge, families.items[i]);
    arena_free(scratch);
}

static Verdict verdict_of(const Comparison *comparison, const Change *change, const Test *test)
{
    double difference = change_difference(change);
    if (!test->is_tested)
        return difference == 0 || fmax(change->before, change->after) < change->floor
                   ? VERDICT_UNCHANGED
                   : VERDICT_UNSURE;
    double rate = comparison->false_alarm_rate > 0 ? comparison->false_alarm_rate
                                                   : COMPARISON_DEFAULT_FALSE_ALARMS;
    bool is_large =
        fabs(difference) >= least_change(change, comparison->threshold) && difference != 0;
    if (is_large && change->q_value <= rate && (difference > 0) == test->rises)
        return directions_of_figure(change->figure) == DIRECTION_UNKNOWN ? VERDICT_CHANGED
               : change_harm(change) > 0                                 ? VERDICT_WORSE
                                                                         : VERDICT_BETTER;
    return !is_large && test->is_bounded ? VERDICT_UNCHANGED : VERDICT_UNSURE;
}

/* Gated figures are corrected among themselves, so that no number of other rows hides one. Rises
 * and falls are corrected apart, so that real gains make no false alarm more likely. */
static void correct_gated(const Judge *judge, double *q_values, bool for_rises)
{
    Change *changes = judge->comparison->changes.items;
    const Test *tests = judge->tests.items;
    size_t count = judge->tests.len;
    /* A steady headline need not make the others' tests harder. */
    for (size_t i = 0; i < count; i++)
        q_values[i] = !changes[i].is_gated || !tests[i].is_tested || tests[i].is_steady ? NAN
                      : tests[i].rises == for_rises ? tests[i].p_value / 2
                                                    : 1 - tests[i].p_value / 2;
    statistics_correct(judge->scratch, q_values, count);
    /* No lower than the two-sided p-value, so that a verdict's interval never holds zero. */
    for (size_t i = 0; i < count; i++)
        if (changes[i].is_gated && tests[i].is_tested && tests[i].rises == for_rises)
            changes[i].q_value = fmax(q_values[i], tests[i].p_value);
}

static void correct(const Judge *judge)
{
    size_t count = judge->tests.len;
    double *q_values = ARENA_ARRAY(judge->scratch, double, count);
    for (size_t i = 0; i < count; i++)
        q_values[i] = judge->tests.items[i].is_tested ? judge->tests.items[i].p_value : NAN;
    statistics_correct(judge->scratch, q_values, count);
    for (size_t i = 0; i < count; i++)
        judge->comparison->changes.items[i].q_value = q_values[i];
    correct_gated(judge, q_values, true);
    correct_gated(judge, q_values, false);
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

/* Among the runs from `first` up to `end` that list the figure. */
static double share_on_main_thread(const FigureMatrix *matrix, size_t row, size_t first, size_t end)
{
    double sum = 0, having = 0;
    for (size_t run = first; run < end; run++) {
        const Figure *figure = figure_matrix_at(matrix, row, run);
        sum += figure ? figure->main_thread_share : 0;
        having += figure != NULL;
    }
    return having > 0 ? sum / having : NAN;
}

/* One for each figure that both sides measured. */
static bool list_changes(Arena *arena, Judge *judge, Error *err)
{
    const FigureMatrix *matrix = judge->matrix;
    Comparison *comparison = judge->comparison;
    size_t split = comparison->before.len, runs = matrix->runs.len;
    double *values = ARENA_ARRAY(judge->scratch, double, runs);
    VEC_RESERVE(arena, &comparison->changes, matrix->row_count);
    for (size_t row = 0; row < matrix->row_count; row++) {
        size_t before = figure_matrix_values(matrix, row, 0, split, values);
        size_t after = figure_matrix_values(matrix, row, split, runs, values + split);
        if (before == 0 || after == 0)
            continue;
        Change change = {.figure = figure_matrix_first(matrix, row),
                         .before = statistics_mean(values, before),
                         .after = statistics_mean(values + split, after),
                         .low = NAN,
                         .high = NAN,
                         .main_thread_shift =
                             (float)(share_on_main_thread(matrix, row, split, runs) -
                                     share_on_main_thread(matrix, row, 0, split))};
        if (!gate_choose(comparison, &change, err))
            return false;
        VEC_PUSH(judge->scratch, &judge->tests, (Test){.row = (uint32_t)row});
        VEC_PUSH(arena, &comparison->changes, change);
    }
    if (judge->tests.len > 0)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "the two sides have nothing in common to compare");
    return error_hint(err, "Both must be recordings of one kind, and profiles of the same event.");
}

static bool judge_figures(Arena *arena, Comparison *comparison, const FigureMatrix *matrix,
                          Error *err)
{
    Judge judge = {.scratch = arena_new(arena), .comparison = comparison, .matrix = matrix};
    bool ok = list_changes(arena, &judge, err);
    if (ok) {
        test_changes(&judge);
        correct(&judge);
        for (size_t i = 0; i < judge.tests.len; i++)
            comparison->changes.items[i].verdict =
                verdict_of(comparison, &comparison->changes.items[i], &judge.tests.items[i]);
    }
    arena_free(judge.scratch);
    return ok;
}

bool comparison_run(Arena *arena, Comparison *comparison, Error *err)
{
    clear_results(arena, comparison);
    Arena *scratch = arena_new(arena);
    FigureMatrix matrix = figure_matrix_new(scratch, comparison);
    if (!judge_figures(arena, comparison, &matrix, err)) {
        arena_free(scratch);
        return false;
    }

    changes_sort(scratch, comparison->changes.items, comparison->changes.len);
    moved_work_find(arena, comparison);
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        comparison->verdict_counts[change->verdict]++;
        comparison->gated_counts[change->verdict] += change->is_gated;
    }
    gate_conclude(arena, comparison, &matrix);
    arena_free(scratch);
    add_notes(arena, comparison);
    return true;
}
