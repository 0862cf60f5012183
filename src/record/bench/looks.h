/* When a benchmark looks at its runs so far, and what each look may risk. Stopping at whichever of
 * many looks first shows a difference would find one by chance, so the looks are few, are fixed
 * beforehand, and share one rate of false alarms. */
#pragma once

#include <stddef.h>

/* The next number of runs a side, above `runs`, at which to look. The last is `most_runs`. */
size_t looks_next(size_t runs, size_t most_runs);

/* For Comparison.false_alarm_rate. Over all the looks, equal sides are then called worse or better
 * no more often than one comparison calls them worse. */
double looks_false_alarm_rate(size_t most_runs);
