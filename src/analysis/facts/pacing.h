/* The rhythm of frames that no timeline vouches for. The target is whatever the frames around
 * one keep to, so a steady 30 a second is not jank and a change of rate is not a hitch. */
#pragma once

#include "analysis/math/quantile.h"

/* The interval that each of these was meant to have. */
double *pacing_targets(Arena *arena, const Numbers *intervals);
bool pacing_is_hitch(double interval, double target);

typedef struct {
    /* Frames a second while it drew, and the same for its slowest 1%. Zero if unknown. */
    double rate, low_rate;
    VEC(int) target_rates; /* Each rate that it aimed at, in order. */
} Pace;

/* `intervals` leaves out the times when nothing was drawn. */
Pace pacing_describe(Arena *arena, const Numbers *intervals);
