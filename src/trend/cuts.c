#include "trend/cuts.h"

#include <math.h>

#include "analysis/math/quantile.h"
#include "base/intmap.h"
#include "trend/measure.h"

static double *new_unknowns(Arena *arena, size_t count)
{
    double *bounds = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        bounds[i] = INFINITY;
    return bounds;
}

static size_t find_cut(Arena *arena, History *history, IntMap *positions, FigureName like)
{
    like.name = "";
    uint64_t position = intmap_get(positions, run_hash_figure(&like), history->cuts.len);
    if (position == history->cuts.len) {
        intmap_put(arena, positions, run_hash_figure(&like), position);
        VEC_PUSH(arena, &history->cuts,
                 (Cut){.like = like, .bounds = new_unknowns(arena, history->runs.len)});
    }
    return position;
}

/* A clean heap has no stacks at all, and only its total tells it from one that was not recorded. */
static void bound_by_heap(Arena *arena, History *history, IntMap *positions, const Track *heap)
{
    FigureName like = heap->figure;
    like.kind = figures_kind_name(FIGURE_HEAP_STACK);
    size_t position = find_cut(arena, history, positions, like);
    double *bounds = history->cuts.items[position].bounds;
    for (size_t i = 0; i < heap->readings.len; i++) {
        Reading reading = heap->readings.items[i];
        bounds[reading.run] = isinf(bounds[reading.run]) ? reading.value : bounds[reading.run];
    }
}

/* A list that is shorter than it may be is whole. Otherwise the cut lies at its last place, and any
 * smaller figures were kept because they are watched. */
static void bound_by_lists(Arena *arena, const History *history, double *bounds)
{
    Arena *scratch = arena_new(arena);
    Numbers *lists = ARENA_ARRAY(scratch, Numbers, history->runs.len);
    for (size_t t = 0; t < history->tracks.len; t++) {
        const Track *track = &history->tracks.items[t];
        for (size_t i = 0; track->bounds == bounds && i < track->readings.len; i++) {
            Reading reading = track->readings.items[i];
            for (uint32_t part = 0; part < reading.parts; part++)
                VEC_PUSH(scratch, &lists[reading.run], reading.value);
        }
    }
    for (size_t run = 0; run < history->runs.len; run++) {
        size_t keep = (size_t)history->runs.items[run].keep, count = lists[run].len;
        if (count == 0 || keep == 0)
            continue;
        if (count >= keep)
            quantile_sort(&lists[run]);
        bounds[run] = count < keep ? 0 : lists[run].items[count - keep];
    }
    arena_free(scratch);
}

void cuts_measure(Arena *arena, History *history)
{
    IntMap positions = {0};
    for (size_t t = 0; t < history->tracks.len; t++) {
        Track *track = &history->tracks.items[t];
        if (!measure_is_detail(track->figure.kind))
            continue;
        size_t position = find_cut(arena, history, &positions, track->figure);
        track->bounds = history->cuts.items[position].bounds;
    }
    for (size_t i = 0; i < history->cuts.len; i++)
        bound_by_lists(arena, history, history->cuts.items[i].bounds);
    for (size_t t = 0; t < history->tracks.len; t++)
        if (run_figure_matches(&history->tracks.items[t].figure, "memory:unreleased native heap"))
            bound_by_heap(arena, history, &positions, &history->tracks.items[t]);
}

double cuts_bound_in_run(const History *history, const Track *track, size_t run)
{
    double bound = track->bounds ? track->bounds[run] : INFINITY;
    /* Any number of its former names may have been left out. */
    bool is_in_parts = track->may_have_parts && history->runs.items[run].naming < RUN_NAMING;
    return is_in_parts && bound > 0 ? INFINITY : bound;
}

double cuts_bound_at_point(const History *history, const Track *track, size_t point)
{
    HistoryPoint runs = history->points.items[point];
    double bound = INFINITY;
    for (size_t i = 0; i < runs.run_count; i++)
        bound = fmin(bound, cuts_bound_in_run(history, track, runs.first_run + i));
    return bound;
}
