#include "cli/options/target_options.h"
#include "cli/record/recording_flow.h"
#include "codec/input.h"

enum { DEFAULT_SAMPLE_HZ = 100 };

static const Option OPTIONS[] = {
    {"preset", 0, OPTION_TEXT, "NAME,...", "cpu (the default), frames, memory, power or startup"},
    {"config", 'c', OPTION_TEXT, "FILE", "A Perfetto config, text or binary; - is standard input"},
    {"txt", 0, OPTION_FLAG, NULL, "Ignored, as a config's form is found from its content"},
    {"time", 0, OPTION_DURATION, "TIME", "Perfetto's name for --duration"},
    {"buffer", 'b', OPTION_SIZE, "SIZE",
     "The ring buffer (default: 64mb or more, by the duration)"},
    {"size", 's', OPTION_SIZE, "SIZE", "Stream to the file, and stop at this size"},
    {"poll", 0, OPTION_DURATION, "TIME",
     "The period of counters (default: 250ms for memory, 1s for power)"},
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

static bool read_trace(const Invocation *call, TraceRequest *trace, Error *err)
{
    const char *config = option_text(call, "config", NULL);
    if (config) {
        trace->config_name = strcmp(config, "-") == 0 ? "standard input" : config;
        if (!input_read_text(call->arena, config, CONFIG_MAX_SIZE, &trace->config, err))
            return false;
    }
    if (option_given(call, "samples") || option_given(call, "sample-frequency"))
        trace->sample_hz = (uint64_t)option_int(call, "sample-frequency", DEFAULT_SAMPLE_HZ);

    trace->categories = call->arguments;
    trace->max_file_bytes = (uint64_t)option_int(call, "size", 0);
    trace->poll_ns = option_int(call, "poll", 0);
    trace->logcat.priority = option_text(call, "logcat-priority", NULL);
    trace->logcat.tags = option_split(call, "logcat-tags");
    trace->logcat.buffers = option_split(call, "logcat-buffers");
    trace->logcat.enabled = option_given(call, "logcat") || trace->logcat.priority ||
                            trace->logcat.tags.len || trace->logcat.buffers.len;
    return trace_presets_named(option_split(call, "preset"), &trace->presets, err);
}

static bool run(Invocation *call, Error *err)
{
    RecordRequest request = {
        .kind = RECORD_TRACE,
        .buffer_bytes = (uint64_t)option_int(call, "buffer", 0),
        .tracebox = option_text(call, "tracebox", NULL),
        .boot = option_given(call, "boot"),
    };
    return target_options_read(call, &request, err) && read_trace(call, &request.trace, err) &&
           recording_flow_trace(call, &request, err);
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
