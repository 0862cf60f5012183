#include <math.h>

#include "analysis/heap/growth_fit.h"
#include "support/test.h"

enum { MAX_POINTS = 16, NOISE = 5 };
#define MINUTE INT64_C(60000000000)

static GrowthFit fit_minutes(const int64_t *bytes, size_t count, double turnover)
{
    int64_t times[MAX_POINTS];
    for (size_t i = 0; i < count; i++)
        times[i] = (int64_t)i * MINUTE;
    return growth_fit(&(GrowthSeries){times, bytes, count, NOISE, turnover});
}

#define FIT(turnover, ...)                                                                         \
    fit_minutes((int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})), turnover)
#define assert_shape(name, ...) assert_string_equal(growth_kind_name(FIT(__VA_ARGS__).kind), name)

static void names_shapes(void **state)
{
    (void)state;
    assert_shape("unknown", 0, 100);
    assert_shape("grew", 0, 100, 200);
    assert_shape("flat", 0, 100, 103, 99, 104);
    assert_shape("flat", 0, 100, 100, 900, 100, 110);
    assert_shape("churn", 5000, 100, 180, 90, 170, 130);
    assert_shape("shrinking", 0, 400, 300, 200);
    assert_shape("steady", 5000, 100, 210, 290, 405, 500);
    assert_shape("step", 0, 100, 100, 102, 500, 501, 500);
    assert_shape("plateau", 0, 0, 100, 200, 300, 300, 301, 300);
    assert_shape("uneven", 0, 100, 200, 120, 240, 160, 280, 200, 320, 240, 360);
}

static void measures_rate_and_step(void **state)
{
    (void)state;
    GrowthFit fit = FIT(0, 0, 110, 190, 300);
    assert_float_equal(fit.bytes_per_minute, 98, 1e-6);
    assert_float_equal(fit.rate_margin, 4.30265 * sqrt(180.0 / 2 / 5), 1e-3);
    assert_int_equal(FIT(0, 1, 1, 1, 90, 90).step_ts, 3 * MINUTE);
}

static void a_long_wait_is_no_step(void **state)
{
    (void)state;
    const int64_t times[] = {0, MINUTE, 20 * MINUTE, 21 * MINUTE}, bytes[] = {0, 10, 200, 210};
    assert_int_equal(growth_fit(&(GrowthSeries){times, bytes, 4}).kind, GROWTH_STEADY);
}

static void weights_give_the_same_rate(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int64_t times[MAX_POINTS] = {0}, bytes[MAX_POINTS] = {500};
    for (size_t i = 1; i < MAX_POINTS; i++) {
        times[i] = times[i - 1] + (int64_t)(test_random(&seed) % MINUTE);
        bytes[i] = (int64_t)(test_random(&seed) % 1000);
    }
    double weights[MAX_POINTS], rate = 0;
    growth_rate_weights(times, MAX_POINTS, weights);
    for (size_t i = 0; i < MAX_POINTS; i++)
        rate += weights[i] * (double)(bytes[i] - (i ? bytes[i - 1] : 0));
    assert_float_equal(rate, growth_fit(&(GrowthSeries){times, bytes, MAX_POINTS}).bytes_per_minute,
                       1e-4);
}

TEST_MAIN(TEST(names_shapes), TEST(measures_rate_and_step), TEST(a_long_wait_is_no_step),
          TEST(weights_give_the_same_rate))
