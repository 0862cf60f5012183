/* A run keeps only its largest functions, slices and so on. This says how large one that it left
 * out can have been, so that a missing figure is never taken for zero when it may not be. */
#pragma once

#include "trend/history.h"

/* Fills `cuts` of the history and its tracks. The values of every track must have been read. */
void cuts_measure(Arena *arena, History *history);

/* The most that a figure can be in a run that lacks it. Infinite if the run does not tell. */
double cuts_bound_in_run(const History *history, const Track *track, size_t run);
/* The same for a commit, by the run of it that tells the most. */
double cuts_bound_at_point(const History *history, const Track *track, size_t point);
