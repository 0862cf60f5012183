/* Recording on the machine that Sonde runs on. linux/ implements all of it; other/ refuses each
 * call with a message that says what works there instead.
 *
 * A call blocks until its target exits, its duration passes or the monitor is asked to stop, and
 * keeps the recording in each case. Progress, fallbacks and losses go to the monitor. A zero or
 * NULL option means its default. Outputs are written in place, so a killed recorder leaves a
 * readable file; a call that fails before recording starts leaves none. */
#pragma once

#include "base/monitor.h"
#include "base/vec.h"
#include "record/host/command_end.h"

/* False where every call below is refused. */
extern const bool host_can_record;

/* What to watch: a command, running processes, or everything. With `system`, a command only sets
 * how long the recording lasts. */
typedef struct {
    /* Ends with NULL. If it outlasts the recording, it and its descendants get SIGTERM. */
    const char *const *command;
    bool waits_for_descendants; /* The command lasts until they have all ended too. */
    bool shows_progress;        /* Also while a command runs, whose output it could spoil. */
    bool is_silent;             /* The command's standard streams are /dev/null. */
    const int32_t *pids;        /* With their threads and descendants, present and future. */
    size_t pid_count;
    bool system;
    int64_t duration_ns; /* Zero is no limit. */
} HostTarget;

typedef struct {
    int64_t elapsed_ns;
    uint64_t bytes;
    uint64_t samples; /* Or ftrace events. */
    uint64_t lost;
    CommandEnd command;
} HostResult;

/* CPU profiles, written as perf.data. */

typedef enum { HOST_CALL_GRAPH_DWARF, HOST_CALL_GRAPH_FP, HOST_CALL_GRAPH_NONE } HostCallGraph;

typedef struct {
    HostTarget target;
    const char *output;
    StringList events;  /* Default: cpu-cycles, or cpu-clock without hardware counters. */
    uint64_t frequency; /* Samples a second. Default: 4,000, and every hit of a tracepoint. */
    uint64_t period;    /* Events a sample, instead of `frequency`. */
    HostCallGraph call_graph;
    uint32_t stack_bytes;  /* Copied with each sample for DWARF unwinding. Default: up to 32 KiB. */
    uint64_t buffer_bytes; /* Ring buffer of each CPU. */
    bool compresses;
} HostCpuOptions;

bool host_record_cpu(Arena *arena, const HostCpuOptions *options, Monitor *monitor,
                     HostResult *result, Error *err);

/* Event counts. */

typedef struct {
    HostTarget target;
    StringList events; /* Default: the common software and hardware events. */
} HostStatOptions;

typedef struct {
    const char *event;
    bool supported;
    bool is_time;   /* `count` is in nanoseconds. */
    uint64_t count; /* Scaled up to the whole run if the counter was shared with other events. */
    double counted; /* Share of the run during which it counted, 0 to 1. */
} HostCount;

typedef struct {
    VEC(HostCount) rows;
    int64_t elapsed_ns;
    CommandEnd command;
} HostCounts;

/* The result lives in `arena`. */
bool host_stat(Arena *arena, const HostStatOptions *options, Monitor *monitor, HostCounts *counts,
               Error *err);

typedef struct {
    const char *name;
    const char *kind; /* "hardware", "cache", "software", "pmu" or "tracepoint". */
} HostEvent;

typedef VEC(HostEvent) HostEvents;

/* The events that this user can count here. The result lives in `arena`. */
bool host_list_events(Arena *arena, Monitor *monitor, HostEvents *events, Error *err);

/* System traces, written in Perfetto's format. Process and thread names and atrace-style markers
 * are always recorded. */

typedef struct {
    HostTarget target; /* The whole system is traced; this says only for how long. */
    const char *output;
    bool cpu;    /* The `cpu` preset; the default when nothing else is asked for. */
    bool memory; /* The `memory` preset. */
    /* Further ftrace events ("irq/softirq_entry"), whole groups of them, or categories ("sched").
     */
    StringList events;
    uint64_t buffer_bytes;   /* The kernel's buffers, for all CPUs together. */
    uint64_t max_file_bytes; /* Recording ends on reaching this size. */
    int64_t poll_ns;         /* Period of the memory counters. Default: 250 ms. */
} HostTraceOptions;

bool host_record_trace(Arena *arena, const HostTraceOptions *options, Monitor *monitor,
                       HostResult *result, Error *err);

/* Native heap profiles of a command and its descendants, written in Perfetto's format. */

typedef struct {
    HostTarget target; /* It must be a command. */
    const char *output;
    uint64_t interval_bytes; /* Mean distance between samples. Default: 4,096. 1 records all. */
    int64_t every_ns;        /* Period of dumps. Default: only one, at the end. */
} HostHeapOptions;

bool host_record_heap(Arena *arena, const HostHeapOptions *options, Monitor *monitor,
                      HostResult *result, Error *err);

/* What can be recorded here. */

typedef struct {
    const char *name; /* "CPU profiles" */
    bool ok;
    const char *detail; /* What was found. */
    const char *fix;    /* What to do about it, or NULL. */
} HostCheck;

typedef VEC(HostCheck) HostChecks;

/* Tries each facility, changing nothing. The result lives in `arena`. */
HostChecks host_check(Arena *arena);
