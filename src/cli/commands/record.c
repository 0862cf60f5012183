#include "base/clock.h"
#include "cli/record/device_trace.h"

#define DEFAULT_HOST_DURATION (10 * NS_PER_SECOND)
#define DEFAULT_BOOT_DURATION (30 * NS_PER_SECOND)

enum { DEFAULT_SAMPLE_HZ = 100 };

static const Option OPTIONS[] = {
    {"preset", 0, OPTION_TEXT, "NAME,...", "cpu (the default), frames, memory or startup"},
    {"config", 'c', OPTION_TEXT, "FILE", "A Perfetto config, text or binary; - is standard input"},
    {"txt", 0, OPTION_FLAG, NULL, "Ignored, as a config's form is found from its content"},
    {"time", 0, OPTION_DURATION, "TIME", "Perfetto's name for --duration"},
    {"buffer", 'b', OPTION_SIZE, "SIZE", "The size of the ring buffer (default: 64mb)"},
    {"size", 's', OPTION_SIZE, "SIZE", "Stream to the file, and stop at this size"},
    {"poll", 0, OPTION_DURATION, "TIME", "The period of memory counters (default: 250ms)"},
    {"samples", 0, OPTION_FLAG, NULL, "Add CPU stack samples"},
    {"sample-frequency", 0, OPTION_INT, "HZ", "Add them at this rate (default: 100)", .least = 1},
    {"logcat", 0, OPTION_FLAG, NULL, "Add logcat; the next three imply it"},
    {"logcat-priority", 0, OPTION_CHOICE, "verbose|debug|info|warn|error|fatal", "The lowest kept"},
    {"logcat-tags", 0, OPTION_TEXT, "TAG,...", "Keep only these tags"},
    {"logcat-buffers", 0, OPTION_TEXT, "NAME,...", "main, system, crash, events, radio, kernel..."},
    {"boot", 0, OPTION_FLAG, NULL, "Restart the device and trace that, for 30s"},
    {"tracebox", 0, OPTION_TEXT, "FILE", "Push this tracebox; needed before Android 9"},
    {0},
};

static bool has_duration(const Invocation *call)
{
    return option_given(call, "duration") || option_given(call, "time");
}

static int64_t duration_or(const Invocation *call, int64_t fallback)
{
    return option_int(call, "duration", option_int(call, "time", fallback));
}

static bool trace_host(RecordingFlow *flow, const Target *target, unsigned presets, Error *err)
{
    const Invocation *call = flow->call;
    if (presets & ~(unsigned)(PRESET_CPU | PRESET_MEMORY))
        return error_set(err, ERROR_USAGE, "this machine has only the presets cpu and memory");
    if (!recording_flow_begin(flow, "trace.pftrace", err))
        return false;
    HostTraceOptions options = {
        .target = target->host,
        .output = flow->path,
        .cpu = presets & PRESET_CPU,
        .memory = presets & PRESET_MEMORY,
        .events = call->arguments,
        .buffer_bytes = (uint64_t)option_int(call, "buffer", 0),
        .max_file_bytes = (uint64_t)option_int(call, "size", 0),
        .poll_ns = option_int(call, "poll", 0),
    };
    options.target.duration_ns = duration_or(call, call->program.len ? 0 : DEFAULT_HOST_DURATION);
    HostResult result;
    if (!host_record_trace(call->arena, &options, call->monitor, &result, err))
        return false;
    recording_flow_note_host(flow, &result);
    return recording_flow_finish(flow, err);
}

static bool read_request(const Invocation *call, TraceRequest *request, Error *err)
{
    const char *config = option_text(call, "config", NULL);
    if (config) {
        request->config_name = strcmp(config, "-") == 0 ? "standard input" : config;
        if (!input_read_text(call->arena, config, CONFIG_MAX_SIZE, &request->config, err))
            return false;
    }
    if (option_given(call, "samples") || option_given(call, "sample-frequency"))
        request->sample_hz = (uint64_t)option_int(call, "sample-frequency", DEFAULT_SAMPLE_HZ);

    request->categories = call->arguments;
    request->apps = option_all(call, "app");
    request->has_duration = has_duration(call) || (option_given(call, "boot") && !config);
    request->duration_ns = duration_or(call, DEFAULT_BOOT_DURATION);
    request->buffer_bytes = (uint64_t)option_int(call, "buffer", 0);
    request->max_file_bytes = (uint64_t)option_int(call, "size", 0);
    request->poll_ns = option_int(call, "poll", 0);
    request->logcat.priority = option_text(call, "logcat-priority", NULL);
    request->logcat.tags = option_split(call, "logcat-tags");
    request->logcat.buffers = option_split(call, "logcat-buffers");
    request->logcat.enabled = option_given(call, "logcat") || request->logcat.priority ||
                              request->logcat.tags.len || request->logcat.buffers.len;
    return true;
}

static bool run(Invocation *call, Error *err)
{
    static const char *const host_only[] = {NULL};
    static const char *const device_only[] = {
        "config",
        "samples",
        "sample-frequency",
        "logcat",
        "logcat-priority",
        "logcat-tags",
        "logcat-buffers",
        "boot",
        "tracebox",
        "dry-run",
        "api",
        NULL,
    };
    Target target;
    unsigned presets = 0;
    if (!target_read(call, &target, err) ||
        !target_check_options(call, &target, host_only, device_only, err) ||
        !trace_presets_named(option_split(call, "preset"), &presets, err))
        return false;
    RecordingFlow flow = {.call = call, .meta = {.kind = "trace", .target = target.title}};
    if (target.on_host)
        return trace_host(&flow, &target, presets, err);

    AndroidTraceOptions options = {
        .request.presets = presets,
        .tracebox = option_text(call, "tracebox", NULL),
        .boot = option_given(call, "boot"),
    };
    return read_request(call, &options.request, err) &&
           device_trace_run(&flow, &target, &options, err);
}

const Command record_command = {
    .name = "record",
    .group = GROUP_RECORD,
    .summary = "Record a system trace",
    .usage = "[options] [CATEGORY...] [-- COMMAND...]",
    .description =
        "Traces an Android device, or with --host or a command, this machine. A category is\n"
        "one of atrace's (gfx) or, with a slash, an ftrace event (sched/sched_switch).\n"
        "Ctrl-C ends early and keeps the trace.",
    .examples = "sonde record --preset frames --app com.example.app --duration 15\n"
                "sonde record --preset startup --app com.example.app -o start.pftrace\n"
                "sonde record -t 30s -b 64mb sched freq idle gfx view\n"
                "sonde record -c config.pbtx --dry-run\n"
                "sonde record --host --preset cpu --duration 2 -o host.pftrace",
    .options = {OPTIONS, target_options, dry_run_options, recording_options, format_options,
                open_options, symbol_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .takes_program = true,
    .run = run,
};
