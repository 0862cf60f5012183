#include <math.h>

#include "analysis/math/quantile.h"
#include "support/test.h"

static int compare(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void numbers_sort_as_with_qsort(void **state)
{
    const uint64_t kinds[] = {1, 2, 10, UINT32_MAX};
    uint64_t seed = 1;
    for (size_t count = 1; count < 5000; count += 1 + count / 3) {
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
            Numbers numbers = {0};
            double *expected = ARENA_ARRAY(*state, double, count);
            for (size_t i = 0; i < count; i++) {
                expected[i] = (double)(test_random(&seed) % kinds[kind]) - 1;
                VEC_PUSH(*state, &numbers, expected[i]);
            }
            qsort(expected, count, sizeof *expected, compare);
            quantile_sort(&numbers);
            assert_memory_equal(numbers.items, expected, count * sizeof *expected);
        }
    }
}

static void sorting_ends_even_for_numbers_without_an_order(void **state)
{
    Numbers numbers = {0};
    assert_true(isnan(quantile_median(&numbers)));
    for (int i = 0; i < 100; i++)
        VEC_PUSH(*state, &numbers, NAN);
    assert_true(isnan(quantile_median(&numbers)));
}

TEST_MAIN(TEST(numbers_sort_as_with_qsort), TEST(sorting_ends_even_for_numbers_without_an_order))
