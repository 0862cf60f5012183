/* Finds the steps that trend/steps.h cannot, because too few commits lie on one side of them, or
 * because the figure keeps moving.
 *
 * One slow run may be a spike, so it makes a step that is only unconfirmed. Several runs of a
 * commit rule a spike out. They share that night's temperature and background work, though, so
 * the step must also stand out from the differences between earlier commits. */
#pragma once

#include "trend/steps.h"

typedef struct {
    const double *levels; /* By commit: the median of its runs. */
    size_t count;
    const double *runs;     /* Commit after commit. */
    const uint32_t *starts; /* By commit, and one more: its first position in `runs`. */
} Samples;

/* The steps of steps_find, and the early ones among them. Only the last may be unconfirmed. */
Steps early_steps_find(Arena *arena, const Samples *samples, double least_change);
