/* Which way a figure is better, as far as its name and unit tell. docs/trends.md has the rules in
 * the user's words. */
#pragma once

#include "analysis/compare/figures.h"

typedef enum { DIRECTION_UNKNOWN, DIRECTION_LOWER, DIRECTION_HIGHER } Direction;

/* For a name that the user chose. `has_unit` is for a time, a size or the like. `*is_by_unit` says
 * that no word of the name tells. */
Direction directions_of_name(Bytes name, bool has_unit, bool *is_by_unit);
/* Drops a benchmark's name and the colon after it, and leaves its metric's. */
Bytes directions_metric_of(Bytes name);
/* For a benchmark's metric, whose name may start with the benchmark's and a colon. */
Direction directions_of_metric(Bytes name, Unit unit);
/* Lower is better for all that Sonde itself measures. */
Direction directions_of_figure(const Figure *figure);
