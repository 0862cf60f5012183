#include "trend/cuts.h"

#include <math.h>

#include "base/intmap.h"
#include "trend/measure.h"

typedef struct {
    size_t *counts; /* By run. */
    double *least;  /* By run: the smallest figure that was kept for its size. */
} Tally;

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

void cuts_measure(Arena *arena, History *history)
{
    IntMap positions = {0};
    VEC(Tally) tallies = {0};
    for (size_t t = 0; t < history->tracks.len; t++) {
        Track *track = &history->tracks.items[t];
        if (!measure_is_detail(track->figure.kind))
            continue;
        size_t position = find_cut(arena, history, &positions, track->figure);
        track->bounds = history->cuts.items[position].bounds;
        if (position == tallies.len)
            VEC_PUSH(arena, &tallies,
                     (Tally){.counts = ARENA_ARRAY(arena, size_t, history->runs.len),
                             .least = history->cuts.items[position].bounds});
        Tally *tally = &tallies.items[position];
        for (size_t i = 0; i < track->readings.len && !track->figure.watched; i++) {
            Reading reading = track->readings.items[i];
            tally->least[reading.run] = MIN_OF(tally->least[reading.run], reading.value);
        }
        for (size_t i = 0; i < track->readings.len; i++)
            tally->counts[track->readings.items[i].run] += track->readings.items[i].parts;
    }
    /* A list that is shorter than it may be is whole. */
    for (size_t c = 0; c < tallies.len; c++) {
        for (size_t run = 0; run < history->runs.len; run++) {
            size_t count = tallies.items[c].counts[run];
            if (count > 0 && count < (size_t)history->runs.items[run].keep)
                history->cuts.items[c].bounds[run] = 0;
        }
    }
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
