/* How the recorded run ended. A run that crashed early looks fast and small, so its figures must
 * not pass for a measurement.
 *
 * The recorder notes a command's exit status and what it saw of an app (model/attributes.h).
 * An app's death is also read from any recording's own events. */
#pragma once

#include "base/error.h"
#include "base/out.h"
#include "model/model.h"

typedef enum {
    OUTCOME_UNKNOWN,  /* The recording does not say, and shows no failure. */
    OUTCOME_FINISHED, /* The command exited with 0. */
    OUTCOME_RUNNING,  /* The command or app outlasted the recording. */
    OUTCOME_FAILED,   /* Or the recorder did, and the recording is cut short. */
} OutcomeKind;

typedef struct {
    OutcomeKind kind;
    const char *failure; /* "com.example.app crashed in native code". NULL unless it failed. */
    Cell exit_code, exit_signal; /* Of the command, or CELL_NULL. */
    bool was_stopped;            /* The command was, by the recorder. */
    bool app_died;
    Cell death_ts;            /* CELL_NULL unless the events show when. */
    const char *left_running; /* The command's descendants that were cut off, or NULL. */
} Outcome;

/* `app` is as for app_select, or NULL for the one that the recording is about. Text lives in
 * `arena`. */
Outcome outcome_of(Arena *arena, const Model *model, const char *app);

/* Fails for a failed run, and names the option that lets a command take it all the same. */
bool outcome_check(Arena *arena, const Model *model, const char *app, Error *err);

/* For an export, which has too little of the recording to tell how the run ended. Adds what a gate
 * must know to a message of attributes. False if the run failed or was cut off. */
bool outcome_put_attributes(Arena *arena, const Model *model, Out *attributes);

/* The wording of `failure`, for the recorder too. One of `code` and `signal` is zero. */
const char *outcome_describe_exit(Arena *arena, int64_t code, int64_t signal);
const char *outcome_describe_death(Arena *arena, const char *app, const char *death);
