/* Divides a launch by what its main thread was in the middle of. */
#pragma once

#include "analysis/android/startups.h"

typedef enum {
    PHASE_BEFORE_PROCESS,
    PHASE_PROCESS_START, /* From the fork to the first of the app's own code. */
    PHASE_APPLICATION,
    PHASE_ACTIVITY_START,
    PHASE_ACTIVITY_RESUME,
    PHASE_FIRST_FRAME,
    PHASE_RENDER, /* The RenderThread's drawing of the first frame. */
    PHASE_OTHER,
    PHASE_COUNT,
} StartupPhase;

typedef struct {
    StartupPhase phase;
    TimeSpan span;
} StartupStretch;

typedef VEC(StartupStretch) StartupStretches;

/* From the launch to its first display or, if the trace has no frame of it, to its marker's end. */
TimeSpan startup_phases_span(const Lookup *lookup, const Startup *startup);
/* Stretches that cover that span exactly, in order. */
StartupStretches startup_phases_divide(Arena *arena, Lookup *lookup, const Startup *startup);
const char *startup_phases_name(StartupPhase phase);
