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
/* The counters of a thread are read one after another, so their times never quite agree. */
#define WHOLE_SHARE 0.995

/* For how long an event's counters were wanted, and for how long they had the hardware. */
typedef struct {
    Bytes name; /* Without its modifier. */
    double enabled_ns, running_ns;
    bool is_taken; /* By a row of the totals. */

    Bytes first_tid, first_cpu, last_tid;
    double thread_enabled_ns; /* What `last_tid` has added to `enabled_ns`. */
} EventTimes;

typedef VEC(EventTimes) EventTimesList;

/* The value in "LABEL,VALUE,". */
static Bytes cut_value(Bytes *row)
{
    bytes_cut(row, ',');
    return bytes_cut(row, ',');
}

/* Rows are like "instructions,tid,7,cpu,-1,count,9,time_enabled,50,time running,25,id,3,". They
 * come event by event, and within that thread by thread. */
static void read_counter(Arena *arena, Bytes row, EventTimesList *events)
{
    Bytes name = bytes_cut(&row, ',');
    Bytes tid = cut_value(&row);
    Bytes cpu = cut_value(&row);
    cut_value(&row);
    double enabled, running;
    if (!bytes_to_real(cut_value(&row), &enabled) || !bytes_to_real(cut_value(&row), &running))
        return;
    /* The same event may follow itself, with another modifier. */
    EventTimes *event = events->len ? &VEC_LAST(events) : NULL;
    if (!event || !bytes_equal(event->name, name) ||
        (bytes_equal(event->first_tid, tid) && bytes_equal(event->first_cpu, cpu))) {
        VEC_PUSH(arena, events, (EventTimes){.name = name, .first_tid = tid, .first_cpu = cpu});
        event = &VEC_LAST(events);
    }
    /* From Android 14 a thread has a counter on each CPU, and all are enabled whenever it runs. */
    if (!bytes_equal(event->last_tid, tid) || bytes_is(tid, "-1"))
        event->thread_enabled_ns = 0;
    event->enabled_ns += MAX_OF(enabled - event->thread_enabled_ns, 0);
    event->thread_enabled_ns = MAX_OF(enabled, event->thread_enabled_ns);
    event->running_ns += running;
    event->last_tid = tid;
}

/* A total that simpleperf made by adding two others has the share of those. */
static double take_counted_share(EventTimesList events, Bytes event)
{
    Bytes bare = bytes_take(event, bytes_find_last_byte(event, ':'));
    EventTimes *found = NULL;
    for (size_t i = 0; i < events.len && (!found || found->is_taken); i++)
        if (bytes_equal(events.items[i].name, event) || bytes_equal(events.items[i].name, bare))
            found = &events.items[i];
    if (!found)
        return 1;
    found->is_taken = true;
    bool is_whole = found->running_ns >= found->enabled_ns * WHOLE_SHARE;
    return is_whole ? 1 : found->running_ns / found->enabled_ns;
}

/* Rows are like "224,page-faults,46.315,K/sec," or "4.83(ms),task-clock,...". No release scales up
 * the count of an event that shared its counter. */
static void read_total(Arena *arena, Bytes row, EventTimesList times, HostCounts *counts)
{
    Bytes amount = bytes_cut(&row, ',');
    Bytes event = bytes_cut(&row, ',');
    double value;
    if (bytes_is(amount, "Total test time") && bytes_to_real(event, &value))
        counts->elapsed_ns = llround(value * NS_PER_SECOND);

    HostCount count = {.supported = true, .is_time = bytes_ends_with(amount, "(ms)")};
    if (!bytes_to_real(bytes_cut(&amount, '('), &value) || !event.len)
        return;
    count.counted = take_counted_share(times, event);
    value *= count.is_time ? NS_PER_MS : 1;
    value = count.counted > 0 ? value / count.counted : 0;
    if (value < 0 || value > MAX_COUNT)
        return;
    count.event = arena_cstring(arena, event);
    count.count = (uint64_t)llround(value);
    VEC_PUSH(arena, &counts->rows, count);
}

static void read_counts(Arena *arena, Bytes text, HostCounts *counts)
{
    EventTimesList times = {0};
    while (text.len) {
        Bytes row = bytes_cut(&text, '\n');
        if (bytes_contains(row, ",time_enabled,"))
            read_counter(arena, row, &times);
        else
            read_total(arena, row, times, counts);
    }
}

static bool count_events(Session *session, const void *context, Error *err)
{
    const StatCall *call = context;
    Simpleperf tool;
    if (!simpleperf_prepare(&tool, session, call->options, err))
        return false;
    const char *arguments = arena_printf(session->arena, "stat --csv --verbose%s",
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
    read_counts(session->arena, reply.output, call->counts);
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
