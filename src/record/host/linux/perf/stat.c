/* Counting events, and listing those that can be counted. */
#include <unistd.h>

#include "record/host/linux/perf/counters.h"

static StringList default_events(Arena *arena, const HostTarget *target)
{
    static const char *const common[] = {
        "context-switches", "cpu-migrations",      "page-faults",  "cpu-cycles",
        "instructions",     "branch-instructions", "branch-misses"};
    StringList names = {0};
    VEC_PUSH(arena, &names, target->system ? "cpu-clock" : "task-clock");
    for (size_t i = 0; i < COUNT_OF(common); i++)
        VEC_PUSH(arena, &names, common[i]);
    return names;
}

/* An event that the machine lacks is left without counters, as long as there is another. */
static bool open_events(Arena *arena, const Scope *scope, StringList names, Events *events,
                        Error *err)
{
    bool any_open = false;
    for (size_t i = 0; i < names.len; i++) {
        Event event = {0};
        if (!event_names_parse(arena, names.items[i], &event.spec, err))
            return false;
        event.spec.attr.read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        if (counters_open(arena, scope, &event, err))
            any_open = true;
        else if (err->kind == ERROR_UNSUPPORTED)
            event.counters.len = 0;
        else
            return false;
        VEC_PUSH(arena, events, event);
    }
    return any_open;
}

static HostCount read_event(Arena *arena, const Event *event)
{
    HostCount row = {.event = arena_cstring(arena, bytes_of(event->spec.name)),
                     .supported = event->counters.len > 0,
                     .is_time = event_is_clock(&event->spec.attr)};
    uint64_t enabled = 0;
    uint64_t running = 0;
    for (size_t i = 0; i < event->counters.len; i++) {
        struct {
            uint64_t count, enabled, running;
        } reading;
        if (read(event->counters.items[i].fd, &reading, sizeof reading) != sizeof reading)
            continue;
        row.count += counters_scale(reading.count, reading.enabled, reading.running);
        enabled += reading.enabled;
        running += reading.running;
    }
    /* A target that slept throughout was not missed. */
    row.counted = enabled ? (double)running / (double)enabled : row.supported;
    return row;
}

static bool count_events(Arena *arena, Session *session, StringList names, HostCounts *counts,
                         Error *err)
{
    Scope scope;
    Events events = {0};
    if (!counters_scope(session, false, &scope, err) ||
        !open_events(session->arena, &scope, names, &events, err))
        return false;
    counters_explain(session->arena, events, session->monitor);
    counters_start(&scope, events);
    if (!session_start(session, err))
        return false;
    while (session_wait(session, SESSION_TICK_NS))
        session_progress(session, 0, NULL);
    counters_stop(events);
    session_end(session);

    *counts =
        (HostCounts){.elapsed_ns = session->result.elapsed_ns, .command = session->result.command};
    for (size_t i = 0; i < events.len; i++)
        VEC_PUSH(arena, &counts->rows, read_event(arena, &events.items[i]));
    return true;
}

bool host_stat(Arena *arena, const HostStatOptions *options, Monitor *monitor, HostCounts *counts,
               Error *err)
{
    Arena *scratch = arena_new(arena);
    StringList names =
        options->events.len ? options->events : default_events(scratch, &options->target);
    Session *session = session_new(scratch, &options->target, (StringList){0}, monitor, err);
    bool ok = session && count_events(arena, session, names, counts, err);
    arena_free(scratch);
    return ok;
}

bool host_list_events(Arena *arena, Monitor *monitor, HostEvents *events, Error *err)
{
    if (!counters_probe(arena, "task-clock", THIS_THREAD, err))
        return false;
    HostEvents known = {0};
    event_names_builtin(arena, &known);
    *events = (HostEvents){0};
    Error refusal;
    for (size_t i = 0; i < known.len; i++)
        if (counters_probe(arena, known.items[i].name, THIS_THREAD, &refusal))
            VEC_PUSH(arena, events, known.items[i]);
    if (!event_names_tracepoints(arena, events, &refusal))
        monitor_info(monitor, "Tracepoints are not listed: %s", refusal.message);
    return true;
}
