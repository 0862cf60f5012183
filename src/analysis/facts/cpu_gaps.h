/* When a CPU began to lose events that later resumed. A run that reaches such a time has no known
 * end, and so counts nothing. */
#pragma once

#include "model/model.h"

typedef struct {
    int64_t ts, cpu;
} CpuGap;

typedef VEC(CpuGap) CpuGaps;

/* Those of the CPUs below `cpu_count`, in order of time. */
CpuGaps cpu_gaps_list(Arena *arena, const Model *model, size_t cpu_count);
