#include "cli/record/device_trace.h"

static const Option OPTIONS[] = {
    {"pid", 'p', OPTION_TEXT, "PID,...", "Processes of the device that --device names"},
    {"java", 0, OPTION_FLAG, NULL, "Dump the graph of the Java heap instead"},
    {"interval", 'i', OPTION_SIZE, "SIZE",
     "Mean bytes allocated between samples; 1 records all (default: 4096)", .least = 1},
    {"every", 0, OPTION_DURATION, "TIME", "Dump this often, not only once"},
    {"buffer", 'b', OPTION_SIZE, "SIZE",
     "The device's buffer (default: 64mb, or 256mb with --java)"},
    {0},
};

static bool profile_host(RecordingFlow *flow, const Target *target, Error *err)
{
    const Invocation *call = flow->call;
    if (!target->host.command || target->host.pid_count)
        return error_set(err, ERROR_USAGE,
                         "on this machine, only a command's heap can be profiled\n"
                         "Give -- COMMAND, or --device SERIAL for a process of a device.");
    if (!recording_flow_begin(flow, "heap.pftrace", err))
        return false;
    HostHeapOptions options = {
        .target = target->host,
        .output = flow->path,
        .interval_bytes = (uint64_t)option_int(call, "interval", 0),
        .every_ns = option_int(call, "every", 0),
    };
    HostResult result;
    if (!host_record_heap(call->arena, &options, call->monitor, &result, err))
        return false;
    recording_flow_note_host(flow, &result);
    return recording_flow_finish(flow, err);
}

static bool run(Invocation *call, Error *err)
{
    static const char *const host_only[] = {NULL};
    static const char *const device_only[] = {"java", "buffer", "dry-run", "api", NULL};
    Target target;
    if (!target_read(call, &target, err) ||
        !target_check_options(call, &target, host_only, device_only, err))
        return false;
    if (option_given(call, "interval") && option_given(call, "java"))
        return error_set(err, ERROR_USAGE, "a Java heap graph is whole, and takes no --interval");
    RecordingFlow flow = {.call = call, .meta = {.kind = "heap", .target = target.title}};
    if (target.on_host)
        return profile_host(&flow, &target, err);

    TraceRequest request = {
        .apps = option_all(call, "app"),
        .pids = target.android.pids,
        .pid_count = target.android.pid_count,
        .has_duration = option_given(call, "duration"),
        .duration_ns = target.android.duration_ns,
        .buffer_bytes = (uint64_t)option_int(call, "buffer", 0),
        .heap = {option_given(call, "java") ? HEAP_JAVA : HEAP_NATIVE,
                 (uint64_t)option_int(call, "interval", 0), option_int(call, "every", 0)},
    };
    return device_trace_run(&flow, &target, &(AndroidTraceOptions){.request = request}, err);
}

const Command heap_command = {
    .name = "heap",
    .group = GROUP_RECORD,
    .summary = "Record what allocates native memory, or what holds Java objects",
    .usage = "[options] (--app PACKAGE | -- COMMAND...)",
    .description = "A native profile sees only what is allocated while it is recorded; --launch\n"
                   "makes that everything. It needs Android 10, and --java needs Android 11.",
    .examples = "sonde heap --app com.example.app --every 5s --duration 60\n"
                "sonde heap --app com.example.app --java\n"
                "sonde heap -o heap.pftrace -- ./my-program",
    .options = {OPTIONS, target_options, dry_run_options, recording_options, format_options,
                open_options, symbol_options},
    .takes_program = true,
    .run = run,
};
