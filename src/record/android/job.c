#include "record/android/job.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/units.h"

/* Each look starts a shell on the device, which shows in the recording, so looks are rare. */
#define FIRST_LOOK_PERIOD (25 * NS_PER_MS)
#define LONGEST_LOOK_PERIOD (2 * NS_PER_SECOND)
#define PROGRESS_PERIOD (100 * NS_PER_MS)

enum { FINISH_TIMEOUTS = 4, LAST_LINES = 6 };

typedef struct {
    bool wants_stop;
    int64_t stopped_at; /* When it was first asked to stop, or zero. */
    int64_t lost_at;    /* When the link was lost, or zero. */
    int64_t period;
} Waiting;

/* The inner shell exists to learn the pid, which Android 9's perfetto does not print. */
#define RUN_SCRIPT                                                                                 \
    "d=$0; { cat %s | sh -c 'echo $$ >$0/pid && echo " JOB_STARTED " && exec \"$@\"' $d %s; "      \
    "echo $? >$d/status; } %s; : >$d/done"

/* A mere subshell would not do: Android's keeps copies of adb's pipes, and adb waits for them. */
#define START_SCRIPT                                                                               \
    "rm -f $d/done $d/pid $d/status $d/stopping; : >$d/log || exit; trap '' HUP; "                 \
    "sh -c %s $d </dev/null >/dev/null 2>&1 & echo $! >$d/job"

/* A second signal would kill perfetto, so a repeated attempt must not send one. */
#define STOP_SCRIPT "[ ! -e $d/stopping ] && " JOB_FIND_SCRIPT " && kill -%s $p && : >$d/stopping; "

#define LOOK_SCRIPT                                                                                \
    "if " JOB_RUNS_SCRIPT                                                                          \
    "; then echo running; %s; else echo ended $(cat $d/status 2>/dev/null); cat $d/log; fi"

static bool look(Job *job, const char *step, const char *prelude, bool wants_log, Error *err)
{
    Session *session = job->session;
    const char *script =
        arena_printf(session->arena, "%s" LOOK_SCRIPT, prelude, wants_log ? "cat $d/log" : "true");
    AdbReply reply;
    if (!session_shell(session, step, script, &reply, err))
        return false;
    job->log = reply.output;
    Bytes state = bytes_cut(&job->log, '\n');
    job->ended = bytes_eat(&state, "ended");
    int64_t status;
    job->status = bytes_to_int(bytes_trim(state), &status) ? (int)status : JOB_NO_STATUS;
    return true;
}

static bool await_line(Job *job, const char *step, const char *line, Error *err)
{
    Session *session = job->session;
    int64_t deadline = clock_monotonic() + session->adb.timeout / (job->may_be_mute ? 4 : 1);
    while (look(job, step, "", true, err)) {
        if (job->ended || bytes_contains(job->log, line))
            return true;
        if (clock_monotonic() > deadline)
            return job->may_be_mute ||
                   error_set(err, ERROR_IO,
                             "%s did not start recording within %s\n"
                             "Look for the cause in `adb logcat -s %s`, or restart the device.",
                             job->name, units_format(UNIT_NS, (double)session->adb.timeout).text,
                             job->name);
        session_sleep(session, FIRST_LOOK_PERIOD);
    }
    return false;
}

bool job_start(Job *job, const char *command, Bytes input, const char *ready_line, Error *err)
{
    Session *session = job->session;
    Arena *arena = session->arena;
    const char *source = input.len ? arena_printf(arena, "%s/input", session->folder) : "/dev/null";
    if (input.len && !adb_push_bytes(&session->adb, "sending the config", input, source, err))
        return false;
    const char *step = arena_printf(arena, "starting %s", job->name);
    const char *run =
        arena_printf(arena, RUN_SCRIPT, source, command,
                     job->log_route == JOB_LOG_TO_FILE ? ">$d/log 2>&1" : "2>&1 | cat >$d/log");
    const char *script = arena_printf(arena, START_SCRIPT, adb_quote(&session->adb, run));
    if (!session_shell(session, step, script, NULL, err) || !await_line(job, step, ready_line, err))
        return false;
    job->started_at = clock_monotonic();
    session->adb.is_cancellable = false;
    session->is_recording = !job->ended;
    session->keeps_recording = true;
    return true;
}

static int64_t expected_end(const Job *job)
{
    return job->duration_ns ? job->started_at + job->duration_ns : INT64_MAX;
}

static bool wants_stop(const Job *job, const Waiting *waiting)
{
    const Session *session = job->session;
    /* A recorder's timer stands still while the device sleeps. */
    bool is_overdue =
        clock_monotonic() - job->overrun_ns - session->adb.timeout > expected_end(job);
    return waiting->wants_stop || is_overdue || monitor_stop_requested(session->monitor);
}

