/* Opens perf events on a session's target, asking for less where the kernel allows less. */
#pragma once

#include "record/host/linux/perf/event_names.h"
#include "record/host/linux/session.h"

enum {
    ANY_CPU = -1,
    ANY_THREAD = -1,
    THIS_THREAD = 0,
    READ_LOST_SAMPLES = 1 << 4, /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
};

/* Where events are opened: on each of these threads on each of these CPUs. */
typedef struct {
    IdList threads;
    IdList cpus;
    IdList processes;  /* Those that were running already. Empty for a command or the system. */
    bool starts_later; /* The kernel starts the events when the command is executed. */
} Scope;

typedef struct {
    int fd;
    size_t cpu_index; /* In the scope's `cpus`. */
} Counter;

/* One event, in all of a scope. */
typedef struct {
    EventSpec spec;
    VEC(Counter) counters;
    bool kernel_refused; /* So it counts only user space, and ":u" was added to its name. */
} Event;

typedef VEC(Event) Events;

/* Samples need `per_cpu`: the kernel gives an inherited event a buffer only then. */
bool counters_scope(const Session *session, bool per_cpu, Scope *scope, Error *err);

/* Opens `event->spec`, stopped, for as long as `arena` lives. An event that this machine lacks is
 * ERROR_UNSUPPORTED. A refusal is ERROR_PERMISSION, and names the setting and the fix. */
bool counters_open(Arena *arena, const Scope *scope, Event *event, Error *err);

/* An event that counts nothing, on the clock of all recordings. Anyone who may sample may open it.
 */
EventSpec counters_dummy(void);

/* Tries the named event on this thread, or with ANY_THREAD on the system. Leaves nothing open. */
bool counters_probe(Arena *arena, const char *name, int32_t thread, Error *err);

/* Tells the user if the kernel was left out of any event. */
void counters_explain(Arena *arena, Events events, Monitor *monitor);

void counters_start(const Scope *scope, Events events);
void counters_stop(Events events);

/* The count of the whole time for which an event was enabled, from the part when it had a counter.
 */
static inline uint64_t counters_scale(uint64_t count, uint64_t enabled_ns, uint64_t running_ns)
{
    return running_ns ? (uint64_t)((__uint128_t)count * enabled_ns / running_ns) : 0;
}
