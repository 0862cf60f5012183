/* Tests the ratio between two sets of values, for many figures at once.
 *
 * The test is Student's t on logarithms. Three runs a side say little about one figure's noise,
 * so each figure borrows from the others of its group, as far as their noise is alike. */
#pragma once

#include "analysis/math/quantile.h"

typedef struct {
    Numbers before, after; /* A value for each run. Neither is empty; both are overwritten. */
    uint64_t group;
    double sample_weight; /* What one sample adds to a value. Zero for an exact figure. */
    bool is_tested;

    double offset; /* Added to each value, so that zero has a logarithm. */
    double log_ratio, p_value;
    double margin;          /* Half the 95% interval of log_ratio. */
    double measured_margin; /* The same without any noise that had to be assumed. */
} Effect;

/* `assumed_noise` is the relative deviation of runs, for figures with one run a side. */
void effects_estimate(Arena *arena, Effect *effects, size_t count, double assumed_noise);
