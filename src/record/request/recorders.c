#include "record/request/recorders.h"
#include "record/android/dump_heap.h"

#include "analysis/facts/outcome.h"
#include "base/clock.h"
#include "base/file.h"
#include "model/attributes.h"
#include "record/android/android.h"
#include "record/ios/ios.h"
#include "record/request/target.h"

#define DEFAULT_DURATION (10 * NS_PER_SECOND)
#define DEFAULT_BOOT_DURATION (30 * NS_PER_SECOND)
#define DEFAULT_XCTRACE_TIMEOUT (2 * NS_PER_MINUTE)

static int64_t duration_or(const RecordRequest *request, int64_t fallback)
{
    return request->has_duration ? request->duration_ns : fallback;
}

/* This machine. */

static HostTarget host_target(const RecordRequest *request)
{
    const RecordTarget *target = &request->target;
    bool needs_limit = request->kind == RECORD_TRACE && !target->command;
    return (HostTarget){
        .command = target->command,
        .waits_for_descendants = target->waits_for_children,
        .shows_progress = request->shows_progress,
        .is_silent = target->is_silent,
        .pids = target->pids,
        .pid_count = target->pid_count,
        .system = target->system,
        .duration_ns = duration_or(request, needs_limit ? DEFAULT_DURATION : 0),
    };
}

static bool profile_host(const RecordRun *run, HostResult *result, Error *err)
{
    static const char *const call_graphs[] = {[HOST_CALL_GRAPH_FP] = "fp",
                                              [HOST_CALL_GRAPH_DWARF] = "dwarf",
                                              [HOST_CALL_GRAPH_NONE] = "none"};
    const RecordRequest *request = run->request;
    HostCpuOptions options = {
        .target = host_target(request),
        .output = run->path,
        .events = request->perf.events,
        .frequency = request->perf.frequency,
        .period = request->perf.period,
        .stack_bytes = request->perf.stack_bytes,
        .buffer_bytes = request->buffer_bytes,
        /* A file that the user names may be meant for a tool that cannot unpack it. */
        .compresses = !request->output,
    };
    for (size_t i = 0; i < COUNT_OF(call_graphs); i++)
        if (call_graphs[i] && bytes_is(bytes_of(request->perf.call_graph), call_graphs[i]))
            options.call_graph = (HostCallGraph)i;
    return host_record_cpu(run->arena, &options, run->monitor, result, err);
}

static bool trace_host(const RecordRun *run, HostResult *result, Error *err)
{
    const RecordRequest *request = run->request;
    HostTraceOptions options = {
        .target = host_target(request),
        .output = run->path,
        .cpu = request->trace.presets & PRESET_CPU,
        .memory = request->trace.presets & PRESET_MEMORY,
        .events = request->trace.categories,
        .buffer_bytes = request->buffer_bytes,
        .max_file_bytes = request->trace.max_file_bytes,
        .poll_ns = request->trace.poll_ns,
    };
    return host_record_trace(run->arena, &options, run->monitor, result, err);
}

static bool profile_host_heap(const RecordRun *run, HostResult *result, Error *err)
{
    HostHeapOptions options = {
        .target = host_target(run->request),
        .output = run->path,
        .interval_bytes = run->request->heap.interval_bytes,
        .every_ns = run->request->heap.every_ns,
    };
    return host_record_heap(run->arena, &options, run->monitor, result, err);
}

static bool count_on_host(const RecordRun *run, HostResult *result, Error *err)
{
    HostStatOptions options = {.target = host_target(run->request),
                               .events = run->request->perf.events};
    HostCounts *counts = &run->result->counts;
    if (!host_stat(run->arena, &options, run->monitor, counts, err))
        return false;
    *result = (HostResult){.elapsed_ns = counts->elapsed_ns, .command = counts->command};
    return true;
}

enum { SHELL_CANNOT_RUN = 126, SHELL_NOT_FOUND = 127 };

