#include "base/parallel_ranges.h"

#include "base/guard.h"
#include "base/parallel.h"

typedef struct {
    size_t count, range_size;
    RangeJob job;
    const void *context;
} Ranges;

static bool run_range(void *context, size_t index, Error *err)
{
    (void)err;
    const Ranges *ranges = context;
    size_t first = index * ranges->range_size;
    ranges->job(ranges->context, first, MIN_OF(first + ranges->range_size, ranges->count));
    return true;
}

void parallel_ranges(size_t count, size_t range_size, RangeJob job, const void *context)
{
    Ranges ranges = {count, range_size, job, context};
    Error err;
    if (!parallel_for((count + range_size - 1) / range_size, run_range, &ranges, &err))
        guard_escape("%s", err.message);
}
