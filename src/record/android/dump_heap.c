#include "record/android/dump_heap.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/android/launch.h"

enum { API_HAS_TOYBOX = 23, API_COLLECTS_FIRST = 28, API_DUMPS_BITMAPS = 35 };

#define POLL_INTERVAL (100 * NS_PER_MS)
/* ART measures the whole dump before it writes any of it. */
#define PATIENCE_IN_TIMEOUTS 4
/* The last record of a dump: its tag, and zeros for its time and length. */
#define HPROF_END "2c 00 00 00 00 00 00 00 00"

/* `am` waits for the app only from Android 10, and then for longer than one step may take. */
#define START_SCRIPT                                                                               \
    "trap '' HUP; sh -c 'am dumpheap%s%s%s %d $0/heap.hprof >$0/am.log 2>&1; echo $? "             \
    ">$0/am.status' "                                                                              \
    "$d </dev/null >/dev/null 2>&1 &"
#define STATE_SCRIPT                                                                               \
    "s=running; [ -s $d/am.status ] && read s <$d/am.status; echo $s; "                            \
    "echo $(tail -c 9 $d/heap.hprof 2>/dev/null | od -An -tx1); cat $d/am.log"

typedef struct {
    const DumpHeapOptions *options;
    const char **obstacle;
} Request;

static bool fail_refused(const App *app, Bytes log, Error *err)
{
    /* A Java exception is a heading, its message, and then its stack. */
    Bytes line = {0};
    while (log.len && !bytes_contains(line, "Exception: ") && !bytes_starts_with(line, "Error") &&
           !bytes_contains(line, "FAILED"))
        line = bytes_cut(&log, '\n');
    return error_set(err, ERROR_IO,
                     "the device did not dump the heap of %s: %.*s\n"
                     "Bring the app to the front and try again. `adb logcat` may say more.",
                     app->name, BYTES_ARG(line));
}

/* The dump is whole once it has its last record. The app may die or hang before that. */
static bool await_dump(Session *session, App *app, Error *err)
{
    int32_t pid = app->pids.items[0];
    int64_t grew_at = clock_monotonic(), last_size = -1;
    for (bool is_alive = true;; session_sleep(session, POLL_INTERVAL)) {
        AdbReply reply;
        int64_t size;
        if (!session_shell(session, "waiting for the heap dump", STATE_SCRIPT, &reply, err) ||
            !adb_file_size(&session->adb, session->recording, &size, err))
            return false;
        Bytes status = bytes_cut(&reply.output, '\n'), ending = bytes_cut(&reply.output, '\n');
        bool has_ended = !bytes_is(status, "running");
        if (has_ended && size == last_size && bytes_is(ending, HPROF_END))
            return true;
        if (has_ended && (!bytes_is(status, "0") || bytes_contains(reply.output, "Exception")))
            return fail_refused(app, reply.output, err);
        if (!is_alive && size == last_size)
            return error_set(err, ERROR_IO,
                             "%s ended while its heap was being dumped\n"
                             "Dumping freezes it, so do not touch it meanwhile.",
                             app->name);
        grew_at = size == last_size ? grew_at : clock_monotonic();
        last_size = size;
        if (clock_monotonic() - grew_at > PATIENCE_IN_TIMEOUTS * session->adb.timeout)
            return error_set(err, ERROR_IO,
                             "%s did not finish its heap dump\n"
                             "Its main thread may be stuck, or the device's storage full.",
                             app->name);
        monitor_progress(session->monitor, "Dumping the heap", (uint64_t)MAX_OF(size, 0), 0);
        if (!app_find_processes(&session->adb, session->device.api, app, err))
            return false;
        is_alive = false;
        for (size_t i = 0; i < app->pids.len; i++)
            is_alive |= app->pids.items[i] == pid;
    }
}

static bool dump(Session *session, const void *context, Error *err)
{
    const Request *request = context;
    const DumpHeapOptions *options = request->options;
    const AndroidTarget *target = &options->target;
    int api = session->device.api;
    if (api < API_HAS_TOYBOX) {
        *request->obstacle = "the device is older than Android 6";
        return true;
    }
    App app;
    AppRequest choice = {.name = target->app, .user = target->user, .launches = target->launch};
    if (!app_inspect(&session->adb, api, choice, &app, err))
        return false;
    if (!app.is_installed && !app.pids.len)
        return app_fail_missing(&session->adb, &app, err);
    if (app.access != APP_DEBUGGABLE && !session->device.is_debug) {
        *request->obstacle = "the app is not debuggable";
        return true;
    }
    if (options->with_bitmaps && api < API_DUMPS_BITMAPS)
        return error_set(
            err, ERROR_UNSUPPORTED,
            "--bitmaps needs Android 15\nBefore Android 8, every dump has the pixels without it.");
    Launch launch;
    if (target->launch &&
        (!launch_prepare(&launch, session, &app, target->activity, err) ||
         !launch_start(&launch, err) || !app_find_processes(&session->adb, api, &app, err)))
        return false;
    if (app.pids.len == 0)
        return app_fail_not_running(&app, err);
    if (!session_make_folder(session, err))
        return false;

    int64_t started_at = clock_monotonic();
    session->recording = file_join(session->arena, session->folder, "heap.hprof");
    const char *script = arena_printf(
        session->arena, START_SCRIPT, app.user_option, api >= API_COLLECTS_FIRST ? " -g" : "",
        options->with_bitmaps ? " -b png" : "", (int)app.pids.items[0]);
    if (!session_shell(session, "dumping the heap", script, NULL, err) ||
        !await_dump(session, &app, err))
        return false;
    session->elapsed_ns = clock_monotonic() - started_at;
    session->keeps_recording = true;
    bool found;
    return session_collect(session, options->output, &found, err) &&
           (found || error_set(err, ERROR_IO, "the heap dump has vanished from the device"));
}

bool android_dump_heap(Arena *arena, const DumpHeapOptions *options, Monitor *monitor,
                       AndroidResult *result, const char **obstacle, Error *err)
{
    *obstacle = NULL;
    return session_run(arena, options->target.serial, monitor, dump, &(Request){options, obstacle},
                       result, err);
}
