/* Adds counter values during an import, in order of time. */
#pragma once

#include "model/threads.h"
#include "model/tracks.h"

static inline RowId counters_add(Model *model, int64_t ts, RowId track, double value)
{
    return counter_append(model, &(CounterRow){ts, track, value, NO_ROW});
}

/* A counter of a process that is reported by one of its threads. If the import never learns the
 * thread's process, the values stay on a track of the thread. */
typedef struct {
    const TrackKind *of_process, *of_thread;
} ProcessCounterKind;

extern const ProcessCounterKind process_counter_memory;
extern const ProcessCounterKind process_counter_oom_score_adj;

typedef struct Counters Counters;

/* Lives as long as `arena`. One for each model. */
Counters *counters_new(Arena *arena, Model *model, Threads *threads, Tracks *tracks);

/* The value may have no track until counters_finish. */
void counters_add_through_thread(Counters *counters, const ProcessCounterKind *kind, StrId label,
                                 Utid utid, int64_t ts, double value);
/* A pid of zero means the total of all processes. */
void counters_add_gpu_memory(Counters *counters, int64_t ts, uint32_t gpu, uint32_t pid,
                             double size);

void counters_finish(Counters *counters);
