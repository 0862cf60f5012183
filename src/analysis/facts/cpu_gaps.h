/* When a CPU began to lose events that later resumed. A run that reaches such a time has no known
 * end, and so counts nothing. */
#pragma once

#include "model/notes.h"

/* The times at which one CPU's gaps begin, and the stretch between two that was asked about last.
 */
typedef struct {
    VEC(int64_t) starts;
    int64_t previous, next;
} CpuGaps;

/* One for each CPU below `cpu_count`. Asking changes them, so each thread needs its own. */
CpuGaps *cpu_gaps_list(Arena *arena, const Model *model, size_t cpu_count);

void cpu_gaps_seek(CpuGaps *gaps, int64_t ts);

/* Whether a run on that CPU counts nothing. It is quickest for runs in either order of time. */
static inline bool cpu_gaps_void_run(CpuGaps *gaps, int64_t ts, int64_t dur)
{
    if (UNLIKELY(ts <= gaps->previous || ts > gaps->next))
        cpu_gaps_seek(gaps, ts);
    return gaps->next != INT64_MAX && dur > span_length((TimeSpan){ts, gaps->next});
}
