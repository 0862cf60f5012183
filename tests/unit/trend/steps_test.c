#include "support/test.h"
#include "support/trend_simulation.h"

enum { HISTORY = 60, SERIES_A_NIGHT = 200 };

#define NOISE 0.03

static Steps steps_of(Arena *arena, const double *values, size_t count)
{
    return steps_find(arena, values, count, STEPS_DEFAULT_LEAST_CHANGE);
}

static void exact_figures_need_three_points_a_side(void **state)
{
    const double values[] = {0, 0, 0, 4, 4, 4};
    assert_int_equal(steps_of(*state, values, 5).len, 0);
    Steps steps = steps_of(*state, values, 6);
    assert_int_equal(steps.len, 1);
    assert_int_equal(steps.items[0].at, 3);
    assert_true(steps.items[0].before == 0 && steps.items[0].after == 4);
}

static void a_small_step_is_left_alone(void **state)
{
    const double values[] = {100, 100, 100, 100, 104, 104, 104, 104};
    assert_int_equal(steps_of(*state, values, COUNT_OF(values)).len, 0);
    assert_int_equal(steps_find(*state, values, COUNT_OF(values), 0.01).len, 1);
}

static void several_steps_are_placed_among_spikes(void **state)
{
    enum { COUNT = 730 };
    const size_t places[] = {100, 400, 410, 724};
    const double factors[] = {1.3, 1.3, 0.75, 1.3};
    SimulatedSeries *series = ARENA_NEW(*state, SimulatedSeries);
    double *values = series->levels;
    uint64_t seed = 0;
    simulated_fill(&(Scenario){COUNT, NOISE}, &seed, series);
    for (size_t s = 0; s < COUNT_OF(places); s++)
        for (size_t i = places[s]; i < COUNT; i++)
            values[i] *= factors[s];
    values[90] *= 5;
    values[715] *= 3;

    Steps steps = steps_of(*state, values, COUNT);
    assert_int_equal(steps.len, COUNT_OF(places));
    for (size_t s = 0; s < COUNT_OF(places); s++) {
        assert_int_equal(steps.items[s].at, places[s]);
        assert_float_equal((float)(steps.items[s].after / steps.items[s].before), (float)factors[s],
                           0.05F);
    }
}

static void a_tenth_is_caught_within_five_runs(void **state)
{
    (void)state;
    assert_true(simulated_alarm_rate((Scenario){HISTORY, NOISE, .step = 0.1}, 1000) >= 0.95);
}

/* bench/trend_alarms.py measures the rate itself, which takes far more series. */
static void flat_series_raise_no_alarm(void **state)
{
    (void)state;
    double rate = simulated_alarm_rate((Scenario){HISTORY, NOISE}, (size_t)101 * SERIES_A_NIGHT);
    assert_true(rate * SERIES_A_NIGHT < 0.01);
}

static void spikes_and_second_modes_raise_none(void **state)
{
    (void)state;
    const Scenario scenarios[] = {{HISTORY, NOISE, .spike = 0.5},
                                  {HISTORY, NOISE, .spike = 20},
                                  {HISTORY, NOISE, .mode_rate = 0.5},
                                  {HISTORY, NOISE, .mode_rate = 0.2}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        assert_true(simulated_alarm_rate(scenarios[i], 1000) == 0);
}

static void a_large_step_shows_at_the_first_commit(void **state)
{
    (void)state;
    Scenario scenario = {HISTORY, NOISE, .step = 0.5, .patience = 1};
    assert_true(simulated_alarm_rate(scenario, 200) == 0);
    scenario.unconfirmed = true;
    assert_true(simulated_alarm_rate(scenario, 200) == 1);
}

static void repeated_runs_confirm_a_step_but_not_a_slow_night(void **state)
{
    (void)state;
    Scenario scenario = {HISTORY, NOISE, .runs = 5, .shared_noise = 0.02, .patience = 1};
    assert_true(simulated_alarm_rate(scenario, 2000) == 0);
    scenario.step = 0.25;
    assert_true(simulated_alarm_rate(scenario, 200) >= 0.95);
}

TEST_MAIN(TEST(a_large_step_shows_at_the_first_commit),
          TEST(repeated_runs_confirm_a_step_but_not_a_slow_night),
          TEST(exact_figures_need_three_points_a_side), TEST(a_small_step_is_left_alone),
          TEST(several_steps_are_placed_among_spikes), TEST(a_tenth_is_caught_within_five_runs),
          TEST(flat_series_raise_no_alarm), TEST(spikes_and_second_modes_raise_none))
