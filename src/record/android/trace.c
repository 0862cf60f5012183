#include "base/clock.h"
#include "base/units.h"
#include "record/android/app_fate.h"
#include "record/android/boot.h"
#include "record/android/job.h"
#include "record/android/launch.h"
#include "record/android/trace_review.h"

#define READY_LINE "Connected to the Perfetto"
/* Data sources start a little after the service has answered. */
#define SETTLE_TIME (500 * NS_PER_MS)
#define EARLY_MARGIN (3 * NS_PER_SECOND)
#define ATRACE_PATIENCE (5 * NS_PER_SECOND)

#define SERVICE_RUNS_SCRIPT                                                                        \
    "[ \"$(getprop init.svc.traced),$(getprop init.svc.traced_probes)\" = running,running ] && "   \
    "[ -d /data/misc/perfetto-traces ]"
#define ATRACE_RUNS_SCRIPT                                                                         \
    "[ -e %s/done ] || case $(getprop debug.atrace.tags.enableflags) in ''|0|0x0) exit 1;; esac"

typedef struct {
    Session *session;
    const AndroidTraceOptions *options;
    Config *config;
    App app; /* Its name is NULL without one. */
    bool launches;
    Launch launch;
} Tracing;

static Config *plan(Arena *arena, const AndroidTraceOptions *options, const TraceDevice *device,
                    Monitor *monitor, Error *err)
{
    const TraceRequest *request = &options->request;
    if (options->boot &&
        (options->tracebox || options->launch || request->presets & PRESET_STARTUP)) {
        error_set(err, ERROR_USAGE, "a boot trace can neither launch an app nor use tracebox");
        return NULL;
    }
    if (options->launch && !trace_request_app(request)) {
        error_set(err, ERROR_USAGE, "there is no app to launch\nAdd --app PACKAGE.");
        return NULL;
    }
    if (device->api < API_ANDROID_9 && !options->tracebox && !request->heap.kind) {
        error_set(err, ERROR_UNSUPPORTED,
                  "Android %d has no Perfetto, which came with Android 9\nGet tracebox for the "
                  "device's ABI from Perfetto's releases, and add --tracebox FILE.",
                  android_version(device->api));
        return NULL;
    }
    Config *config = trace_request_config(arena, request, device, monitor, err);
    return config && (!options->boot || boot_check(config, device->api, err)) ? config : NULL;
}

Config *android_plan_trace(Arena *arena, const AndroidTraceOptions *options, int api,
                           Monitor *monitor, Error *err)
{
    return plan(arena, options, &(TraceDevice){api, options->tracebox != NULL}, monitor, err);
}

/* Lines are like "  gfx - Graphics". */
static bool read_categories(Session *session, StringList *categories, Error *err)
{
    AdbReply reply;
    if (!adb_shell(&session->adb, "listing atrace categories", "atrace --list_categories", &reply,
                   err))
        return false;
    while (reply.status == 0 && reply.output.len) {
        Bytes line = bytes_cut(&reply.output, '\n');
        Bytes name = bytes_cut_word(&line);
        if (bytes_is(bytes_cut_word(&line), "-"))
            VEC_PUSH(session->arena, categories, arena_cstring(session->arena, name));
    }
    return true;
}

