#include "analysis/compare/comparison.h"

#include <math.h>

#include "analysis/compare/effects.h"
#include "analysis/math/statistics.h"

#define FALSE_DISCOVERY_RATE 0.05
#define NEGLIGIBLE_SHARE 0.005 /* Of the largest figure of its kind. */
#define BROKEN_SHARES_DIFFER_FROM 0.05
#define DURATIONS_DIFFER_FROM 1.2

enum { FEWEST_SAMPLES = 10 };

static double mean_over(Runs runs, double (*value_of)(const Figures *))
{
    double sum = 0;
    for (size_t i = 0; i < runs.len; i++)
        sum += value_of(runs.items[i]);
    return sum / (double)runs.len;
}

static double broken_share(const Figures *run)
{
    return run->broken_share;
}

static double duration(const Figures *run)
{
    return (double)run->duration;
}

static double frame_count(const Figures *run)
{
    return (double)run->frame_count;
}

double comparison_baseline_scale(const Comparison *comparison)
{
    double scale = (double)comparison->after.len / (double)comparison->before.len;
    if (comparison->basis == PER_RUN)
        return scale;
    double (*extent)(const Figures *) = comparison->basis == PER_SECOND ? duration : frame_count;
    return scale * mean_over(comparison->after, extent) / mean_over(comparison->before, extent);
}

/* A run that has other figures of this kind and measure would have had this one too. */
static uint64_t family_of(const Figure *figure)
{
    return hash_combine(figure->kind, hash_bytes(figure->measure));
}

typedef struct {
    Runs runs;
    IntMap *families; /* For each run. */
} Side;

static Side side_of(Arena *arena, Runs runs, Figures *all)
{
    Side side = {runs, ARENA_ARRAY(arena, IntMap, runs.len)};
    for (size_t r = 0; r < runs.len; r++) {
        for (size_t i = 0; i < runs.items[r]->list.len; i++) {
            const Figure *figure = &runs.items[r]->list.items[i];
            intmap_put(arena, &side.families[r], family_of(figure), 1);
            figures_add(all, *figure);
        }
    }
    return side;
}

static Numbers values_of(Arena *arena, const Side *side, const Figure *like)
{
    Numbers values = {0};
    for (size_t r = 0; r < side->runs.len; r++) {
        const Figure *figure = figures_find(side->runs.items[r], like);
        if (figure)
            VEC_PUSH(arena, &values, fmax(figure->value, 0));
        else if (figures_absent_is_zero(like->kind) &&
                 intmap_find(&side->families[r], family_of(like)))
            VEC_PUSH(arena, &values, 0);
    }
    return values;
}

static bool totals_are_comparable(const Comparison *comparison)
{
    return fabs(mean_over(comparison->before, broken_share) -
                mean_over(comparison->after, broken_share)) < BROKEN_SHARES_DIFFER_FROM;
}

/* A frame time from one method is not the same thing as one from another. */
static bool frames_are_comparable(const Comparison *comparison)
{
    const char *method = NULL;
    for (size_t i = 0; i < comparison->before.len + comparison->after.len; i++) {
        size_t count = comparison->before.len;
        const Figures *run =
            i < count ? comparison->before.items[i] : comparison->after.items[i - count];
        if (method && run->frame_method && strcmp(method, run->frame_method) != 0)
            return false;
        method = method ? method : run->frame_method;
    }
    return true;
}

/* Every test makes the others harder to pass, so rows too small to matter are not tested. */
static void choose_tests(Arena *arena, const Comparison *comparison, Effect *effects)
{
    IntMap largest = {0}; /* By family, as a position. */
    const Change *changes = comparison->changes.items;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *best = &changes[intmap_get(&largest, family_of(changes[i].figure), i)];
        if (changes[i].before + changes[i].after >= best->before + best->after)
            intmap_put(arena, &largest, family_of(changes[i].figure), i);
    }
    bool has_totals = totals_are_comparable(comparison);
    bool has_frames = frames_are_comparable(comparison);
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Figure *figure = changes[i].figure;
        const Change *best = &changes[intmap_get(&largest, family_of(figure), i)];
        bool is_slight =
            changes[i].before + changes[i].after < (best->before + best->after) * NEGLIGIBLE_SHARE;
        bool is_rare = figure->samples > 0 && figure->samples < FEWEST_SAMPLES;
        effects[i].is_tested = !(figures_absent_is_zero(figure->kind) && is_slight) && !is_rare &&
                               (has_totals || figure->kind != FIGURE_FUNCTION_TOTAL) &&
                               (has_frames || figure->kind != FIGURE_FRAMES);
    }
}

static Verdict verdict_of(const Change *change, const Effect *effect, double threshold)
{
    if (!effect->is_tested)
        return change->before == change->after ? VERDICT_UNCHANGED : VERDICT_UNSURE;
    double difference = change->after - change->before;
    bool is_large = fabs(difference) >= threshold * change->before && difference != 0;
    if (is_large && change->q_value <= FALSE_DISCOVERY_RATE &&
        (difference > 0) == (effect->log_ratio > 0))
        return difference > 0 ? VERDICT_WORSE : VERDICT_BETTER;
    /* It is called unchanged when twice the threshold is ruled out. */
    double limit = log1p(2 * fmax(threshold, COMPARISON_DEFAULT_THRESHOLD));
    return !is_large && fabs(effect->log_ratio) + effect->measured_margin <= limit
               ? VERDICT_UNCHANGED
               : VERDICT_UNSURE;
}

