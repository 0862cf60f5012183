/* Which figures decide a comparison, and everything that must keep it from passing by accident. */
#include <math.h>

#include "analysis/compare/comparison_parts.h"
#include "analysis/compare/headlines.h"
#include "base/suggest.h"

#define LOSSES_DIFFER_FROM 0.05
#define GROSS_RISE 2.0

static bool matches(const Figure *figure, const char *pattern)
{
    /* A C++ function may be named without its parameters, and a profile's total by its event. */
    const char *kind = figures_kind_name(figure->kind);
    Bytes bare = bytes_take(figure->name, bytes_find_byte(figure->name, '('));
    return figures_name_matches(kind, figure->name, pattern) ||
           figures_name_matches(kind, bare, pattern) ||
           (figure->kind == FIGURE_CPU && figures_name_matches(kind, figure->measure, pattern));
}

static bool is_ignored(const Comparison *comparison, const Figure *figure)
{
    for (size_t i = 0; i < comparison->ignored.len; i++)
        if (matches(figure, comparison->ignored.items[i]))
            return true;
    return false;
}

static bool is_gated(const Comparison *comparison, const Figure *figure)
{
    bool is_wanted = headline_is(figure);
    for (size_t i = 0; i < comparison->watched.len; i++)
        is_wanted |= matches(figure, comparison->watched.items[i].pattern);
    return is_wanted && !is_ignored(comparison, figure);
}

bool gate_choose(const Comparison *comparison, Change *change, Error *err)
{
    const Figure *figure = change->figure;
    change->is_gated = is_gated(comparison, figure);
    if (!change->is_gated)
        return true;
    change->floor = headline_floor(figure) /
                    (figure->is_sum ? runs_means(comparison->after, comparison->basis).divisor : 1);
    for (size_t i = 0; i < comparison->watched.len; i++) {
        const Watch *watch = &comparison->watched.items[i];
        if (!watch->has_floor || !matches(figure, watch->pattern))
            continue;
        Unit unit =
            figure->unit == UNIT_NS || figure->unit == UNIT_BYTES ? figure->unit : UNIT_NONE;
        if (watch->floor_unit != unit && watch->floor != 0)
            return error_set(err, ERROR_USAGE, "the floor for %s must be in the unit of %.*s (%s)",
                             watch->pattern, BYTES_ARG(figure->name),
                             units_format(figure->unit, change->before).text);
        change->floor = watch->floor;
    }
    return true;
}

PRINTF_LIKE(3)
static void add_problem(Arena *arena, Comparison *comparison, const char *format, ...)
{
    Out *text = out_to_memory(arena);
    va_list args;
    va_start(args, format);
    out_vprintf(text, format, args);
    va_end(args);
    VEC_PUSH(arena, &comparison->problems, out_cstring(text));
}

/* A function that was renamed or inlined would otherwise pass, as one that got faster. */
static void check_watch(Arena *arena, Comparison *comparison, const FigureMatrix *all,
                        const char *pattern)
{
    bool is_anywhere = false;
    for (size_t i = 0; i < all->row_count; i++) {
        if (!matches(figure_matrix_first(all, i), pattern))
            continue;
        if (runs_having(comparison->after, figure_matrix_first(all, i)))
            return;
        is_anywhere = true;
    }
    if (is_anywhere) {
        add_problem(arena, comparison,
                    "\"%s\" is watched, and no run after the change has it. Was it renamed?",
                    pattern);
        return;
    }
    Suggestion near = {.typed = bytes_of(pattern)};
    for (size_t i = 0; i < all->row_count; i++)
        suggest_consider(&near, (const char *)figure_matrix_first(all, i)->name.ptr);
    add_problem(arena, comparison, "\"%s\" is watched, and matches no figure.%s", pattern,
                near.best ? arena_printf(arena, " Did you mean \"%s\"?", near.best) : "");
}

static bool is_measured(Runs runs, const Figure *like)
{
    for (size_t i = 0; i < runs.len; i++)
        if (!isnan(figures_value(runs.items[i], like)))
            return true;
    return false;
}

/* A launch that never ended, or a data source that was left out, leaves no row to be worse. */
static void check_side(Arena *arena, Comparison *comparison, const FigureMatrix *all, Runs runs,
                       const char *side)
{
    Out *names = out_to_memory(arena);
    IntMap families = {0};
    for (size_t i = 0; i < all->row_count; i++) {
        const Figure *figure = figure_matrix_first(all, i);
        if (!is_gated(comparison, figure) || is_measured(runs, figure))
            continue;
        /* One of a thousand watched functions says enough. */
        if (figures_absent_is_zero(figure->kind) &&
            (*intmap_slot(arena, &families, figures_family_of(figure), NULL))++)
            continue;
        out_printf(names, "%s\"%s\"", names->len ? ", " : "", figures_label(arena, figure));
    }
    if (names->len)
        add_problem(arena, comparison,
                    "No run %s the change has %s. Record both sides alike, or use --ignore.", side,
                    out_cstring(names));
}

