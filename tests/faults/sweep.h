/* Runs a job once for each fault that it can meet. Each time it must either give the right answer
 * or fail for that reason, then give the right answer on the same handle, and leak nothing. */
#pragma once

#include "base/out.h"
#include "model/model.h"
#include "sql/engine.h"

/* What a program keeps between calls. It is new for each fault. */
typedef struct {
    Arena *arena;
    Monitor monitor;
    Model model; /* The job's, with nothing derived yet. */
    SqlEngine *engine;
} Handle;

typedef struct Job {
    const char *name;
    const Model *model; /* Or NULL. */
    const void *subject;
    StringList packages; /* Of SQL. */
    bool (*set_up)(const struct Job *job, Handle *handle,
                   Error *err); /* Optional. Meets no fault. */
    /* Runs under a guard. `scratch` is freed afterwards, as a call's arena is. */
    bool (*run)(const struct Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err);
    bool keeps_nothing; /* So that there is no point in running it again. */
} Job;

/* Prints the number of faults, and the first few that went wrong. False if any did. */
bool sweep(const Job *job);
