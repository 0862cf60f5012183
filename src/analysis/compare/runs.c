/* What the runs of a comparison were like, apart from their figures. */
#include <math.h>

#include "analysis/compare/comparison_parts.h"
#include "analysis/compare/directions.h"

#define BROKEN_SHARES_DIFFER_FROM 0.05
#define DURATIONS_DIFFER_FROM 1.2

RunMeans runs_means(Runs runs, FigureBasis basis)
{
    RunMeans means = {0};
    double count = (double)runs.len, profiled = 0;
    for (size_t i = 0; i < runs.len; i++) {
        const Figures *run = runs.items[i];
        means.duration += (double)run->duration / count;
        means.frame_count += (double)run->frame_count / count;
        means.broken_share += run->broken_share;
        profiled += run->has_kind[FIGURE_FUNCTION_SELF];
        means.lost_share += run->lost_share / count;
        means.divisor += figures_divisor(run, basis) / count;
    }
    means.broken_share /= fmax(profiled, 1);
    return means;
}

size_t runs_having(Runs runs, const Figure *like)
{
    size_t count = 0;
    for (size_t i = 0; i < runs.len; i++)
        count += figures_find(runs.items[i], like) != NULL;
    return count;
}

double runs_open_time(const Comparison *comparison, Runs runs, const Figure *slice)
{
    double sum = 0;
    for (size_t i = 0; i < runs.len; i++)
        sum += figures_open_time(runs.items[i], slice) /
               figures_divisor(runs.items[i], comparison->basis);
    return sum / (double)runs.len;
}

double runs_finished_slices(Runs runs, const Figure *slice)
{
    Figure like = {.kind = FIGURE_SLICE_TOTAL, .name = slice->name};
    double sum = 0;
    for (size_t i = 0; i < runs.len; i++) {
        const Figure *own = figures_find(runs.items[i], &like);
        sum += own ? own->finished : 0;
    }
    return sum / (double)runs.len;
}

static Bytes benchmark_of(const Figure *figure)
{
    return bytes_take(figure->name, figure->name.len - directions_metric_of(figure->name).len);
}

size_t runs_expecting(Runs runs, const Figure *figure)
{
    size_t count = 0;
    for (size_t i = 0; i < runs.len; i++) {
        const Figures *run = runs.items[i];
        bool expects = figure->kind != FIGURE_BENCHMARK || figures_find(run, figure);
        for (size_t k = 0; k < run->list.len && !expects; k++)
            expects = bytes_equal(benchmark_of(&run->list.items[k]), benchmark_of(figure));
        count += expects;
    }
    return count;
}

static bool all_ended_with_work(Runs runs)
{
    for (size_t i = 0; i < runs.len; i++)
        if (runs.items[i]->ending != ENDED_WITH_WORK)
            return false;
    return true;
}

bool runs_differ_in_length(const Comparison *comparison)
{
    /* A slower command runs for longer, and a rate would hide just that. */
    if (all_ended_with_work(comparison->before) && all_ended_with_work(comparison->after))
        return false;
    double before = runs_means(comparison->before, PER_RUN).duration,
           after = runs_means(comparison->after, PER_RUN).duration;
    return comparison->basis == PER_RUN && !comparison->holds_same_work &&
           fmax(before, after) > fmin(before, after) * DURATIONS_DIFFER_FROM;
}

static const char *frame_method_of(const Figures *run)
{
    return run->frame_method;
}

static const char *device_of(const Figures *run)
{
    return run->device;
}

static const char *package_of(const Figures *run)
{
    return run->package;
}

static bool is_same_app(Bytes one, Bytes other)
{
    Bytes shorter = one.len < other.len ? one : other, longer = one.len < other.len ? other : one;
    return bytes_equal(shorter, bytes_take(longer, shorter.len)) &&
           (shorter.len == longer.len || longer.ptr[shorter.len] == '.');
}

/* Runs without a text are left out. */
static Disagreement disagree(const Comparison *comparison, const char *(*text_of)(const Figures *),
                             bool (*is_same)(Bytes, Bytes))
{
    const Runs *before = &comparison->before, *after = &comparison->after;
    Disagreement found = {0};
    for (size_t i = 0; i < before->len + after->len && !found.other; i++) {
        const char *own =
            text_of(i < before->len ? before->items[i] : after->items[i - before->len]);
        if (!found.first)
            found.first = own;
        else if (own && !is_same(bytes_of(found.first), bytes_of(own)))
            found.other = own;
    }
    return found;
}

Disagreement runs_other_device(const Comparison *comparison)
{
    return disagree(comparison, device_of, bytes_equal);
}

Disagreement runs_other_package(const Comparison *comparison)
{
    return disagree(comparison, package_of, is_same_app);
}

const char *runs_mismatch(Arena *arena, const Comparison *comparison, FigureKind kind)
{
    if (kind == FIGURE_FRAMES && disagree(comparison, frame_method_of, bytes_equal).other)
        return "The runs' frames were found by different methods, so they are not judged. Record "
               "both sides with one config.";
    double before = runs_means(comparison->before, PER_RUN).broken_share,
           after = runs_means(comparison->after, PER_RUN).broken_share;
    if (kind == FIGURE_FUNCTION_TOTAL && fabs(before - after) >= BROKEN_SHARES_DIFFER_FROM)
        return arena_printf(
            arena,
            "%.0f%% of stacks are broken before and %.0f%% after, so only self time is judged.",
            before * 100, after * 100);
    return NULL;
}

double comparison_baseline_scale(const Comparison *comparison)
{
    return (double)comparison->after.len / (double)comparison->before.len *
           runs_means(comparison->after, comparison->basis).divisor /
           runs_means(comparison->before, comparison->basis).divisor;
}
