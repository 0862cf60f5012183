#include "analysis/profile/flame.h"
#include "cli/options/target_options.h"
#include "cli/record/recording_flow.h"

static const Option OPTIONS[] = {
    {"event", 'e', OPTION_TEXT, "EVENT,...",
     "What to sample (default: cpu-cycles, or cpu-clock without counters)"},
    {"frequency", 'F', OPTION_INT, "HZ", "Samples a second (default: 4000 here, 1000 on a device)",
     .least = 1},
    {"period", 'c', OPTION_INT, "N", "Sample once in this many events instead", .least = 1},
    {"call-graph", 0, OPTION_CHOICE, "fp|dwarf|none",
     "How to find callers (default: fp here, dwarf on a device)"},
    {"stack-size", 0, OPTION_SIZE, "SIZE",
     "Stack copied for dwarf on this machine (default: 16kb)"},
    {"buffer", 'b', OPTION_SIZE, "SIZE", "Each CPU's ring buffer on this machine"},
    {"off-cpu", 0, OPTION_FLAG, NULL, "Also record where threads wait, on a device"},
    {"folded", 0, OPTION_OUTPUT, "FILE", "Also write the stacks as text for flame graphs"},
    {0},
};

static bool check_options(const Invocation *call, const Target *target, Error *err)
{
    static const char *const host_only[] = {"stack-size", "buffer", NULL};
    static const char *const device_only[] = {"off-cpu", "simpleperf", "ndk", NULL};
    if (!target->title)
        return error_set(err, ERROR_USAGE,
                         "there is nothing to profile\n"
                         "Give --app PACKAGE, -- COMMAND, -p PID or --system.");
    if (option_given(call, "frequency") && option_given(call, "period"))
        return error_set(err, ERROR_USAGE, "give --frequency or --period, not both");
    return target_check_options(call, target, host_only, device_only, err);
}

static bool profile_host(RecordingFlow *flow, const Target *target, Error *err)
{
    const Invocation *call = flow->call;
    HostCpuOptions options = {
        .target = target->host,
        .output = flow->path,
        .events = option_split(call, "event"),
        .frequency = (uint64_t)option_int(call, "frequency", 0),
        .period = (uint64_t)option_int(call, "period", 0),
        .call_graph = (HostCallGraph)option_int(call, "call-graph", HOST_CALL_GRAPH_FP),
        .stack_bytes = (uint32_t)MIN_OF(option_int(call, "stack-size", 0), UINT32_MAX),
        .buffer_bytes = (uint64_t)option_int(call, "buffer", 0),
    };
    HostResult result;
    if (!host_record_cpu(call->arena, &options, call->monitor, &result, err))
        return false;
    recording_flow_note_host(flow, &result);
    return true;
}

static bool profile_device(RecordingFlow *flow, const Target *target, Error *err)
{
    const Invocation *call = flow->call;
    AndroidCpuOptions options = {
        .perf = target_perf_options(call, target),
        .output = flow->path,
        .frequency = (uint64_t)option_int(call, "frequency", 0),
        .period = (uint64_t)option_int(call, "period", 0),
        .call_graph = option_text(call, "call-graph", NULL),
        .off_cpu = option_given(call, "off-cpu"),
    };
    AndroidResult result;
    if (!android_record_cpu(call->arena, &options, call->monitor, &result, err))
        return false;
    recording_flow_note_device(flow, &result);
    return true;
}

static bool write_folded(RecordingFlow *flow, const char *path, Error *err)
{
    Arena *arena = flow->call->arena;
    const Model *model = recording_flow_open(flow, err);
    Flame flame = {.profile = model ? profile_read(arena, model, NULL, err) : NULL};
    return (flame.profile && flame_write_file(arena, &flame, FLAME_FOLDED, path, err)) ||
           error_wrap(err, "the profile is saved, but its stacks were not written");
}

static bool run(Invocation *call, Error *err)
{
    Target target;
    if (!target_read(call, &target, err) || !check_options(call, &target, err))
        return false;
    RecordingFlow flow = {.call = call, .meta = {.kind = "cpu", .target = target.title}};
    const char *folded = option_text(call, "folded", NULL);
    flow.is_quiet = folded && strcmp(folded, "-") == 0;
    if (folded && !flow.is_quiet && !recording_flow_check_output(call->arena, folded, err))
        return false;
    return recording_flow_begin(&flow, "perf.data", err) &&
           (target.on_host ? profile_host : profile_device)(&flow, &target, err) &&
           recording_flow_finish(&flow, err) && (!folded || write_folded(&flow, folded, err));
}

const Command cpu_command = {
    .name = "cpu",
    .group = GROUP_RECORD,
    .summary = "Sample the stacks of an app, a command or a whole system",
    .usage = "[options] (--app PACKAGE | -p PID | --system | -- COMMAND...)",
    .description = "--app or --device means an Android device. Otherwise a command, -p and --host\n"
                   "mean this machine. Ctrl-C ends early and keeps the profile.",
    .examples = "sonde cpu -o perf.data -- ./my-program\n"
                "sonde cpu --app com.example.app --duration 10 --folded stacks.txt\n"
                "sonde cpu --app com.example.app --launch --duration 3\n"
                "sonde cpu --host --system --duration 5",
    .options = {OPTIONS, target_options, process_options, simpleperf_options, recording_options,
                format_options, open_options, symbol_options},
    .takes_program = true,
    .run = run,
};
