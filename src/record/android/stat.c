#include <math.h>

#include "base/clock.h"
#include "record/android/simpleperf.h"

typedef struct {
    const AndroidPerfOptions *options;
    HostCounts *counts;
    HostEvents *events;
} StatCall;

/* Larger values are no count, and would not convert. */
#define MAX_COUNT 9e18

/* Rows are like "224,page-faults,46.315,K/sec,(100%)," or "4.83(ms),task-clock,...". */
static void read_row(Arena *arena, Bytes row, HostCounts *counts)
{
    Bytes amount = bytes_cut(&row, ','), event = bytes_cut(&row, ',');
    double value;
    if (bytes_is(amount, "Total test time") && bytes_to_real(event, &value))
        counts->elapsed_ns = llround(value * NS_PER_SECOND);

    HostCount count = {.supported = true, .is_time = bytes_ends_with(amount, "(ms)"), .counted = 1};
    if (!bytes_to_real(bytes_cut(&amount, '('), &value) || !event.len)
        return;
    value *= count.is_time ? NS_PER_MS : 1;
    if (value < 0 || value > MAX_COUNT)
        return;
    count.event = arena_cstring(arena, event);
    count.count = (uint64_t)llround(value);
    while (row.len) {
        Bytes cell = bytes_cut(&row, ',');
        if (bytes_eat(&cell, "(") && bytes_to_real(bytes_cut(&cell, '%'), &value))
            count.counted = value / 100;
    }
    VEC_PUSH(arena, &counts->rows, count);
}

static bool count_events(Session *session, const void *context, Error *err)
{
    const StatCall *call = context;
    Simpleperf tool;
    if (!simpleperf_prepare(&tool, session, call->options, err))
        return false;
    const char *arguments = arena_printf(session->arena, "stat --csv%s",
                                         simpleperf_event_option(&tool, call->options->events));
    AdbReply reply;
    bool ok = simpleperf_run(&tool, arguments, err) &&
              adb_shell(&session->adb, "reading the counts",
                        arena_printf(session->arena, "cat %s", session->recording), &reply, err);
    /* Counts are no recording, and cannot be fetched later. */
    session->is_recording = session->keeps_recording = false;
    if (!ok)
        return false;
    *call->counts = (HostCounts){.elapsed_ns = session->elapsed_ns};
    for (Bytes rest = reply.output; rest.len;)
        read_row(session->arena, bytes_cut(&rest, '\n'), call->counts);
    return call->counts->rows.len > 0 ||
           error_set(err, ERROR_IO, "simpleperf counted nothing: %.*s", BYTES_ARG(reply.output));
}

bool android_stat(Arena *arena, const AndroidPerfOptions *options, Monitor *monitor,
                  HostCounts *counts, Error *err)
{
    return session_run(arena, options->target.serial, monitor, count_events,
                       &(StatCall){options, .counts = counts}, NULL, err);
}

static const char *kind_of_heading(Bytes heading)
{
    static const char *const kinds[] = {"cache", "hardware", "software", "tracepoint"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_contains(heading, kinds[i]))
            return kinds[i];
    return "pmu";
}

static bool list_events(Session *session, const void *context, Error *err)
{
    const StatCall *call = context;
    Simpleperf tool;
    AdbReply reply;
    if (!simpleperf_install(&tool, session, call->options, err) ||
        !adb_shell(&session->adb, "listing events",
                   arena_printf(session->arena, "%s list", tool.program), &reply, err))
        return false;
    const char *kind = NULL;
    for (Bytes rest = reply.output; rest.len;) {
        Bytes line = bytes_cut(&rest, '\n');
        if (bytes_eat(&line, "List of "))
            kind = kind_of_heading(line);
        else if (kind && bytes_eat(&line, "  ") && line.len && !strchr("# ", line.ptr[0]))
            VEC_PUSH(session->arena, call->events,
                     (HostEvent){arena_cstring(session->arena, bytes_cut_word(&line)), kind});
    }
    return kind || error_set(err, ERROR_IO, "simpleperf failed: %.*s", BYTES_ARG(reply.output));
}

bool android_list_events(Arena *arena, const AndroidPerfOptions *options, Monitor *monitor,
                         HostEvents *events, Error *err)
{
    return session_run(arena, options->target.serial, monitor, list_events,
                       &(StatCall){options, .events = events}, NULL, err);
}