/* The slowest launches are those that outlast a trace, so the mean of the rest is too good. */
static void check_dropouts(Arena *arena, Comparison *comparison)
{
    Runs before = comparison->before, after = comparison->after;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Figure *figure = comparison->changes.items[i].figure;
        if (!comparison->changes.items[i].is_gated ||
            (figure->kind != FIGURE_FRAMES && !headline_names_launch_time(figure->name)))
            continue;
        size_t having = runs_having(after, figure), had = runs_having(before, figure);
        size_t expected = runs_expecting(after, figure);
        if (having > 0 && having * runs_expecting(before, figure) < had * expected) {
            add_problem(arena, comparison,
                        "Only %zu of the %zu runs after the change have \"%s\". Find out why the "
                        "others lack it, and record them again.",
                        having, expected, figures_label(arena, figure));
            return;
        }
    }
}

static size_t count_endings(Runs runs, RunEnding ending)
{
    size_t count = 0;
    for (size_t i = 0; i < runs.len; i++)
        count += runs.items[i]->ending == ending;
    return count;
}

/* Only finished slices are added up, so one that hangs makes its total fall. */
static void check_open_slices(Arena *arena, Comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        const Figure *figure = change->figure;
        if (!change->is_gated || change->verdict == VERDICT_WORSE ||
            (figure->kind != FIGURE_SLICE_TOTAL && figure->kind != FIGURE_SLICE_SELF))
            continue;
        double open_before = runs_open_time(comparison, comparison->before, figure),
               open_after = runs_open_time(comparison, comparison->after, figure);
        double before = change->before + open_before, after = change->after + open_after;
        bool is_long = before > 0 && after > before * GROSS_RISE && after - before >= change->floor;
        /* A program's own trace ends where it hung, and so does not tell for how long. */
        bool may_be_long =
            change->verdict == VERDICT_BETTER && open_before == 0 &&
            count_endings(comparison->after, ENDED_BY_CLOCK) == 0 &&
            runs_finished_slices(comparison->after, figure) <
                runs_finished_slices(comparison->before, figure) * (1 - comparison->threshold);
        if (open_after > 0 && (is_long || may_be_long)) {
            add_problem(arena, comparison,
                        "After the change, \"%s\" leaves out a slice that never ended. Find "
                        "out why, and record it again.",
                        figures_label(arena, figure));
            return;
        }
    }
}

static void check_meanings(Arena *arena, Comparison *comparison)
{
    bool is_checked[FIGURE_KIND_COUNT] = {false};
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (!change->is_gated || is_checked[change->figure->kind])
            continue;
        is_checked[change->figure->kind] = true;
        const char *mismatch = runs_mismatch(arena, comparison, change->figure->kind);
        if (mismatch)
            add_problem(arena, comparison, "%s", mismatch);
    }
}

static bool is_stopped_by_the_clock(Runs runs)
{
    for (size_t i = 0; i < runs.len; i++)
        if (runs.items[i]->ending != ENDED_BY_CLOCK || runs.items[i]->has_kind[FIGURE_STARTUP])
            return false;
    return true;
}

static bool cuts_off_children(Runs runs)
{
    for (size_t i = 0; i < runs.len; i++)
        if (runs.items[i]->cuts_off_children)
            return true;
    return false;
}

/* A benchmark that hung, or whose job was cancelled, did less work and would look fast. */
static void check_endings(Arena *arena, Comparison *comparison)
{
    if (comparison->basis == PER_RUN &&
        count_endings(comparison->before, ENDED_WITH_WORK) == comparison->before.len &&
        count_endings(comparison->after, ENDED_BY_CLOCK) > 0)
        add_problem(arena, comparison,
                    "The command ran to its end before the change, but was stopped after it. Find "
                    "out why it did not end, and record it again.");
    if (cuts_off_children(comparison->after) && !cuts_off_children(comparison->before))
        add_problem(
            arena, comparison,
            "Only after the change did the command leave processes running, and the rest "
            "of their work is missing. Make it wait for them, or record it with --wait-children.");
}

