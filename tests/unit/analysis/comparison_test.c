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
            figures_add(figures, (Figure){.kind = FIGURE_SLICE_SELF,
                                          .name = bytes_of(arena_printf(arena, "%d", i)),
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

static const struct {
    FigureKind kind;
    const char *name;
    Unit unit;
} HEADLINES[] = {
    {.kind = FIGURE_CPU, .name = "CPU time", .unit = UNIT_NS},
    {.kind = FIGURE_STARTUP, .name = "cold start: time to first display", .unit = UNIT_NS},
    {.kind = FIGURE_FRAMES, .name = "frame time p50", .unit = UNIT_NS},
    {.kind = FIGURE_FRAMES, .name = "frame time p99", .unit = UNIT_NS},
    {.kind = FIGURE_MEMORY, .name = "peak RSS", .unit = UNIT_BYTES},
};

static Figure headline(size_t i)
{
    return (Figure){
        .kind = HEADLINES[i].kind, .name = bytes_of(HEADLINES[i].name), .unit = HEADLINES[i].unit};
}

/* The first headline has 3% noise and is multiplied by `first`, and the rest by `others`. */
static void add_headlines(Runs runs, uint64_t *seed, double first, double others, double noise)
{
    for (size_t run = 0; run < runs.len; run++) {
        for (size_t i = 0; i < COUNT_OF(HEADLINES); i++) {
            Figure figure = headline(i);
            figure.value = 1e9 * (i ? others : first) * exp((i ? noise : 0.03) * gaussian(seed));
            figures_add((Figures *)runs.items[run], figure);
        }
    }
}

/* The share of trials that fail, among a hundred noisy rows. */
static double failures(Arena *parent, double first, double others, double noise)
{
    enum { MANY_TRIALS = 1000 };
    uint64_t seed = 5;
    double count = 0;
    for (int trial = 0; trial < MANY_TRIALS; trial++) {
        Error err;
        Arena *arena = arena_new(parent);
        Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
        comparison.before = simulate(arena, &seed, 1, true);
        comparison.after = simulate(arena, &seed, 1, true);
        add_headlines(comparison.before, &seed, 1, 1, noise);
        add_headlines(comparison.after, &seed, first, others, noise);
        assert_true(comparison_run(arena, &comparison, &err));
        count += comparison.verdict == VERDICT_WORSE;
        arena_free(arena);
    }
    return count / MANY_TRIALS;
}

static void the_gate_keeps_its_false_alarm_rate(void **state)
{
    /* 5%, and twice the error of a thousand trials. */
    assert_true(failures(*state, 1, 1, 0.2) <= 0.064);
    assert_true(failures(*state, 1, 0.5, 0.03) <= 0.03);
}

static void noisy_rows_and_steady_headlines_hide_no_slowdown(void **state)
{
    assert_true(failures(*state, 1.1, 1, 0.005) >= 0.75);
}

static void add_run(Arena *arena, Runs *runs, double cpu_time)
{
    Figures *figures = figures_new(arena);
    Figure figure = headline(0);
    figure.value = cpu_time;
    figure.is_sum = true;
    figures_add(figures, figure);
    VEC_PUSH(arena, runs, figures);
}

static Verdict look(Arena *arena, Comparison *comparison)
{
    Error err;
    assert_true(comparison_run(arena, comparison, &err));
    assert_int_equal(comparison->changes.len, 1);
    return comparison->verdict;
}

static void it_can_look_again_as_runs_are_added(void **state)
{
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
    for (int run = 0; run < 3; run++) {
        add_run(*state, &comparison.before, 1e9 + run * 2e7);
        add_run(*state, &comparison.after, 1.1e9 + run * 2e7);
        if (run == 0)
            assert_int_equal(look(*state, &comparison), VERDICT_UNSURE);
    }
    assert_int_equal(look(*state, &comparison), VERDICT_WORSE);
    assert_int_equal(comparison.gated_counts[VERDICT_UNSURE], 0);
    assert_int_equal(comparison.notes.len, 0);
    comparison.false_alarm_rate = 0.001;
    assert_int_equal(look(*state, &comparison), VERDICT_UNSURE);
}

static void a_second_run_before_hides_no_doubling(void **state)
{
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
    add_run(*state, &comparison.before, 0.9e9);
    add_run(*state, &comparison.before, 1.1e9);
    add_run(*state, &comparison.after, 2e9);
    assert_int_equal(look(*state, &comparison), VERDICT_WORSE);
}

static void noisy_runs_that_all_doubled_do_not_pass(void **state)
{
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
    add_run(*state, &comparison.before, 2e9);
    add_run(*state, &comparison.before, 4e9);
    add_run(*state, &comparison.after, 12e9);
    add_run(*state, &comparison.after, 19e9);
    assert_int_equal(look(*state, &comparison), VERDICT_INCOMPLETE);
    add_run(*state, &comparison.after, 3e9);
    assert_int_equal(look(*state, &comparison), VERDICT_UNSURE);
}

static void a_sum_from_less_of_the_run_does_not_pass(void **state)
{
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
    add_run(*state, &comparison.before, 1e9);
    add_run(*state, &comparison.after, 1e9);
    Figures *before = (Figures *)comparison.before.items[0];
    Figures *after = (Figures *)comparison.after.items[0];
    after->lost_share = 0.5;
    assert_int_equal(look(*state, &comparison), VERDICT_INCOMPLETE);

    after->lost_share = 0;
    before->duration = 10;
    after->duration = 4;
    assert_int_equal(look(*state, &comparison), VERDICT_UNCHANGED);
    assert_true(strstr(VEC_LAST(&comparison.notes), "--per second") != NULL);
    before->ending = after->ending = ENDED_WITH_WORK;
    assert_int_equal(look(*state, &comparison), VERDICT_UNCHANGED);
    assert_true(strstr(VEC_LAST(&comparison.notes), "--per second") == NULL);
    after->ending = ENDED_BY_CLOCK;
    assert_int_equal(look(*state, &comparison), VERDICT_INCOMPLETE);
    comparison.holds_same_work = true;
    assert_int_equal(look(*state, &comparison), VERDICT_INCOMPLETE);
    before->ending = ENDED_BY_CLOCK;
    assert_int_equal(look(*state, &comparison), VERDICT_UNCHANGED);
    comparison.holds_same_work = false;
    assert_int_equal(look(*state, &comparison), VERDICT_INCOMPLETE);
}

TEST_MAIN(TEST(the_gate_keeps_its_false_alarm_rate),
          TEST(noisy_rows_and_steady_headlines_hide_no_slowdown),
          TEST(it_can_look_again_as_runs_are_added), TEST(a_second_run_before_hides_no_doubling),
          TEST(noisy_runs_that_all_doubled_do_not_pass),
          TEST(a_sum_from_less_of_the_run_does_not_pass), TEST(t_matches_the_tables),
          TEST(the_correction_keeps_order_and_skips_non_tests), TEST(equal_work_rarely_alarms),
          TEST(three_runs_a_side_catch_a_fifth_more))
