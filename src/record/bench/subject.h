/* What is measured, as the rounds of a benchmark see it. Private to this folder. */
#pragma once

#include "record/bench/bench.h"

typedef enum { TRY_WARM_UP, TRY_TIMED, TRY_PROFILED } TryKind;

/* One go at the work. */
typedef struct {
    Arena *arena; /* Freed after it. */
    TryKind kind;
    size_t side;
    const char *output; /* For its recording, if it makes one. */

    int64_t wall_ns, cpu_ns; /* Of a command. */
    const char *failure;     /* "the command exited with status 1" */
    Bytes last_words;        /* What it said before it failed. */
    bool was_throttled, left_processes;
} Try;

typedef struct Subject Subject;

/* Both functions fail with ERROR_CANCELLED at a stop from the monitor, and at the deadline. */
struct Subject {
    const BenchRequest *request;
    Monitor *monitor;
    int64_t deadline; /* By clock_monotonic. */
    RunSet *set;
    const char *device; /* For the library. */
    /* Optional. Makes `side` the one that runs, and says whether that took replacing the other. */
    bool (*turn_to)(Subject *subject, size_t side, bool *is_fresh, Error *err);
    bool (*run)(Subject *subject, Try *attempt, Error *err);
    void *context;
};

typedef bool (*SubjectBody)(Subject *subject, void *context, Error *err);

/* Each completes `subject`, calls `body`, and then undoes what it changed. */
bool subject_of_commands(Arena *arena, Subject *subject, SubjectBody body, void *context,
                         Error *err);
bool subject_of_app(Arena *arena, Subject *subject, SubjectBody body, void *context, Error *err);

/* Runs a program of this machine to its end, and fills in the times and any failure. */
bool subject_run_program(const Subject *subject, const char *const *argv, Try *attempt, Error *err);
