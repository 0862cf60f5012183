/* Runs commands or an app again and again, until it is known how fast they are, and keeps the runs
 * in the library as one set. docs/bench.md has the method. */
#pragma once

#include "analysis/compare/comparison.h"
#include "api/recording.h"
#include "base/clock.h"
#include "library/run_set.h"

enum { BENCH_DEFAULT_RUNS = 30, BENCH_MOST_RUNS = 10000, BENCH_DEFAULT_WARM_UPS = 1 };
#define BENCH_DEFAULT_TIME (30 * NS_PER_MINUTE)

typedef enum {
    ACTION_NONE,
    ACTION_COLD_START,
    ACTION_WARM_START,
    ACTION_HOT_START,
    ACTION_SCROLL,
    ACTION_SCENARIO,
} BenchAction;

typedef struct {
    StringList commands; /* One or two, as they would be typed. Or else: */
    const char *app, *device, *user, *activity;
    BenchAction action;
    const char *scenario; /* A command of this machine that drives the app. */
    StringList apks;      /* Up to two. With none, the app is measured as it is installed. */
    const char *compile;  /* ART's compiler filter. */
    int64_t settle_ns;    /* Given to an app after its first frame. */

    size_t most_runs, warm_ups; /* Of each side. */
    int64_t most_ns;
    bool keeps_failed_runs;
    bool without_profiles;
    Comparison gate; /* Its inputs say what has to be decided. It has no runs. */
    OpenOptions open;
    const char *name, *origin; /* As in RecordRequest. */
} BenchRequest;

/* Finds every fault that takes no device to find. bench_run does this itself. */
bool bench_check(Arena *arena, const BenchRequest *request, Error *err);

/* Gives the set's id, or NULL on failure. A stop from the monitor keeps the runs so far. */
const char *bench_run(Arena *arena, const BenchRequest *request, Monitor *monitor, Error *err);
