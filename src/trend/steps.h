/* Finds where a noisy sequence of measurements moved to another level.
 *
 * Divisive splitting, of the whole and of overlapping windows, proposes candidates. The weakest
 * is then dropped, again and again, until each that is left passes a strict test against its
 * neighbours. The result depends on nothing but the values. docs/trends.md has the error rates. */
#pragma once

#include "base/vec.h"

enum { STEPS_LEAST_SEGMENT = 3, STEPS_LEAST_POINTS = 2 * STEPS_LEAST_SEGMENT };

#define STEPS_DEFAULT_LEAST_CHANGE 0.05

typedef struct {
    size_t at;            /* The first point of the new level. */
    double before, after; /* The levels next to it. */
    double p;             /* The chance that noise makes such a step somewhere in one check. */
} Step;

typedef VEC(Step) Steps;

/* In order. A step is at least `least_change` of the level before it. Values must be finite. */
Steps steps_find(Arena *arena, const double *values, size_t count, double least_change);

/* Whether one of the `later` steps that follow this one in its list takes back most of it, and
 * comes within `least_change` of the old level. */
bool steps_is_undone(const Step *step, size_t later, double least_change);

/* Student's t-test between the first `split` values and the rest: the two-sided p-value. */
double steps_t_test(const double *values, size_t split, size_t count);
