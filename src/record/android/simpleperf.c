#include "record/android/simpleperf.h"

#include "base/clock.h"
#include "record/android/app_fate.h"
#include "record/android/sdk.h"

/* simpleperf loosens these and never puts them back. */
#define PERF_PROPERTIES                                                                            \
    "security.perf_harden debug.perf_event_max_sample_rate debug.perf_cpu_time_max_percent "       \
    "debug.perf_event_mlock_kb"

/* simpleperf removes this, unless it is killed. */
#define TRACEPOINTS_PATH "/data/local/tmp/tracepoint_events"

/* simpleperf takes the app of the current user, and before Android 12 that of user 0. It finds both
 * of these programs through PATH, where the session's folder goes first. */
#define AS_USER_SCRIPT                                                                             \
    "u=%d; mkdir $d/bin && { echo '#!/system/bin/sh'; echo \"echo $u\"; } >$d/bin/am && "          \
    "{ echo '#!/system/bin/sh'; echo \"u=$u\"; echo 'a=$1; shift; PATH=${PATH#*:}; "               \
    "[ \"$1\" = --user ] || set -- --user $u \"$@\"; exec run-as \"$a\" \"$@\"'; } "               \
    ">$d/bin/run-as && chmod 755 $d/bin/*"

/* Only the app may signal the copy of simpleperf that runs as the app. */
#define KILL_COPY_SCRIPT                                                                           \
    JOB_FIND_SCRIPT " && for s in $(grep -l \"^PPid:.$p\\$\" /proc/[0-9]*/status 2>/dev/null); "   \
                    "do s=${s%%/*}; run-as %s%s kill -KILL ${s##*/}; done"

enum { DEVICE_SIGTERM = 15, STATUS_TERMINATED = 128 + DEVICE_SIGTERM };

static bool fail_needs_root(const AndroidDevice *device, const char *what, Error *err)
{
    return error_set(err, ERROR_PERMISSION, "profiling %s needs root\n%s", what,
                     device->is_debug
                         ? "Run `adb root`, which this device allows."
                         : "This is a production build: profile an app with --app, or "
                           "use a userdebug build or an emulator without Google Play.");
}

static bool check_target(Simpleperf *tool, Error *err)
{
    const AndroidTarget *target = &tool->options->target;
    Session *session = tool->session;
    const AndroidDevice *device = &session->device;
    if (!target->app && !target->pid_count && !target->system)
        return error_set(err, ERROR_USAGE,
                         "there is nothing to profile\nGive --app PACKAGE, -p PID or --system.");
    if (target->system && !device->is_root)
        return fail_needs_root(device, "the whole system", err);
    if (!target->app)
        return true;

    App *app = &tool->app;
    if (!app_inspect(
            &session->adb, device->api,
            (AppRequest){.name = target->app, .user = target->user, .launches = target->launch},
            app, err))
        return false;
    if (!app->is_installed && !app->pids.len)
        return app_fail_missing(&session->adb, app, err);
    if (!app->is_installed && !device->is_root)
        return fail_needs_root(device, "a process that is no app", err);
    if (app->access == APP_CLOSED && !device->is_root)
        return app_fail_closed(app, device, err);
    if (app->access == APP_NOT_DEBUGGABLE && app->user != 0 && !device->is_root)
        return error_set(err, ERROR_UNSUPPORTED,
                         "before Android 12, only a debuggable app can be profiled for user %d\n"
                         "Install it for user 0, or use a debuggable build.",
                         app->user);
    /* simpleperf would wait for it for ever. */
    return app->pids.len || target->launch || target->system || app_fail_not_running(app, err);
}

bool simpleperf_install(Simpleperf *tool, Session *session, const AndroidPerfOptions *options,
                        Error *err)
{
    const AndroidDevice *device = &session->device;
    if (device->api < API_ANDROID_5)
        return error_set(err, ERROR_UNSUPPORTED, "simpleperf needs Android 5 or later");
    const char *binary = options->simpleperf;
    if (!binary && (options->ndk || device->api < API_ANDROID_10)) {
        binary = sdk_find_simpleperf(session->arena, options->ndk, device->abi);
        if (!binary && options->ndk)
            return error_set(err, ERROR_NOT_FOUND,
                             "%s has no simpleperf for %s\nGive --ndk the folder that holds "
                             "simpleperf/bin/android.",
                             options->ndk, device->abi);
        if (!binary)
            return error_set(err, ERROR_NOT_FOUND,
                             "Android %d has no simpleperf of its own, and no NDK was found\n"
                             "Give --ndk DIR, or --simpleperf FILE with one built for %s.",
                             android_version(device->api), device->abi);
    }
    if (!session_make_folder(session, err) ||
        !session_save_properties(session, PERF_PROPERTIES, err))
        return false;
    tool->session = session;
    tool->options = options;
    tool->program =
        binary ? session_push_program(session, binary, "simpleperf", err) : "simpleperf";
    return tool->program != NULL;
}

