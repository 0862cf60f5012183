/* Puts the runs of a set into a comparison. */
#pragma once

#include "record/bench/set_figures.h"

/* Adds every run of the chosen side to `runs`, which is one of the comparison's two lists.
 * `other` is the set that the other list was filled from, or NULL. */
bool set_comparison_add_side(Arena *arena, Comparison *comparison, Runs *runs, SetChoice choice,
                             const RunSet *other, const OpenOptions *open, Error *err);

/* What a side's merged profile is scaled by, since not every run of a set has a profile. */
double set_comparison_baseline_scale(const Comparison *comparison, size_t profiles_before,
                                     size_t profiles_after);
