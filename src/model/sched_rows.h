/* The part of model/sched.h that fills `sched`. It gets events whose threads are settled and asks
 * the model nothing, so it can work on a core of its own. */
#pragma once

#include "model/schema_trace.h"

/* A thread gets a CPU. */
typedef struct {
    int64_t ts;
    Utid utid;
    int32_t priority;
    StrId earlier_state; /* In which the turn before it left its thread. */
    uint16_t cpu;
    bool ends_earlier; /* Otherwise events were lost, or there was none. */
} CpuTurn;

/* It keeps its table apart from the model's until it finishes. Any rows then replace those. */
typedef struct CpuTurns CpuTurns;

CpuTurns *cpu_turns_new(Arena *arena, Model *model);
void cpu_turns_add(CpuTurns *writer, const CpuTurn *turns, size_t count);
/* Whether it had any rows. */
bool cpu_turns_finish(CpuTurns *writer, Model *model);
