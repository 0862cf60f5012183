/* The rhythm of frames that no timeline vouches for. The target is whatever the frames around
 * one keep to, so a steady 30 a second is not jank and a change of rate is not a hitch. */
#pragma once

#include "analysis/explain/explanation.h"
#include "analysis/math/quantile.h"

/* The interval that each of these was meant to have. */
double *pacing_targets(Arena *arena, const Numbers *intervals);
bool pacing_is_hitch(double interval, double target);

/* Fills the overview's rates. `intervals` leaves out the times when nothing was drawn. */
void pacing_describe(Arena *arena, const Numbers *intervals, FrameOverview *overview);
