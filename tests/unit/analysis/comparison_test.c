#include <math.h>

#include "analysis/compare/comparison.h"
#include "analysis/math/statistics.h"
#include "support/test.h"

#define assert_near(value, expected) assert_true(fabs((value) / (expected)-1) < 1e-3)

enum { FIGURES = 100, TRIALS = 200 };

static void t_matches_the_tables(void **state)
{
    (void)state;
    assert_near(statistics_t_for_tail(0.05, 1), 12.706);
    assert_near(statistics_t_for_tail(0.05, 4), 2.776);
    assert_near(statistics_t_for_tail(0.001, 30), 3.646);
    assert_near(statistics_t_for_tail(0.05, INFINITY), 1.960);
    assert_near(statistics_t_tail(1, 1), 0.5);
    assert_near(statistics_t_tail(0, 7), 1.0);
}

static void the_correction_keeps_order_and_skips_non_tests(void **state)
{
    double p_values[] = {0.04, NAN, 0.01, 0.03, 0.5};
    statistics_correct(*state, p_values, COUNT_OF(p_values));
    assert_near(p_values[2], 0.04);
    assert_near(p_values[3], 0.04 * 4 / 3);
    assert_near(p_values[0], 0.04 * 4 / 3);
    assert_near(p_values[4], 0.5);
    assert_true(isnan(p_values[1]));
}

static double gaussian(uint64_t *seed)
{
    double u = ((double)(test_random(seed) >> 11) + 1) * 0x1p-53;
    return sqrt(-2 * log(u)) * cos(2 * M_PI * (double)(test_random(seed) >> 11) * 0x1p-53);
}

/* Figure 0 has 3% noise and is slowed. The others have as much, or from 1% to 30%. */
static Runs simulate(Arena *arena, uint64_t *seed, double slowdown, bool has_mixed_noise)
{
    Runs runs = {0};
    for (int run = 0; run < 3; run++) {
        Figures *figures = figures_new(arena);
        for (int i = 0; i < FIGURES; i++) {
            double noise = has_mixed_noise && i ? 0.01 * pow(30, (double)i / FIGURES) : 0.03;
            double value = 1e6 * (i ? 1 : slowdown) * exp(noise * gaussian(seed));
            figures_add(figures, (Figure){FIGURE_SLICE_SELF, bytes_of(arena_printf(arena, "%d", i)),
                                          .value = value});
        }
        VEC_PUSH(arena, &runs, figures);
    }
    return runs;
}

/* In how many trials the slowed figure, or with no slowdown any figure, is called worse. */
static int alarms(Arena *parent, double slowdown, bool has_mixed_noise)
{
    uint64_t seed = 11;
    int count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Error err;
        Arena *arena = arena_new(parent);
        Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
        comparison.before = simulate(arena, &seed, 1, has_mixed_noise);
        comparison.after = simulate(arena, &seed, slowdown, has_mixed_noise);
        assert_true(comparison_run(arena, &comparison, &err));
        bool is_alarm = false;
        for (size_t i = 0; i < comparison.changes.len; i++) {
            const Change *change = &comparison.changes.items[i];
            is_alarm |= change->verdict == VERDICT_WORSE &&
                        (slowdown == 1 || bytes_is(change->figure->name, "0"));
        }
        count += is_alarm;
        arena_free(arena);
    }
    return count;
}

static void equal_work_rarely_alarms(void **state)
{
    assert_in_range(alarms(*state, 1, false), 0, TRIALS / 20);
    assert_in_range(alarms(*state, 1, true), 0, TRIALS / 20);
}

static void three_runs_a_side_catch_a_fifth_more(void **state)
{
    assert_in_range(alarms(*state, 1.2, false), TRIALS * 98 / 100, TRIALS);
}

TEST_MAIN(TEST(t_matches_the_tables), TEST(the_correction_keeps_order_and_skips_non_tests),
          TEST(equal_work_rarely_alarms), TEST(three_runs_a_side_catch_a_fifth_more))
