/* Time on a CPU, in runs whose ends are known. The idle thread's does not count. */
#pragma once

#include "model/derived.h"

/* Higher CPU numbers are counted for their threads but not listed. */
enum { CPU_TIME_MAX_CPUS = 4096 };

typedef struct {
    int64_t total;
    int64_t *by_thread, *by_process; /* By utid and upid. */
    int64_t *by_cpu;
    size_t cpu_count; /* One more than the highest that ran anything. Zero without `sched`. */
} CpuTime;

extern const Derivation cpu_time_derivation; /* That of the whole system. */

/* By CPU: the time for which the recording tells what ran there. Other sources can start earlier
 * or end later than scheduling does, and a CPU can lose events. */
const int64_t *cpu_time_observed(Arena *arena, const Model *model, size_t cpu_count);

/* `in_app` narrows it; see analysis/facts/app.h. The arrays may be shared, so only read them. */
CpuTime cpu_time_measure(Arena *arena, const Model *model, const bool *in_app);