static void give_verdicts(Arena *arena, Comparison *comparison, const Effect *effects)
{
    size_t count = comparison->changes.len;
    double *q_values = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        q_values[i] = effects[i].is_tested ? effects[i].p_value : NAN;
    statistics_correct(arena, q_values, count);

    for (size_t i = 0; i < count; i++) {
        Change *change = &comparison->changes.items[i];
        const Effect *effect = &effects[i];
        double base = change->before + effect->offset, reached = change->after + effect->offset;
        change->low =
            effect->is_tested ? fmax(reached * exp(-effect->margin) - base, -change->before) : NAN;
        change->high = effect->is_tested ? reached * exp(effect->margin) - base : NAN;
        change->q_value = q_values[i];
        change->verdict = verdict_of(change, effect, comparison->threshold);
        comparison->verdict_counts[change->verdict]++;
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
    order = COMPARE(fabs(b->after - b->before), fabs(a->after - a->before));
    order = order ? order : COMPARE(b->before, a->before);
    return order ? order : bytes_compare(a->figure->name, b->figure->name);
}

/* Work that left the main thread's start-up, but is still done. */
static void note_moved_work(Arena *arena, Comparison *comparison)
{
    Out *names = out_to_memory(arena);
    double moved = 0;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (change->figure->kind != FIGURE_STARTUP_SLICE || change->verdict != VERDICT_BETTER ||
            change->after > 0)
            continue;
        const Figure *anywhere = figures_find(comparison->after.items[0],
                                              &(Figure){FIGURE_SLICE_SELF, change->figure->name});
        if (comparison->basis != PER_RUN || !anywhere || anywhere->value < change->before / 2)
            continue;
        out_printf(names, "%s%.*s", names->len ? ", " : "", BYTES_ARG(change->figure->name));
        moved += change->before;
    }
    if (names->len)
        VEC_PUSH(
            arena, &comparison->notes,
            arena_printf(arena,
                         "%s of work left the main thread's start-up and now runs elsewhere: %s.",
                         units_format(UNIT_NS, moved).text, out_cstring(names)));
}

static void add_notes(Arena *arena, Comparison *comparison)
{
    note_moved_work(arena, comparison);
    StringList *notes = &comparison->notes;
    if (comparison->before.len == 1 && comparison->after.len == 1)
        VEC_PUSH(
            arena, notes,
            arena_printf(
                arena,
                "With one run a side, how much runs vary cannot be known. These verdicts "
                "assume %.0f%%, so only large changes show; give three runs a side to measure it.",
                COMPARISON_ASSUMED_NOISE * 100));
    if (!totals_are_comparable(comparison))
        VEC_PUSH(
            arena, notes,
            arena_printf(
                arena,
                "%.0f%% of stacks are broken before and %.0f%% after, so only self time is judged.",
                mean_over(comparison->before, broken_share) * 100,
                mean_over(comparison->after, broken_share) * 100));
    if (!frames_are_comparable(comparison))
        VEC_PUSH(arena, notes,
                 "The runs' frames were found by different methods, so they are not judged. Record "
                 "both sides with one config.");
    double before = mean_over(comparison->before, duration),
           after = mean_over(comparison->after, duration);
    if (comparison->basis == PER_RUN &&
        fmax(before, after) > fmin(before, after) * DURATIONS_DIFFER_FROM)
        VEC_PUSH(arena, notes,
                 arena_printf(arena,
                              "The recordings last %s and %s. Unless they hold the same work, use "
                              "--per second or --per frame.",
                              units_format(UNIT_NS, before).text,
                              units_format(UNIT_NS, after).text));
}

bool comparison_run(Arena *arena, Comparison *comparison, Error *err)
{
    Figures *all = figures_new(arena);
    Arena *scratch = arena_new(arena);
    Side before = side_of(scratch, comparison->before, all),
         after = side_of(scratch, comparison->after, all);

    VEC(Effect) effects = {0};
    for (size_t i = 0; i < all->list.len; i++) {
        const Figure *figure = &all->list.items[i];
        Effect effect = {values_of(scratch, &before, figure), values_of(scratch, &after, figure),
                         .group = family_of(figure)};
        if (effect.before.len == 0 || effect.after.len == 0)
            continue;
        /* The figure holds sums over every run. */
        effect.sample_weight = figure->samples > 0 ? figure->value / figure->samples : 0;
        VEC_PUSH(scratch, &effects, effect);
        VEC_PUSH(arena, &comparison->changes,
                 (Change){figure, statistics_mean(effect.before.items, effect.before.len),
                          statistics_mean(effect.after.items, effect.after.len)});
    }
    if (effects.len == 0) {
        error_set(err, ERROR_UNSUPPORTED, "the two sides have nothing in common to compare");
        return error_hint(err,
                          "Both must be recordings of one kind, and profiles of the same event.");
    }

    choose_tests(scratch, comparison, effects.items);
    effects_estimate(scratch, effects.items, effects.len, COMPARISON_ASSUMED_NOISE);
    give_verdicts(scratch, comparison, effects.items);
    arena_free(scratch);
    VEC_SORT(&comparison->changes, compare_changes);
    add_notes(arena, comparison);
    return true;
}
