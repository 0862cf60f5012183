#include "analysis/math/quantile.h"

#include <math.h>

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Moves the numbers below the pivot to the front, or also those equal to it, and returns how many.
 * It has no branch to mispredict. */
static inline size_t partition(double *numbers, size_t count, double pivot, bool with_equal)
{
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        double number = numbers[i];
        numbers[i] = numbers[moved];
        numbers[moved] = number;
        moved += with_equal ? number <= pivot : number < pivot;
    }
    return moved;
}

static void insertion_sort(double *numbers, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double number = numbers[i];
        size_t at = i;
        for (; at > 0 && numbers[at - 1] > number; at--)
            numbers[at] = numbers[at - 1];
        numbers[at] = number;
    }
}

/* Several times as fast as qsort, which takes over where the pivots keep falling badly. */
static void quick_sort(double *numbers, size_t count, int tries_left)
{
    enum { FEW = 12 };
    for (; count > FEW && tries_left > 0; tries_left--) {
        double samples[] = {numbers[count / 4], numbers[count / 2], numbers[count - count / 4]};
        insertion_sort(samples, COUNT_OF(samples));
        size_t done = partition(numbers, count, samples[1], false);
        if (done == 0)
            done = partition(numbers, count, samples[1], true);
        else
            quick_sort(numbers, done, tries_left - 1);
        numbers += done;
        count -= done;
    }
    if (count > FEW)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
    else
        insertion_sort(numbers, count);
}

void quantile_sort(Numbers *numbers)
{
    enum { MOST_TRIES = 48 };
    quick_sort(numbers->items, numbers->len, MOST_TRIES);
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