static void note_command_end(const RecordRun *run, const CommandEnd *end)
{
    if (end->pid)
        attributes_put_int(run->attributes, ATTRIBUTE_COMMAND_PID, end->pid);
    if (end->kind == COMMAND_STOPPED)
        attributes_put_int(run->attributes, ATTRIBUTE_STOPPED, true);
    if (end->kind != COMMAND_EXITED && end->kind != COMMAND_KILLED)
        return;
    bool exited = end->kind == COMMAND_EXITED;
    attributes_put_int(run->attributes, exited ? ATTRIBUTE_EXIT_CODE : ATTRIBUTE_EXIT_SIGNAL,
                       end->number);
    run->result->never_ran =
        exited && (end->number == SHELL_CANNOT_RUN || end->number == SHELL_NOT_FOUND);
    if (end->number != 0)
        run->result->failure =
            outcome_describe_exit(run->arena, exited ? end->number : 0, exited ? 0 : end->number);
    if (*end->left_running) {
        attributes_put_text(run->attributes, ATTRIBUTE_LEFT_RUNNING, end->left_running);
        monitor_warn(run->monitor,
                     "the recording ended with the command, which left these running: %s\n"
                     "To record them to their end, add --wait-children.",
                     end->left_running);
    }
}

static bool record_host(RecordRun *run, Error *err)
{
    static bool (*const recorders[])(const RecordRun *, HostResult *, Error *) = {
        [RECORD_CPU] = profile_host,
        [RECORD_TRACE] = trace_host,
        [RECORD_HEAP] = profile_host_heap,
        [RECORD_COUNTS] = count_on_host,
    };
    HostResult result;
    if (!recorders[run->request->kind](run, &result, err))
        return false;
    run->result->elapsed_ns = result.elapsed_ns;
    const RecordTarget *target = &run->request->target;
    if (target->command && !target->system && !target->pid_count)
        attributes_put_text(run->attributes, ATTRIBUTE_TARGET,
                            record_target_title(run->arena, target));
    note_command_end(run, &result.command);
    return true;
}

/* Android. */

static AndroidPerfOptions simpleperf_options(const RecordRequest *request)
{
    const RecordTarget *target = &request->target;
    return (AndroidPerfOptions){
        .target = {.serial = target->device,
                   .app = record_target_app(target),
                   .user = target->user,
                   .pids = target->pids,
                   .pid_count = target->pid_count,
                   .system = target->system,
                   .launch = record_target_launches(target),
                   .activity = target->activity,
                   .driver = target->driver,
                   .duration_ns = duration_or(request, DEFAULT_DURATION)},
        .events = request->perf.events,
        .simpleperf = request->perf.simpleperf,
        .ndk = request->perf.ndk,
    };
}

static AndroidTraceOptions perfetto_options(const RecordRequest *request)
{
    const RecordTarget *target = &request->target;
    TraceRequest trace = request->trace;
    trace.apps = target->apps;
    trace.pids = target->pids;
    trace.pid_count = target->pid_count;
    trace.has_duration = request->has_duration || (request->boot && !trace.config_name);
    trace.duration_ns = duration_or(request, DEFAULT_BOOT_DURATION);
    trace.buffer_bytes = request->buffer_bytes;
    if (request->kind != RECORD_TRACE) {
        trace.heap.kind = request->kind == RECORD_JAVA_HEAP ? HEAP_JAVA : HEAP_NATIVE;
        trace.heap.interval_bytes = request->heap.interval_bytes;
        trace.heap.every_ns = request->heap.every_ns;
    }
    return (AndroidTraceOptions){
        .serial = target->device,
        .request = trace,
        .launch = record_target_launches(target),
        .activity = target->activity,
        .user = target->user,
        .driver = target->driver,
        .tracebox = request->tracebox,
        .boot = request->boot,
    };
}

