/* Tests the ratio between two sets of values, for many figures at once.
 *
 * The test is Student's t on logarithms. Three runs a side say little about one figure's noise,
 * so each figure borrows from the others, as far as their noise is alike. */
#pragma once

#include "analysis/math/quantile.h"

typedef struct {
    Numbers before, after; /* A value for each run. Neither is empty; both are overwritten. */
    double sample_weight;  /* What one sample adds to a value. Zero for an exact figure. */
    double own_variance;   /* Of the logarithms, as the runs' own contents show it, added up. */
    bool stands_alone;     /* It neither borrows from the others nor lends to them. */

    double offset; /* Added to each value, so that zero has a logarithm. */
    double log_ratio, p_value;
    double margin;          /* Half the 95% interval of log_ratio. */
    double measured_margin; /* The same without any noise that had to be assumed. */
    /* The most that log_ratio could be for values that spread as these do, whichever side each is
     * on. Infinite unless that spread says nothing of the p-value of equal sides. */
    double greatest_log_ratio;
} Effect;

/* The figures are of one kind and measure.
 * `assumed_noise` is the relative deviation of runs, for figures with too few runs to show it. */
void effects_estimate(Arena *arena, Effect *effects, size_t count, double assumed_noise);
