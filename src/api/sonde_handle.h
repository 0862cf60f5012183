/* What the functions of include/sonde.h share. */
#pragma once

#include "base/guard.h"
#include "sonde.h"
#include "sql/engine.h"

struct SondeRecording {
    Arena *arena;
    const Model *model;
    Monitor monitor;
    bool is_sandboxed;
    SqlEngine *engine; /* Opened by the first query. */
};

/* Runs `function` under a guard, and sets `error`, which may be NULL, either way. */
bool handle_call(GuardedFunction function, void *context, SondeError *error);
