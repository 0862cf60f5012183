/* Trace packets made by reading /proc and /sys. `scratch` may be freed after each call. */
#pragma once

#include "base/intmap.h"
#include "record/host/linux/proc.h"
#include "record/host/linux/trace_file.h"

/* The command lines, parents and threads of those of these processes that still exist. */
void proc_packets_names(TraceFile *file, Arena *scratch, IdList pids);
/* The same for one process that is already known. `command_line` has a NUL after each word. */
void proc_packets_name(TraceFile *file, int32_t pid, int32_t parent, Bytes command_line);

/* What was last written for each process. Start with all zeros but the arena. */
typedef struct {
    Arena *arena;
    IntMap digests;
} MemoryHistory;

/* The memory counters of those processes whose counters have changed. */
void proc_packets_process_memory(TraceFile *file, Arena *scratch, MemoryHistory *history,
                                 IdList pids);
void proc_packets_system_memory(TraceFile *file, Arena *scratch);
/* For drivers that send no cpu_frequency events. Writes nothing if there is no driver. */
void proc_packets_cpu_frequency(TraceFile *file, Arena *scratch);
/* The name of each idle state of each CPU, and the time spent in it so far. */
void proc_packets_idle_states(TraceFile *file, Arena *scratch);