/* Whether simpleperf starts a copy of itself as the app, which then does the work. */
static bool runs_as_app(const Simpleperf *tool)
{
    return tool->app.is_installed && !tool->session->device.is_root;
}

static bool prepare_to_run_as_app(Simpleperf *tool, Error *err)
{
    Session *session = tool->session;
    const App *app = &tool->app;
    /* A pushed simpleperf copies itself into a debuggable app, and stays there if it is killed. */
    const char *undo = app->access == APP_DEBUGGABLE && strchr(tool->program, '/')
                           ? arena_printf(session->arena, "; run-as %s%s rm -f simpleperf",
                                          app->package, app->user_option)
                           : "";
    if (!session_on_exit(session,
                         arena_printf(session->arena, "rm -f " TRACEPOINTS_PATH "%s", undo), err))
        return false;
    if (app->user == 0 && app->current_user == 0)
        return true;
    tool->program = arena_printf(session->arena, "env PATH=$d/bin:\"$PATH\" %s", tool->program);
    return session_shell(session, "choosing the user",
                         arena_printf(session->arena, AS_USER_SCRIPT, app->user), NULL, err);
}

bool simpleperf_prepare(Simpleperf *tool, Session *session, const AndroidPerfOptions *options,
                        Error *err)
{
    *tool = (Simpleperf){session, options};
    if (!check_target(tool, err) || !simpleperf_install(tool, session, options, err))
        return false;
    if (runs_as_app(tool) && !prepare_to_run_as_app(tool, err))
        return false;
    /* In the folder, where simpleperf then keeps its temporary files too. */
    session->recording = arena_printf(session->arena, "%s/perf.data", session->folder);
    return !options->target.launch ||
           launch_prepare(&tool->launch, session, &tool->app, options->target.activity, err);
}

const char *simpleperf_event_option(const Simpleperf *tool, StringList events)
{
    Out *list = out_to_memory(tool->session->arena);
    for (size_t i = 0; i < events.len; i++)
        out_printf(list, "%s%s", i ? "," : " -e ", adb_quote(&tool->session->adb, events.items[i]));
    return out_cstring(list);
}

/* Given only a package, simpleperf takes each of its processes that it can see. */
static bool needs_pids(const Simpleperf *tool)
{
    const App *app = &tool->app;
    const AndroidTarget *target = &tool->options->target;
    return app->name && !target->system && !target->pid_count &&
           (!app->is_installed || app_is_one_process(app) ||
            (app->runs_for_others && !runs_as_app(tool)));
}

static const char *command_line(const Simpleperf *tool, const char *arguments)
{
    const AndroidTarget *target = &tool->options->target;
    const Session *session = tool->session;
    Out *out = out_to_memory(session->arena);
    out_printf(out, "%s %s -o %s", tool->program, arguments, session->recording);
    if (target->duration_ns)
        out_printf(out, " --duration %.3f",
                   (double)MAX_OF(target->duration_ns, NS_PER_MS) / NS_PER_SECOND);
    if (target->system) {
        out_text(out, " -a");
        return out_cstring(out);
    }
    if (target->app && tool->app.is_installed)
        out_printf(out, " --app %s", tool->app.package);
    const int32_t *pids = needs_pids(tool) ? tool->app.pids.items : target->pids;
    size_t pid_count = needs_pids(tool) ? tool->app.pids.len : target->pid_count;
    for (size_t i = 0; i < pid_count; i++)
        out_printf(out, "%s%d", i ? "," : " -p ", pids[i]);
    return out_cstring(out);
}

static bool explain_failure(const Simpleperf *tool, Error *err)
{
    const Job *job = &tool->job;
    const AndroidDevice *device = &tool->session->device;
    Bytes said = job_last_words(job);
    if (job->status == STATUS_TERMINATED && !monitor_continue(tool->session->monitor, err))
        return false;
    if (tool->app.name && (bytes_contains(job->log, "isn't debuggable") ||
                           bytes_contains(job->log, "profileable from shell")))
        return app_fail_closed(&tool->app, device, err);
    if (!tool->app.name && !device->is_root && bytes_contains(job->log, "Permission denied")) {
        fail_needs_root(device, "a process by its pid alone", err);
        return error_hint(err, "For a process of a profileable app, add --app PACKAGE.\n%.*s",
                          BYTES_ARG(said));
    }
    error_set(err, ERROR_IO, "simpleperf failed: %.*s", BYTES_ARG(said));
    if (bytes_contains(job->log, "is not supported on the device"))
        err->kind = ERROR_UNSUPPORTED;
    if (err->kind == ERROR_UNSUPPORTED || bytes_contains(job->log, "Unknown event_type"))
        return error_hint(err, "`sonde stat --list --device %s` shows the device's events.",
                          device->serial);
    if (bytes_contains(job->log, "any supported default"))
        return error_hint(err, "Count user space alone, as with -e page-faults:u.");
    if (bytes_contains(job->log, "No space left"))
        return error_hint(err, "Free some space on the device, or record less.");
    if (bytes_contains(job->log, "security.perf_harden"))
        return error_hint(err, "The device's policy forbids profiling; some makers have a switch "
                               "for it among the developer options.");
    if (tool->app.access == APP_NOT_DEBUGGABLE && bytes_is(job->log, JOB_STARTED))
        return error_hint(
            err, "Check that the app's manifest has <profileable android:shell=\"true\"/>.");
    if (job->status == JOB_NOT_EXECUTABLE)
        return error_hint(err, "Push a simpleperf that was built for %s.", device->abi);
    return false;
}