static bool profile_android(const RecordRun *run, AndroidResult *result, Error *err)
{
    const RecordRequest *request = run->request;
    AndroidCpuOptions options = {
        .perf = simpleperf_options(request),
        .output = run->path,
        .frequency = request->perf.frequency,
        .period = request->perf.period,
        .call_graph = request->perf.call_graph,
        .off_cpu = request->perf.off_cpu,
    };
    return (request->perf.methods ? android_record_methods : android_record_cpu)(
        run->arena, &options, run->monitor, result, err);
}

static bool trace_android(const RecordRun *run, AndroidResult *result, Error *err)
{
    AndroidTraceOptions options = perfetto_options(run->request);
    options.output = run->path;
    if (options.request.apps.len == 1)
        run->result->app = trace_request_app(&options.request);
    return android_record_trace(run->arena, &options, run->monitor, result, err);
}

/* What in the request only a trace can give, or NULL if an hprof will do. */
static const char *need_for_graph(const RecordRequest *request)
{
    Bytes output = bytes_of(request->output);
    if (request->heap.every_ns || request->has_duration || request->buffer_bytes)
        return "--every, --duration and --buffer ask for a trace";
    if (request->target.apps.len != 1 || request->target.pid_count)
        return "an hprof is of one app, named by --app";
    if (bytes_ends_with(output, ".pftrace") || bytes_ends_with(output, ".perfetto-trace"))
        return "the output's name asks for a trace";
    return NULL;
}

