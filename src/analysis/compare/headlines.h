/* The figures that an app's users feel. Only these, and any that the user names, fail a check. */
#pragma once

#include "analysis/compare/figures.h"

bool headline_is(const Figure *figure);
/* A time to first or full display, from a trace or a benchmark. */
bool headline_names_launch_time(Bytes name);

/* The smallest change of one run's value that matters, however large its ratio. Zero for a figure
 * that is no headline. */
double headline_floor(const Figure *figure);

/* Whether a change of `part` may say why `headline` changed. */
bool headline_is_explained_by(const Figure *headline, const Figure *part);