/* Until the app has a process, the copy of simpleperf reads /proc every millisecond and looks at
 * nothing else. It would outlive the session, and the shell may not signal it. */
static void end_wait_for_app(Simpleperf *tool)
{
    static const char step[] = "stopping simpleperf";
    Session *session = tool->session;
    App *app = &tool->app;
    Error ignored;
    AdbReply reply;
    Launch usual = {0};
    if (app->access == APP_DEBUGGABLE)
        session_shell(
            session, step,
            arena_printf(session->arena, KILL_COPY_SCRIPT, app->package, app->user_option), &reply,
            &ignored);
    else if (session_shell(session, step, JOB_FIND_SCRIPT " && kill -TERM $p", &reply, &ignored) &&
             launch_prepare(&usual, session, app, NULL, &ignored))
        adb_shell(&session->adb, step, usual.script, &reply, &ignored);

    bool has_ended = false;
    session_await(session, step, arena_printf(session->arena, "[ -e %s/done ]", session->folder),
                  session->adb.timeout / 2, &has_ended, &ignored);
    if (usual.script)
        launch_undo(&usual, &ignored);
    if (!has_ended)
        monitor_warn(session->monitor,
                     "simpleperf still waits for %s on the device, which keeps a CPU busy\n"
                     "Open the app once, or restart the device.",
                     app->name);
}

static bool start_then_launch(Simpleperf *tool, const char *command, Error *err)
{
    Session *session = tool->session;
    Job *job = &tool->job;
    bool awaits_app = !tool->options->target.system;
    if (!monitor_continue(session->monitor, err))
        return false;
    /* From here on, the cleanest way to stop is to launch the app. */
    session->adb.is_cancellable = false;
    job->may_be_mute = tool->app.access == APP_NOT_DEBUGGABLE && runs_as_app(tool);
    bool ok =
        job_start(job, command, (Bytes){0}, awaits_app ? "Waiting for process" : JOB_STARTED, err);
    if (ok && !job->ended) {
        /* Sampling the whole system starts without a sign. */
        session_sleep(session, awaits_app ? 0 : NS_PER_SECOND);
        int64_t launched_at = clock_monotonic();
        ok = launch_start(&tool->launch, err);
        job->started_at = awaits_app ? launched_at : job->started_at;
    }
    if (ok)
        return true;
    if (runs_as_app(tool))
        end_wait_for_app(tool);
    session->is_recording = session->keeps_recording = false;
    return false;
}

static bool start(Simpleperf *tool, const char *arguments, Error *err)
{
    const AndroidTarget *target = &tool->options->target;
    /* A background job ignores INT until simpleperf has set its handlers, but never TERM. */
    tool->job = (Job){.session = tool->session,
                      .name = "simpleperf",
                      .stop_signal = "TERM",
                      .duration_ns = target->duration_ns,
                      .log_route = JOB_LOG_TO_FILE};
    if (target->launch && !needs_pids(tool))
        return start_then_launch(tool, command_line(tool, arguments), err);
    if (target->launch && !tool->app.pids.len) {
        if (!launch_start(&tool->launch, err))
            return false;
        monitor_warn(tool->session->monitor,
                     "the first moments of %s are missing: simpleperf can wait for a package, but "
                     "not for one of its processes",
                     tool->app.name);
    }
    return job_start(&tool->job, command_line(tool, arguments), (Bytes){0}, JOB_STARTED, err);
}

bool simpleperf_run(Simpleperf *tool, const char *arguments, Error *err)
{
    Job *job = &tool->job;
    AndroidDriver driver = tool->options->target.driver;
    if (!start(tool, arguments, err))
        return false;
    /* Sampling a process that already runs starts without a sign. */
    session_sleep(tool->session, driver.run ? NS_PER_SECOND : 0);
    if (!job_drive(job, driver, err))
        return false;
    /* Only a profile of the whole system follows an app into a new process. */
    app_fate_find(tool->session, &tool->app, tool->options->target.system);
    if (job->status == 0 || bytes_contains(job->log, "Samples recorded"))
        return true;
    /* The header is written last, so an unfinished file is of no use. */
    tool->session->keeps_recording = false;
    return explain_failure(tool, err);
}
