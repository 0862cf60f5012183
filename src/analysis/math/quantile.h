/* Medians and other quantiles of a list of numbers. */
#pragma once

#include "base/vec.h"

typedef VEC(double) Numbers;

void quantile_sort(Numbers *numbers);
/* Interpolates between neighbours, as SQL's percentile does. NaN for an empty list. */
double quantile_of_sorted(const Numbers *sorted, double share);
/* Sorts the list first. */
double quantile_median(Numbers *numbers);