/* A sum also falls when less of the run was recorded. */
static void check_sums(Arena *arena, Comparison *comparison)
{
    RunMeans before = runs_means(comparison->before, comparison->basis),
             after = runs_means(comparison->after, comparison->basis);
    bool lost_more = after.lost_share - before.lost_share >= LOSSES_DIFFER_FROM;
    bool is_shorter = runs_differ_in_length(comparison) && after.duration < before.duration &&
                      is_stopped_by_the_clock(comparison->after);
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (!change->is_gated || !change->figure->is_sum || change->verdict == VERDICT_WORSE)
            continue;
        if (lost_more) {
            add_problem(arena, comparison,
                        "The recorder lost up to %.0f%% of the data after the change, so \"%s\" is "
                        "too low. Record again with a larger buffer.",
                        after.lost_share * 100, figures_label(arena, change->figure));
            return;
        }
        if (!is_shorter || isnan(change->high))
            continue;
        /* The least that it would have been in a recording of the earlier length. */
        double least = (change->before + change->low) * before.duration / after.duration;
        if (least - change->before > fmax(change->floor, change->before * comparison->threshold)) {
            add_problem(arena, comparison,
                        "\"%s\" rose for each second, but the recording after the change is "
                        "shorter. Give --per second, or --per run if both hold the same work.",
                        figures_label(arena, change->figure));
            return;
        }
    }
}

/* The lowest or highest of the runs that have the figure, or NaN. */
static double extreme_of(Runs runs, const Figure *like, double (*pick)(double, double))
{
    double extreme = NAN;
    for (size_t i = 0; i < runs.len; i++)
        extreme = pick(extreme, figures_value(runs.items[i], like));
    return extreme;
}

/* Two noisy runs a side can prove nothing, not even a rise that one run a side would have shown. */
static void check_gross_rises(Arena *arena, Comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (!change->is_gated || change->verdict != VERDICT_UNSURE || isnan(change->q_value) ||
            comparison->before.len + comparison->after.len == 2)
            continue;
        bool falls = directions_of_figure(change->figure) == DIRECTION_HIGHER;
        double low =
                   extreme_of(falls ? comparison->after : comparison->before, change->figure, fmax),
               high =
                   extreme_of(falls ? comparison->before : comparison->after, change->figure, fmin);
        if (high > low * GROSS_RISE && high - low >= change->floor)
            add_problem(arena, comparison,
                        "Every later run has %s the \"%s\" of any earlier one, but the runs "
                        "vary too much to prove a change. Record more runs.",
                        falls ? "under half" : "over twice", figures_label(arena, change->figure));
    }
}

static void check_directions(Arena *arena, Comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (change->is_gated && change->verdict == VERDICT_CHANGED)
            add_problem(arena, comparison,
                        "\"%s\" changed, and its name does not say which way is better. If that is "
                        "fine, use --ignore.",
                        figures_label(arena, change->figure));
    }
}

/* A faster phone would hide a slower build, and so would a smaller app. */
static void check_subjects(Arena *arena, Comparison *comparison)
{
    Disagreement devices = runs_other_device(comparison), apps = runs_other_package(comparison);
    if (devices.other)
        add_problem(arena, comparison,
                    "One run is from a %s and another from a %s. Record every run on one model.",
                    devices.first, devices.other);
    if (apps.other && !comparison->is_system)
        add_problem(arena, comparison,
                    "One run is of %s and another of %s. If they are builds of one app, add "
                    "--system.",
                    apps.first, apps.other);
}

static void check_something_is_tested(Arena *arena, Comparison *comparison)
{
    bool has_gated = false;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        /* A clean heap has few samples by nature. A sum with few was hardly recorded. */
        bool is_clean =
            !change->figure->is_sum && fmax(change->before, change->after) < change->floor;
        if (change->is_gated && (is_clean || !isnan(change->q_value)))
            return;
        has_gated |= change->is_gated;
    }
    if (comparison->problems.len == 0)
        add_problem(arena, comparison, "%s",
                    has_gated ? "There are too few samples to judge. Record for longer."
                              : "There is no headline figure to judge, such as start-up, frames, "
                                "CPU time or memory. Name the figures that matter with --watch.");
}

void gate_conclude(Arena *arena, Comparison *comparison, const FigureMatrix *all)
{
    for (size_t i = 0; i < comparison->watched.len; i++)
        check_watch(arena, comparison, all, comparison->watched.items[i].pattern);
    check_side(arena, comparison, all, comparison->after, "after");
    check_side(arena, comparison, all, comparison->before, "before");
    check_dropouts(arena, comparison);
    check_open_slices(arena, comparison);
    check_meanings(arena, comparison);
    check_endings(arena, comparison);
    check_sums(arena, comparison);
    check_gross_rises(arena, comparison);
    check_directions(arena, comparison);
    check_subjects(arena, comparison);
    check_something_is_tested(arena, comparison);

    const size_t *counts = comparison->gated_counts;
    comparison->verdict = counts[VERDICT_WORSE]      ? VERDICT_WORSE
                          : comparison->problems.len ? VERDICT_INCOMPLETE
                          : counts[VERDICT_BETTER]   ? VERDICT_BETTER
                          : counts[VERDICT_UNSURE]   ? VERDICT_UNSURE
                                                     : VERDICT_UNCHANGED;
}
