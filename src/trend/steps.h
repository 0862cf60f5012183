/* Finds where a noisy sequence of measurements moved to another level.
 *
 * Divisive splitting, of the whole and of overlapping windows, proposes candidates. The weakest
 * is then dropped, again and again, until each that is left passes a strict test against its
 * neighbours. The result depends on nothing but the values. docs/trends.md has the error rates. */
#pragma once

#include "base/vec.h"

enum {
    STEPS_LEAST_SEGMENT = 3,
    STEPS_LEAST_POINTS = 2 * STEPS_LEAST_SEGMENT,
    STEPS_REACH = 120,       /* Points further from a step than this say nothing about it. */
    STEPS_SPIKE_RARITY = 25, /* More outliers than one in this many are a second mode. */
};

#define STEPS_DEFAULT_LEAST_CHANGE 0.05

/* The surest first. steps_find gives only confirmed ones; see trend/early_steps.h. */
typedef enum { STEP_CONFIRMED, STEP_UNCONFIRMED, STEP_NONE } StepCertainty;

typedef struct {
    size_t at;            /* The first point of the new level. */
    double before, after; /* The levels next to it. */
    double p;             /* The chance that noise makes such a step somewhere in one check. */
    StepCertainty certainty;
    bool is_gradual; /* It is a drift, and `at` only its middle. Set by trend/early_steps.h. */
} Step;

typedef VEC(Step) Steps;

/* In order. A step is at least `least_change` of the level before it. Values must be finite. */
Steps steps_find(Arena *arena, const double *values, size_t count, double least_change);

/* Whether `level` takes back most of the step, and comes within `least_change` of the old one. */
bool steps_is_back(const Step *step, double level, double least_change);
/* Which of the `later` steps that follow this one in its list, counting from one, goes back so.
 * Zero if none does. */
size_t steps_undone_by(const Step *step, size_t later, double least_change);

/* Whether `hits` in `tries` may be chance, in a series that had `visits` in `earlier` tries. */
bool steps_may_be_streak(size_t hits, size_t tries, size_t visits, size_t earlier);

/* Student's t-test between the first `split` values and the rest: the two-sided p-value. */
double steps_t_test(const double *values, size_t split, size_t count);
/* The two-sided p-value of the slope of a line through three or more values. It is 1 if a step
 * after the first `split` of them fits them as well. */
double steps_slope_test(const double *values, size_t split, size_t count);
