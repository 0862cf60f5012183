/* Divides a list among the cores, for work on items that do not depend on each other. */
#pragma once

#include <stddef.h>

typedef void (*RangeJob)(const void *context, size_t first, size_t end);

/* Gives `job` each run of `range_size` of the `count` items, so a short list starts no thread. It
 * fails as allocation does: see base/guard.h. */
void parallel_ranges(size_t count, size_t range_size, RangeJob job, const void *context);
