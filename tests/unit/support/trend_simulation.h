/* Seeded series of nightly measurements, for the tests and the benchmark of trend/steps.h. */
#pragma once

#include <math.h>

#include "base/hash.h"
#include "trend/steps.h"

enum { SIMULATED_MOST_POINTS = 1024, SIMULATED_PATIENCE = 5 };

typedef struct {
    size_t history;   /* The points before the step, or in all if there is none. */
    double noise;     /* The standard deviation, as a share of the level. */
    double step;      /* As a share of the level. */
    double spike;     /* The same, for one point: in half the series, one of the last three. */
    double mode_rate; /* How often a point is in a second mode, 25% higher. */
} Scenario;

static inline double simulated_uniform(uint64_t *seed)
{
    return ((double)(hash_u64(hash_u64(++*seed)) >> 11) + 0.5) * 0x1p-53;
}

static inline void simulated_fill(const Scenario *scenario, uint64_t *seed, double *values)
{
    for (size_t i = 0; i < scenario->history + SIMULATED_PATIENCE; i++) {
        double radius = sqrt(-2 * log(simulated_uniform(seed)));
        values[i] = 100 * (1 + scenario->noise * radius * cos(2 * M_PI * simulated_uniform(seed)));
        values[i] *= simulated_uniform(seed) < scenario->mode_rate ? 1.25 : 1;
        values[i] *= i >= scenario->history ? 1 + scenario->step : 1;
    }
    double reach = simulated_uniform(seed) < 0.5 ? 3 : (double)scenario->history;
    values[scenario->history - 1 - (size_t)(reach * simulated_uniform(seed))] *=
        1 + scenario->spike;
}

/* Whether a step up at `from` or later stands. */
static inline bool simulated_alarm(const double *values, size_t count, size_t from)
{
    Arena *arena = arena_new(NULL);
    Steps steps = steps_find(arena, values, count, STEPS_DEFAULT_LEAST_CHANGE);
    bool alarm = false;
    for (size_t i = 0; i < steps.len; i++)
        alarm |= steps.items[i].after > steps.items[i].before && steps.items[i].at >= from &&
                 !steps_is_undone(&steps.items[i], steps.len - i - 1, STEPS_DEFAULT_LEAST_CHANGE);
    arena_free(arena);
    return alarm;
}

/* The share of series that raise an alarm. One with a step is checked after each of the five
 * points that follow it, and the alarm must be within two points of it. */
static inline double simulated_alarm_rate(Scenario scenario, size_t trials)
{
    uint64_t seed = 0;
    size_t alarms = 0, history = scenario.history;
    double values[SIMULATED_MOST_POINTS];
    for (size_t trial = 0; trial < trials; trial++) {
        simulated_fill(&scenario, &seed, values);
        bool alarm = scenario.step == 0 && simulated_alarm(values, history, 0);
        for (size_t runs = SIMULATED_PATIENCE; scenario.step != 0 && runs > 0 && !alarm; runs--)
            alarm = simulated_alarm(values, history + runs, history - 2);
        alarms += alarm;
    }
    return (double)alarms / (double)trials;
}
