/* Fills `state` during an import. A track is in one state at a time, which lasts until the next.
 * Each track's changes must come in order of time. */
#pragma once

#include "model/args.h"
#include "model/schema_trace.h"

typedef struct {
    int64_t ts;
    RowId track;
    StrId value; /* NO_STR leaves the track in no state. */
    StrId category;
    ArgSetId args;
} StateChange;

typedef struct States States;

/* Lives as long as `arena`. One for each model. */
States *states_new(Arena *arena, Model *model);

/* A change to the state that the track is already in only adds its args. */
void states_change(States *states, const StateChange *change);