static bool check_app(Tracing *tracing, Error *err)
{
    Session *session = tracing->session;
    const TraceRequest *request = &tracing->options->request;
    const AndroidDevice *device = &session->device;
    App *app = &tracing->app;
    if (!trace_request_app(request))
        return true;
    AppRequest choice = {.name = trace_request_app(request),
                         .user = tracing->options->user,
                         .launches = tracing->launches};
    if (!app_inspect(&session->adb, device->api, choice, app, err))
        return false;
    if (!app->is_installed && !app->pids.len)
        return app_fail_missing(&session->adb, app, err);
    if (!request->heap.kind)
        return true;
    if (app->access == APP_CLOSED && !device->is_debug)
        return app_fail_closed(app, device, err);
    if (device->api < API_ANDROID_11 && bytes_starts_with(bytes_of(device->abi), "x86"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "Android 10 has no heap profiler for x86\nUse an Android 11 image.");
    return app->pids.len || tracing->launches || app_fail_not_running(app, err);
}

static bool start_service(Session *session, Error *err)
{
    static const char step[] = "starting the tracing service";
    AdbReply reply;
    /* Even if it runs, since a session that enabled it must leave it on for this one. */
    if (!session_save_properties(session, "persist.traced.enable", err) ||
        !adb_shell(&session->adb, step, SERVICE_RUNS_SCRIPT, &reply, err))
        return false;
    bool runs = reply.status == 0;
    if (!runs &&
        (!adb_shell_ok(&session->adb, step, "setprop persist.traced.enable 1", err) ||
         !session_await(session, step, SERVICE_RUNS_SCRIPT, session->adb.timeout, &runs, err)))
        return false;
    return runs || error_set(err, ERROR_IO,
                             "the device's tracing service did not start\nEnd any other trace and "
                             "restart the device, or push your own with --tracebox FILE.");
}

/* The app must not start before the sources that are to see it. */
static bool await_sources(const Tracing *tracing, Error *err)
{
    Session *session = tracing->session;
    const ConfigNode *ftrace = config_find_source(tracing->config, SOURCE_FTRACE);
    bool is_ready;
    if (config_find(config_find(ftrace, "ftrace_config"), "atrace_categories") &&
        !session_await(session, "waiting for atrace",
                       arena_printf(session->arena, ATRACE_RUNS_SCRIPT, session->folder),
                       ATRACE_PATIENCE, &is_ready, err))
        return false;
    session_sleep(session, SETTLE_TIME);
    return true;
}

static bool launch(Tracing *tracing, const Job *job, Error *err)
{
    if (job->ended)
        return error_set(err, ERROR_IO,
                         "the trace ended before the app could be launched\nRecord for longer.");
    return await_sources(tracing, err) && (monitor_stop_requested(tracing->session->monitor) ||
                                           launch_start(&tracing->launch, err));
}

static bool fail_without_trace(const Job *job, Error *err)
{
    error_set(err, ERROR_IO, "perfetto recorded nothing: %.*s", BYTES_ARG(job_last_words(job)));
    if (bytes_contains(job->log, "Too many"))
        return error_hint(err, "End the other traces, which `adb shell perfetto --query` lists.");
    if (bytes_contains(job->log, "config is invalid"))
        return error_hint(err, "This device's Perfetto does not know that field: remove it.");
    if (bytes_contains(job->log, "No space left"))
        return error_hint(err, "Free some space on the device.");
    if (job->status == JOB_NOT_EXECUTABLE)
        return error_hint(err, "Push a tracebox that was built for %s.", job->session->device.abi);
    return error_hint(err, "Look for more in `adb logcat -s perfetto`.");
}

static bool start_perfetto(Tracing *tracing, Job *job, Error *err)
{
    Session *session = tracing->session;
    const Config *config = tracing->config;
    const char *program = "perfetto";
    if (tracing->options->tracebox) {
        program = session_push_program(session, tracing->options->tracebox, "tracebox", err);
        session->recording = arena_printf(session->arena, "%s/trace.pftrace", session->folder);
    } else {
        session->recording =
            arena_printf(session->arena, SESSION_TRACE_PREFIX "%s.pftrace", session->id);
    }
    if (!program)
        return false;
    *job = (Job){session, "perfetto", "INT",
                 (int64_t)config_number(config->root, "duration_ms") * NS_PER_MS,
                 (int64_t)config_number(config->root, "data_source_stop_timeout_ms") * NS_PER_MS};
    const char *command = arena_printf(session->arena, "%s%s -c - -o %s", program,
                                       config->needs_text ? " --txt" : "", session->recording);
    return job_start(job, command,
                     config->needs_text ? config_print(config) : config_encode(config), READY_LINE,
                     err);
}

/* Perfetto does not say why it ended, and the file may be well short of the limit. */
static void explain_early_end(const Tracing *tracing, const Job *job)
{
    const Session *session = tracing->session;
    const ConfigNode *root = tracing->config->root;
    uint64_t limit = config_number(root, "max_file_size_bytes");
    bool is_early = !job->duration_ns || session->elapsed_ns < job->duration_ns - EARLY_MARGIN;
    if (limit && is_early && !job->was_stopped && !config_find(root, "trigger_config"))
        monitor_warn(session->monitor,
                     "tracing ended after %s, at the size limit of %s\nRaise it with --size.",
                     units_format(UNIT_NS, (double)session->elapsed_ns).text,
                     units_format(UNIT_BYTES, (double)limit).text);
}

static bool record_now(Tracing *tracing, Error *err)
{
    Session *session = tracing->session;
    const AndroidTraceOptions *options = tracing->options;
    /* A Java heap is dumped as tracing starts, so its app has to come first. */
    bool launches_first = tracing->launches && options->request.heap.kind == HEAP_JAVA;
    if ((tracing->launches &&
         !launch_prepare(&tracing->launch, session, &tracing->app, options->activity, err)) ||
        (launches_first && !launch_start(&tracing->launch, err)))
        return false;
    Job job;
    if (!start_perfetto(tracing, &job, err))
        return false;
    /* The trace of a failed launch may show why it failed. */
    Error failure;
    if (tracing->launches && !launches_first && !launch(tracing, &job, &failure)) {
        if (job.status == 0) /* Otherwise perfetto's own failure is the news. */
            monitor_warn(session->monitor, "%s", failure.message);
        if (!monitor_stop_requested(session->monitor))
            session->app_fate =
                (AndroidAppFate){.app = tracing->app.name, .death = "did not start"};
    }
    if ((options->driver.run && !await_sources(tracing, err)) ||
        !job_drive(&job, options->driver, err))
        return false;
    app_fate_find(session, &tracing->app, !tracing->launches);

    bool found;
    if (!session_collect(session, options->output, &found, err))
        return false;
    if (found && job.status != 0)
        monitor_warn(session->monitor, "the trace may be cut short, as perfetto failed: %.*s",
                     BYTES_ARG(job_last_words(&job)));
    else if (found)
        explain_early_end(tracing, &job);
    return found || fail_without_trace(&job, err);
}

static bool record_boot(Tracing *tracing, Error *err)
{
    bool found;
    if (!boot_record(tracing->session, tracing->config, err) ||
        !session_collect(tracing->session, tracing->options->output, &found, err))
        return false;
    return found || error_set(err, ERROR_IO,
                              "the device restarted but recorded nothing\n"
                              "Look for the cause in `adb logcat -s perfetto`.");
}

/* A heap profiler takes every user's process of a name, and their heaps would be added up. */
static void aim_at_user(const Tracing *tracing, TraceRequest *request)
{
    const App *app = &tracing->app;
    bool profiles_heap = request->heap.kind || request->presets & PRESET_MEMORY;
    if (!profiles_heap || !app->runs_for_others || request->pid_count)
        return;
    if (tracing->launches || !app->pids.len || request->apps.len > 1) {
        monitor_warn(tracing->session->monitor,
                     "%s also runs for another user, whose heap is profiled too\n"
                     "Stop it first: adb shell am force-stop %s",
                     app->name, app->package);
        return;
    }
    request->pids = app->pids.items;
    request->pid_count = app->pids.len;
}

static bool record(Session *session, const void *context, Error *err)
{
    const AndroidTraceOptions *options = context;
    bool implies_launch = options->request.presets & PRESET_STARTUP && !options->driver.run;
    Tracing tracing = {session, options, .launches = options->launch || implies_launch};
    TraceDevice device = {.api = session->device.api, .has_tracebox = options->tracebox != NULL};
    if (!session_free_space(session, &device.free_bytes, err) ||
        (!options->request.heap.kind && !read_categories(session, &device.categories, err)))
        return false;
    /* What the device cannot do at all matters more than what is wrong with the app. */
    if (!plan(session->arena, options, &device, NULL, err) || !check_app(&tracing, err))
        return false;
    AndroidTraceOptions aimed = *options;
    aim_at_user(&tracing, &aimed.request);
    tracing.config = plan(session->arena, &aimed, &device, session->monitor, err);
    if (!tracing.config ||
        !(options->tracebox ? session_make_folder : session_make_trace_folder)(session, err) ||
        (!options->tracebox && !start_service(session, err)) ||
        !(options->boot ? record_boot : record_now)(&tracing, err))
        return false;
    trace_review(session, tracing.config, tracing.app.name ? &tracing.app : NULL, options->output);
    return true;
}

bool android_record_trace(Arena *arena, const AndroidTraceOptions *options, Monitor *monitor,
                          AndroidResult *result, Error *err)
{
    /* A fault in the request is reported before any device is looked for. */
    return android_plan_trace(arena, options, API_NEWEST, NULL, err) &&
           session_run(arena, options->serial, monitor, record, options, result, err);
}
