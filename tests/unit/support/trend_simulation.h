/* Seeded series of nightly measurements, for the tests and the benchmark of trend/early_steps.h. */
#pragma once

#include <math.h>

#include "analysis/math/quantile.h"
#include "base/hash.h"
#include "trend/early_steps.h"

enum { SIMULATED_MOST_POINTS = 1024, SIMULATED_MOST_RUNS = 20, SIMULATED_PATIENCE = 5 };

typedef struct {
    size_t history;      /* The points before the step, or in all if there is none. */
    double noise;        /* The standard deviation, as a share of the level. */
    double step;         /* As a share of the level. */
    double spike;        /* The same, for one point: in half the series, one of the last three. */
    double mode_rate;    /* How often a point is in a second mode, 25% higher. */
    size_t runs;         /* Of each point. Zero means one. */
    double shared_noise; /* As `noise`, but the same in all the runs of a point. */
    size_t patience;     /* How many points a step may take to be caught. Zero means five. */
    bool unconfirmed;    /* Whether an unconfirmed step counts as an alarm. */
} Scenario;

static inline double simulated_uniform(uint64_t *seed)
{
    return ((double)(hash_u64(hash_u64(++*seed)) >> 11) + 0.5) * 0x1p-53;
}

static inline double simulated_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(simulated_uniform(seed)));
    return radius * cos(2 * M_PI * simulated_uniform(seed));
}

typedef struct {
    double levels[SIMULATED_MOST_POINTS], runs[SIMULATED_MOST_POINTS * SIMULATED_MOST_RUNS];
    uint32_t starts[SIMULATED_MOST_POINTS + 1];
} SimulatedSeries;

static inline void simulated_fill(const Scenario *scenario, uint64_t *seed, SimulatedSeries *series)
{
    size_t runs = MAX_OF(scenario->runs, 1), points = scenario->history + SIMULATED_PATIENCE;
    for (size_t point = 0; point < points; point++) {
        double level = point >= scenario->history ? 100 * (1 + scenario->step) : 100;
        if (scenario->shared_noise > 0)
            level *= 1 + scenario->shared_noise * simulated_normal(seed);
        for (size_t i = point * runs; i < (point + 1) * runs; i++) {
            series->runs[i] = level * (1 + scenario->noise * simulated_normal(seed));
            series->runs[i] *= simulated_uniform(seed) < scenario->mode_rate ? 1.25 : 1;
        }
    }
    double reach = simulated_uniform(seed) < 0.5 ? 3 : (double)scenario->history;
    series->runs[runs * (scenario->history - 1 - (size_t)(reach * simulated_uniform(seed)))] *=
        1 + scenario->spike;
    series->starts[0] = 0;
    for (size_t point = 0; point < points; point++) {
        double sorted[SIMULATED_MOST_RUNS];
        memcpy(sorted, series->runs + point * runs, runs * sizeof(double));
        series->levels[point] = quantile_median(&(Numbers){sorted, runs, runs});
        series->starts[point + 1] = (uint32_t)((point + 1) * runs);
    }
}

/* Whether a step up at `from` or later stands among the first `count` points. */
static inline bool simulated_alarm(const Scenario *scenario, const SimulatedSeries *series,
                                   size_t count, size_t from)
{
    Arena *arena = arena_new(NULL);
    Samples samples = {series->levels, count, series->runs, series->starts};
    Steps steps = early_steps_find(arena, &samples, STEPS_DEFAULT_LEAST_CHANGE);
    if (steps.len > 0 && VEC_LAST(&steps).certainty != STEP_CONFIRMED && !scenario->unconfirmed)
        steps.len--;
    bool alarm = false;
    for (size_t i = 0; i < steps.len; i++)
        alarm |= steps.items[i].after > steps.items[i].before && steps.items[i].at >= from &&
                 !steps_undone_by(&steps.items[i], steps.len - i - 1, STEPS_DEFAULT_LEAST_CHANGE);
    arena_free(arena);
    return alarm;
}

/* The share of series that raise an alarm. One with a step is checked after each of the points
 * that follow it, and the alarm must be within two points of it. */
static inline double simulated_alarm_rate(Scenario scenario, size_t trials)
{
    uint64_t seed = 0;
    size_t alarms = 0, history = scenario.history;
    size_t patience = scenario.patience ? scenario.patience : SIMULATED_PATIENCE;
    Arena *arena = arena_new(NULL);
    SimulatedSeries *series = ARENA_NEW(arena, SimulatedSeries);
    for (size_t trial = 0; trial < trials; trial++) {
        simulated_fill(&scenario, &seed, series);
        bool alarm = scenario.step == 0 && simulated_alarm(&scenario, series, history, 0);
        for (size_t later = patience; scenario.step != 0 && later > 0 && !alarm; later--)
            alarm = simulated_alarm(&scenario, series, history + later, history - 2);
        alarms += alarm;
    }
    arena_free(arena);
    return (double)alarms / (double)trials;
}