static void show_progress(const Job *job, const Waiting *waiting)
{
    Monitor *monitor = job->session->monitor;
    int64_t now = clock_monotonic();
    char step[64];
    snprintf(step, sizeof step, "Recording (Ctrl-C ends): %.1f s",
             (double)(now - job->started_at) / NS_PER_SECOND);
    if (waiting->lost_at)
        monitor_progress(monitor, "Waiting for the device", 0, 0);
    else if (waiting->wants_stop || waiting->stopped_at || now >= expected_end(job))
        monitor_progress(monitor, "Finishing", 0, 0);
    else
        monitor_progress(monitor, step, (uint64_t)(now - job->started_at),
                         (uint64_t)job->duration_ns);
}

/* Sleeps until it is time to look again: sooner around the start and the end. */
static void pause_between_looks(const Job *job, Waiting *waiting)
{
    int64_t now = clock_monotonic(), next = now + waiting->period;
    waiting->period = MIN_OF(waiting->period * 3 / 2, LONGEST_LOOK_PERIOD);
    if (now < expected_end(job) && next >= expected_end(job)) {
        next = expected_end(job);
        waiting->period = FIRST_LOOK_PERIOD;
    }
    for (; now < next; now = clock_monotonic()) {
        if (!waiting->stopped_at && !waiting->lost_at && wants_stop(job, waiting))
            return;
        show_progress(job, waiting);
        session_sleep(job->session, MIN_OF(next - now, PROGRESS_PERIOD));
    }
}

/* Whether to keep trying a device that does not answer. */
static bool outlast_lost_link(const Job *job, Waiting *waiting)
{
    const Session *session = job->session;
    int64_t now = clock_monotonic();
    if (!waiting->lost_at) {
        waiting->lost_at = now;
        monitor_warn(session->monitor, "the device is out of reach; it goes on recording");
    }
    int64_t needed_from = MAX_OF(waiting->lost_at, job->duration_ns ? expected_end(job) : 0);
    return now - session->adb.timeout < needed_from && !monitor_stop_requested(session->monitor);
}

/* Finishing takes longer the more was recorded: simpleperf goes through every sample again. */
static bool is_out_of_time(const Job *job, const Waiting *waiting)
{
    int64_t recorded =
        job->started_at ? MIN_OF(waiting->stopped_at, expected_end(job)) - job->started_at : 0;
    return clock_monotonic() - waiting->stopped_at >
           recorded + job->overrun_ns + FINISH_TIMEOUTS * job->session->adb.timeout;
}

static bool wait_for_end(Job *job, Waiting *waiting, Error *err)
{
    Session *session = job->session;
    const char *stop = arena_printf(session->arena, STOP_SCRIPT, job->stop_signal);
    const char *step = arena_printf(session->arena, "waiting for %s", job->name);
    while (!job->ended) {
        pause_between_looks(job, waiting);
        bool stops = waiting->stopped_at || wants_stop(job, waiting);
        if (!look(job, step, stops ? stop : "", false, err)) {
            if (!outlast_lost_link(job, waiting))
                return false;
            adb_reconnect(&session->adb, err);
            continue;
        }
        waiting->lost_at = 0;
        if (stops && !waiting->stopped_at) {
            waiting->stopped_at = clock_monotonic();
            waiting->period = FIRST_LOOK_PERIOD;
        }
        if (!job->ended && waiting->stopped_at && is_out_of_time(job, waiting)) {
            AdbReply ignored;
            job->ended = true;
            job->log = BYTES("it did not finish when asked to, and was killed");
            return session_shell(session, step, JOB_KILL_SCRIPT, &ignored, err);
        }
    }
    return true;
}

static bool finish(Job *job, bool at_once, Error *err)
{
    Waiting waiting = {.wants_stop = at_once, .period = FIRST_LOOK_PERIOD};
    if (!wait_for_end(job, &waiting, err))
        return false;
    int64_t end =
        MIN_OF(waiting.stopped_at ? waiting.stopped_at : clock_monotonic(), expected_end(job));
    job->was_stopped = waiting.stopped_at != 0;
    job->session->elapsed_ns = job->started_at ? end - job->started_at : 0;
    job->session->is_recording = false;
    return true;
}

bool job_wait(Job *job, Error *err)
{
    return finish(job, false, err);
}

bool job_stop(Job *job, Error *err)
{
    return finish(job, true, err);
}

bool job_drive(Job *job, AndroidDriver driver, Error *err)
{
    if (driver.run && !job->ended && !monitor_stop_requested(job->session->monitor))
        driver.run(driver.context);
    return finish(job, driver.run != NULL, err);
}

Bytes job_last_words(const Job *job)
{
    Bytes log = job->log;
    bytes_eat(&log, JOB_STARTED);
    /* tracebox follows any failure with its usage. */
    log = bytes_trim(bytes_take(log, bytes_find(log, BYTES("Tracebox-specific args"))));
    size_t start = log.len;
    for (int lines = 0; start > 0; start--)
        if (log.ptr[start - 1] == '\n' && ++lines == LAST_LINES)
            break;
    return log.len ? bytes_skip(log, start) : BYTES("it gave no reason");
}
