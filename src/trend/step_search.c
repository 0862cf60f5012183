#include "trend/step_search.h"

#include <math.h>

#include "analysis/math/statistics.h"

double step_search_median(StepSearch *search, const double *values, size_t from, size_t to)
{
    search->buffer.len = 0;
    for (size_t i = from; i < to; i++)
        VEC_PUSH(search->arena, &search->buffer, values[i]);
    return quantile_median(&search->buffer);
}

double step_search_share(double before, double after)
{
    return before == after ? 0 : fabs(after - before) / MAX_OF(fabs(before), fabs(after));
}

size_t step_search_best_split(const StepSearch *search, size_t from, size_t to)
{
    double count = (double)(to - from), mean = statistics_mean(search->levels + from, to - from);
    double excess = 0, best_score = 0;
    size_t best = to - 1;
    for (size_t at = from + 1; at < to; at++) {
        excess += search->levels[at - 1] - mean;
        double left = (double)(at - from), score = excess * excess / (left * (count - left));
        if (score > best_score) {
            best = at;
            best_score = score;
        }
    }
    return best;
}
