#include "analysis/math/quantile.h"

#include <math.h>

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

void quantile_sort(Numbers *numbers)
{
    VEC_SORT(numbers, compare_numbers);
}

double quantile_of_sorted(const Numbers *sorted, double share)
{
    if (sorted->len == 0)
        return NAN;
    double position = share * (double)(sorted->len - 1);
    size_t below = (size_t)position, above = MIN_OF(below + 1, sorted->len - 1);
    return sorted->items[below] +
           (sorted->items[above] - sorted->items[below]) * (position - (double)below);
}

double quantile_median(Numbers *numbers)
{
    quantile_sort(numbers);
    return quantile_of_sorted(numbers, 0.5);
}
