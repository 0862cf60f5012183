/* What the files of a comparison share. */
#pragma once

#include "analysis/compare/directions.h"
#include "analysis/compare/figure_matrix.h"

static inline double change_difference(const Change *change)
{
    return change->after - change->before;
}

/* How far it moved the wrong way. */
static inline double change_harm(const Change *change)
{
    return directions_of_figure(change->figure) == DIRECTION_HIGHER ? -change_difference(change)
                                                                    : change_difference(change);
}

/* Means over the runs of one side. */
typedef struct {
    double duration, frame_count, broken_share, lost_share;
    double divisor; /* Of the sums, by the comparison's basis. */
} RunMeans;

RunMeans runs_means(Runs runs, FigureBasis basis);
/* How many of them list this figure. */
size_t runs_having(Runs runs, const Figure *like);
/* For how long slices of this name had been open when a run ended, on average. */
double runs_open_time(const Comparison *comparison, Runs runs, const Figure *slice);
/* How many slices of this name ended in a run, on average. */
double runs_finished_slices(Runs runs, const Figure *slice);
/* How many runs could have had the figure: all, or the iterations of its benchmark. */
size_t runs_expecting(Runs runs, const Figure *figure);
/* The first two texts of the runs that do not go together. `other` is NULL if all do. */
typedef struct {
    const char *first, *other;
} Disagreement;

Disagreement runs_other_device(const Comparison *comparison);
/* A build's suffix, as in com.example.debug, does not make it another app. */
Disagreement runs_other_package(const Comparison *comparison);
/* Whether one side's recordings are so much longer that they may hold more work. */
bool runs_differ_in_length(const Comparison *comparison);
/* Why the two sides' values of this kind mean different things, or NULL. */
const char *runs_mismatch(Arena *arena, const Comparison *comparison, FigureKind kind);

/* Sets the change's `is_gated` and `floor`. */
bool gate_choose(const Comparison *comparison, Change *change, Error *err);
/* Finds the problems and the verdict, once each change has its own. */
void gate_conclude(Arena *arena, Comparison *comparison, const FigureMatrix *all);

/* By kind, measure and unit, and then the largest difference first. */
void changes_sort(Arena *arena, Change *changes, size_t count);

/* Finds the moves, once the changes are sorted, and gives their rows that verdict. */
void moved_work_find(Arena *arena, Comparison *comparison);