static bool dump_java_heap(const RecordRun *run, AndroidResult *result, Error *err)
{
    const RecordRequest *request = run->request;
    const char *obstacle = need_for_graph(request);
    DumpHeapOptions options = {.target = simpleperf_options(request).target,
                               .with_bitmaps = request->heap.with_bitmaps,
                               .output = run->path};
    if (!obstacle && !android_dump_heap(run->arena, &options, run->monitor, result, &obstacle, err))
        return false;
    if (!obstacle)
        return true;
    if (request->heap.with_bitmaps || bytes_ends_with(bytes_of(request->output), ".hprof"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "there can be no hprof, since %s\nWithout %s, Perfetto's heap graph is "
                         "recorded in its place.",
                         obstacle, request->heap.with_bitmaps ? "--bitmaps" : "the ending .hprof");
    if (!trace_android(run, result, err))
        return false;
    monitor_info(run->monitor,
                 "This is Perfetto's heap graph and not an hprof, since %s. It has no values of "
                 "fields, so it misses some leaks, and shows no strings, pixels or waste.",
                 obstacle);
    return true;
}

static bool count_on_android(const RecordRun *run, AndroidResult *result, Error *err)
{
    AndroidPerfOptions options = simpleperf_options(run->request);
    if (!android_stat(run->arena, &options, run->monitor, &run->result->counts, err))
        return false;
    *result = (AndroidResult){.elapsed_ns = run->result->counts.elapsed_ns};
    return true;
}

static void note_app_fate(const RecordRun *run, AndroidAppFate fate)
{
    if (fate.app)
        attributes_put_text(run->attributes, ATTRIBUTE_APP, fate.app);
    if (fate.death) {
        attributes_put_text(run->attributes, ATTRIBUTE_APP_DEATH, fate.death);
        run->result->failure = outcome_describe_death(run->arena, fate.app, fate.death);
    }
}

static bool record_android(RecordRun *run, Error *err)
{
    static bool (*const recorders[])(const RecordRun *, AndroidResult *, Error *) = {
        [RECORD_CPU] = profile_android,     [RECORD_TRACE] = trace_android,
        [RECORD_HEAP] = trace_android,      [RECORD_JAVA_HEAP] = dump_java_heap,
        [RECORD_COUNTS] = count_on_android,
    };
    AndroidResult result;
    if (!recorders[run->request->kind](run, &result, err))
        return false;
    run->device = result.device;
    run->result->elapsed_ns = result.elapsed_ns;
    note_app_fate(run, result.app_fate);
    return true;
}

/* Simulators, and the Mac. */

static bool run_xctrace(RecordRun *run, const IosOptions *options, Error *err)
{
    RecordResult *result = run->result;
    IosResult recorded;
    if (!ios_record(run->arena, options, run->monitor, &recorded, err))
        return false;
    result->elapsed_ns = recorded.elapsed_ns;
    result->instruments.trace_path = run->bundle;
    if (!run->request->target.is_silent)
        result->instruments.command_output = recorded.output;
    if (!options->mac.is_target)
        run->device = arena_printf(run->arena, "%s (%s simulator)", recorded.simulator.name,
                                   recorded.simulator.runtime);
    if (options->through_mac && recorded.pid != 0) {
        result->app = arena_printf(run->arena, "%lld", (long long)recorded.pid);
        monitor_info(run->monitor, "The whole Mac was recorded; add --app %s to see only %s.",
                     result->app, options->app);
    }
    IosExport exported = {0};
    bool ok = ios_export(run->arena, run->bundle, run->path, &exported, err) ||
              error_wrap(err, "exporting the samples");
    result->instruments.has_samples = exported.has_samples;
    if (!ok || !ios_judge_errors(run->arena, &recorded, run->path, run->monitor, err))
        return error_hint(err, "The trace is kept at %s; open it in Instruments.", run->bundle);
    if (options->mac.command) {
        if (recorded.was_stopped)
            exported.command.kind = COMMAND_STOPPED;
        attributes_put_text(run->attributes, ATTRIBUTE_TARGET,
                            record_target_title(run->arena, &run->request->target));
        note_command_end(run, &exported.command);
    }
    return true;
}

static bool record_with_instruments(RecordRun *run, RecordPlatform platform, Error *err)
{
    const RecordRequest *request = run->request;
    const RecordTarget *target = &request->target;
    bool is_mac = platform == PLATFORM_MAC;
    const char *template = is_mac && request->perf.events.len
                               ? ios_template_for_event(request->perf.events.items[0])
                               : request->instruments.template;
    int64_t timeout = request->instruments.timeout_ns;
    IosOptions options = {
        .device = request->target.device,
        .app = record_target_app(&request->target),
        .launch = request->target.launch,
        .through_mac = request->instruments.through_mac,
        .template = template ? template : "Time Profiler",
        .duration_ns = duration_or(request, is_mac ? 0 : DEFAULT_DURATION),
        .timeout_ns = timeout ? timeout : DEFAULT_XCTRACE_TIMEOUT,
        .trace_path = run->bundle,
        .mac = {.is_target = is_mac,
                .command = target->command,
                .pid = target->pid_count ? target->pids[0] : 0},
    };
    if (!run_xctrace(run, &options, err)) {
        /* An entry without its own file would be dropped from the list, with the trace in it. */
        Error ignored;
        if (!request->output && file_exists(run->bundle))
            file_write(run->arena, run->path, BYTES("<trace-toc/>\n"), &ignored);
        return false;
    }
    monitor_info(run->monitor, "The trace for Instruments is %s.", run->bundle);
    if (!run->result->instruments.has_samples)
        monitor_info(run->monitor, "%s takes no CPU samples, so only Instruments can show it.",
                     options.template);
    return true;
}

bool recorders_run(RecordRun *run, RecordPlatform platform, Error *err)
{
    if (platform == PLATFORM_HOST)
        return record_host(run, err);
    return platform == PLATFORM_ANDROID ? record_android(run, err)
                                        : record_with_instruments(run, platform, err);
}

/* Questions that are answered without recording. */

Config *record_plan_config(Arena *arena, const RecordRequest *request, int api, Monitor *monitor,
                           Error *err)
{
    AndroidTraceOptions options = perfetto_options(request);
    return android_plan_trace(arena, &options, api, monitor, err);
}

bool record_list_events(Arena *arena, const RecordRequest *request, Monitor *monitor,
                        HostEvents *events, Error *err)
{
    AndroidPerfOptions options = simpleperf_options(request);
    return record_target_names_device(&request->target)
               ? android_list_events(arena, &options, monitor, events, err)
               : host_list_events(arena, monitor, events, err);
}
