/* The names of perf events: "cpu-cycles", "L1-dcache-load-misses", "sched:sched_switch", "msr/tsc/"
 * or a raw "r1c2", each with optional letters after a colon: "u" for user space, "k" for the
 * kernel, and "p" to "ppp" or "P" for precise addresses. */
#pragma once

#include <linux/perf_event.h>

#include "record/host/host.h"

typedef struct {
    const char *name;
    struct perf_event_attr attr;
    const char *tracepoint_group; /* With `tracepoint_format`, only for a tracepoint. */
    Bytes tracepoint_format;
} EventSpec;

/* Fills in the type, the configuration and the exclusions. An unknown name is ERROR_USAGE. */
bool event_names_parse(Arena *arena, const char *name, EventSpec *spec, Error *err);

/* Appends every name but those of tracepoints, whether or not this machine can count it. */
void event_names_builtin(Arena *arena, HostEvents *events);
bool event_names_tracepoints(Arena *arena, HostEvents *events, Error *err);

static inline bool event_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
