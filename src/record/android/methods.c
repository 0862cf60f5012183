/* A method trace, through `am profile`. The app writes it, and ends it with a text. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/android/launch.h"

enum { API_STREAMS = 26 };

#define LOOK_PERIOD (100 * NS_PER_MS)
#define IS_WHOLE_SCRIPT "[ \"$(tail -c 5 %s)\" = '*end' ]"

static bool check_allowed(const Session *session, const App *app, Error *err)
{
    if (session->device.api < API_STREAMS)
        return error_set(err, ERROR_UNSUPPORTED, "--methods needs Android 8");
    return app->access != APP_CLOSED || session->device.is_debug ||
           app_fail_closed(app, &session->device, err);
}

static bool start_running(Session *session, const App *app, const char *how, Error *err)
{
    if (app->pids.len == 0)
        return app_fail_not_running(app, err);
    AdbReply reply;
    const char *script =
        arena_printf(session->arena, "am profile start%s%s %d %s 2>&1", app->user_option, how,
                     (int)app->pids.items[0], session->recording);
    if (!session_shell(session, "starting the method trace", script, &reply, err))
        return false;
    if (reply.status == 0 && !bytes_contains(reply.output, "Exception") &&
        !bytes_contains(reply.output, "FAILED"))
        return true;
    return error_set(
        err, ERROR_IO,
        "the device did not trace %s: %.*s\n"
        "The app must be debuggable or profileable.",
        app->name, BYTES_ARG(bytes_take(reply.output, bytes_find(reply.output, BYTES("\n\tat ")))));
}

static bool start_afresh(Session *session, App *app, const char *activity, const char *how,
                         Error *err)
{
    Launch launch;
    if (!launch_prepare(&launch, session, app, activity, err))
        return false;
    launch.script = arena_printf(session->arena, "am start --start-profiler %s%s%s",
                                 session->recording, how, launch.script + strlen("am start"));
    return launch_start(&launch, err);
}

static void await_end(Session *session, int64_t duration)
{
    int64_t started_at = clock_monotonic();
    while (!monitor_stop_requested(session->monitor) &&
           (!duration || session->elapsed_ns < duration)) {
        monitor_progress(session->monitor, "Recording", (uint64_t)session->elapsed_ns,
                         (uint64_t)duration);
        session_sleep(session,
                      duration ? MIN_OF(duration - session->elapsed_ns, LOOK_PERIOD) : LOOK_PERIOD);
        session->elapsed_ns = clock_monotonic() - started_at;
    }
    monitor_progress_end(session->monitor);
}

static bool record(Session *session, const void *context, Error *err)
{
    const AndroidCpuOptions *options = context;
    const AndroidTarget *target = &options->perf.target;
    App app;
    AppRequest choice = {.name = target->app, .user = target->user, .launches = target->launch};
    if (!app_inspect(&session->adb, session->device.api, choice, &app, err))
        return false;
    if (!app.is_installed && !app.pids.len)
        return app_fail_missing(&session->adb, &app, err);
    if (!check_allowed(session, &app, err) || !session_make_folder(session, err))
        return false;

    Arena *arena = session->arena;
    session->recording = file_join(arena, session->folder, "methods.trace");
    const char *stop = arena_printf(arena, "am profile stop%s %s >/dev/null 2>&1", app.user_option,
                                    adb_quote(&session->adb, app.name));
    uint64_t interval_us = options->frequency ? MAX_OF(1000000 / options->frequency, 1) : 0;
    const char *how = interval_us
                          ? arena_printf(arena, " --streaming --sampling %" PRIu64, interval_us)
                          : " --streaming";
    if (!session_on_exit(session, stop, err) ||
        !(target->launch ? start_afresh(session, &app, target->activity, how, err)
                         : start_running(session, &app, how, err)))
        return false;
    session->adb.is_cancellable = false; /* From here on, a stop keeps the trace. */
    session->keeps_recording = true;
    await_end(session, target->duration_ns);

    AdbReply ignored; /* The app may have ended. */
    bool is_whole, found;
    if (!session_shell(session, "stopping the method trace", stop, &ignored, err) ||
        !session_await(session, "waiting for the method trace",
                       arena_printf(arena, IS_WHOLE_SCRIPT, session->recording),
                       session->adb.timeout, &is_whole, err) ||
        !session_collect(session, options->output, &found, err))
        return false;
    if (found && !is_whole)
        monitor_warn(session->monitor,
                     "%s did not finish its trace, so the last calls are missing\n"
                     "It may have ended, or its main thread may be stuck.",
                     app.name);
    return found ||
           error_set(err, ERROR_IO,
                     "%s wrote no method trace\n"
                     "The app must be debuggable or profileable. `adb logcat` may say more.",
                     app.name);
}

bool android_record_methods(Arena *arena, const AndroidCpuOptions *options, Monitor *monitor,
                            AndroidResult *result, Error *err)
{
    return session_run(arena, options->perf.target.serial, monitor, record, options, result, err);
}
