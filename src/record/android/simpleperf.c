#include "record/android/simpleperf.h"

#include <signal.h>

#include "base/clock.h"
#include "record/android/sdk.h"

/* simpleperf loosens these and never puts them back. */
#define PERF_PROPERTIES                                                                            \
    "security.perf_harden debug.perf_event_max_sample_rate debug.perf_cpu_time_max_percent "       \
    "debug.perf_event_mlock_kb"

enum { STATUS_TERMINATED = 128 + SIGTERM };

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
    if (!app_inspect(&session->adb, device->api, target->app, app, err))
        return false;
    if (!app->is_installed && !app->is_running)
        return app_fail_missing(&session->adb, app, err);
    if (!app->is_installed && !device->is_root)
        return fail_needs_root(device, "a process that is no app", err);
    if (app->access == APP_CLOSED && !device->is_root)
        return app_fail_closed(app, device, err);
    /* simpleperf would wait for it for ever. */
    return app->is_running || target->launch || target->system || app_fail_not_running(app, err);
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

bool simpleperf_prepare(Simpleperf *tool, Session *session, const AndroidPerfOptions *options,
                        Error *err)
{
    *tool = (Simpleperf){session, options};
    if (!check_target(tool, err) || !simpleperf_install(tool, session, options, err))
        return false;
    /* A pushed simpleperf copies itself into a debuggable app, and stays there if it is killed. */
    if (tool->app.name && tool->app.access == APP_DEBUGGABLE && strchr(tool->program, '/') &&
        !session_on_exit(
            session, arena_printf(session->arena, "run-as %s rm -f simpleperf", tool->app.package),
            err))
        return false;
    /* In the folder, where simpleperf then keeps its temporary files too. */
    session->recording = arena_printf(session->arena, "%s/perf.data", session->folder);
    return !options->target.launch || app_stop(session, &tool->app, options->target.activity, err);
}

const char *simpleperf_event_option(const Simpleperf *tool, StringList events)
{
    Out *list = out_to_memory(tool->session->arena);
    for (size_t i = 0; i < events.len; i++)
        out_printf(list, "%s%s", i ? "," : " -e ", adb_quote(&tool->session->adb, events.items[i]));
    return out_cstring(list);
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
    for (size_t i = 0; i < target->pid_count; i++)
        out_printf(out, "%s%d", i ? "," : " -p ", target->pids[i]);
    if (target->app && !tool->app.is_installed && !target->pid_count)
        out_printf(out, " -p \"$(IFS=' '; set -- $(pidof %s); IFS=,; echo \"$*\")\"",
                   adb_quote(&session->adb, target->app));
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
                           bytes_contains(job->log, "neither debuggable nor")))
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
    if (job->status == JOB_NOT_EXECUTABLE)
        return error_hint(err, "Push a simpleperf that was built for %s.", device->abi);
    return false;
}

bool simpleperf_run(Simpleperf *tool, const char *arguments, Error *err)
{
    const AndroidTarget *target = &tool->options->target;
    Session *session = tool->session;
    Job *job = &tool->job;
    /* A background job ignores INT until simpleperf has set its handlers, but never TERM. */
    *job = (Job){session, "simpleperf", "TERM", target->duration_ns};
    bool awaits_app = target->launch && !target->system;
    if (!job_start(job, command_line(tool, arguments), (Bytes){0},
                   awaits_app ? "Waiting for process" : JOB_STARTED, err))
        return false;

    if (target->launch && !job->ended) {
        /* Sampling the whole system starts without a sign. */
        session_sleep(session, awaits_app ? 0 : NS_PER_SECOND);
        if (!app_launch(session, &tool->app, err)) {
            session->is_recording = session->keeps_recording = false;
            return false;
        }
        job->started_at = awaits_app ? clock_monotonic() : job->started_at;
    }
    if (!job_wait(job, err))
        return false;
    if (job->status == 0 || bytes_contains(job->log, "Samples recorded"))
        return true;
    /* The header is written last, so an unfinished file is of no use. */
    session->keeps_recording = false;
    return explain_failure(tool, err);
}
