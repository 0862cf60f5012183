#include "base/clock.h"
#include "base/file.h"
#include "base/subprocess.h"
#include "cli/record/recording_flow.h"
#include "codec/rows.h"
#include "record/ios/ios.h"

#define DEFAULT_DURATION (10 * NS_PER_SECOND)
#define DEFAULT_TIMEOUT (2 * NS_PER_MINUTE)

static const Option OPTIONS[] = {
    {"app", 'a', OPTION_TEXT, "BUNDLE", "The app's bundle id (default: all processes)"},
    {"device", 0, OPTION_TEXT, "UDID", "The simulator, or its name (default: the only booted one)"},
    {"template", 0, OPTION_TEXT, "NAME", "An Instruments template (default: Time Profiler)"},
    {"list", 0, OPTION_FLAG, NULL, "List the templates instead of recording"},
    {"duration", 't', OPTION_DURATION, "TIME", "How long; 0 is until Ctrl-C (default: 10s)"},
    {"launch", 0, OPTION_FLAG, NULL, "Start the app instead of attaching to it"},
    {"system", 0, OPTION_FLAG, NULL, "Every process, as without --app"},
    {"through-mac", 0, OPTION_FLAG, NULL, "Record the whole Mac, if xctrace hangs on simulators"},
    {"timeout", 0, OPTION_DURATION, "TIME",
     "How long xctrace may take to start or save (default: 2m)"},
    {"open", 0, OPTION_FLAG, NULL, "Open the .trace in Instruments afterwards"},
    {0},
};

static bool list_templates(Invocation *call, Error *err)
{
    static const RowColumn column = {"template", "Template", UNIT_NONE};
    StringList names = {0};
    if (!ios_list_templates(call->arena, &names, err))
        return false;
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, &column, 1);
    for (size_t i = 0; i < names.len; i++)
        rows_add(rows, (Value[]){value_string(names.items[i])});
    rows_end(rows);
    return true;
}

static bool read_options(const Invocation *call, IosOptions *options, Error *err)
{
    *options = (IosOptions){
        .device = option_text(call, "device", NULL),
        .app = option_text(call, "app", NULL),
        .launch = option_given(call, "launch"),
        .through_mac = option_given(call, "through-mac"),
        .template = option_text(call, "template", "Time Profiler"),
        .duration_ns = option_int(call, "duration", DEFAULT_DURATION),
        .timeout_ns = option_int(call, "timeout", DEFAULT_TIMEOUT),
    };
    if (options->app && option_given(call, "system"))
        return error_set(err, ERROR_USAGE, "give --app or --system, not both");
    if (options->launch && (!options->app || options->through_mac))
        return error_set(err, ERROR_USAGE,
                         "--launch needs --app, and cannot go with --through-mac");
    return true;
}

/* -o names either of the two results; the other is put beside it. */
static const char *choose_paths(RecordingFlow *flow)
{
    Arena *arena = flow->call->arena;
    Bytes stem = bytes_of(flow->path);
    if (bytes_ends_with(stem, ".trace")) {
        stem.len -= strlen(".trace");
        flow->path = arena_printf(arena, "%.*s.xml", BYTES_ARG(stem));
    } else if (bytes_ends_with(stem, ".xml")) {
        stem.len -= strlen(".xml");
    }
    return arena_printf(arena, "%.*s.trace", BYTES_ARG(stem));
}

/* An entry without its own file would be dropped from the list, with the trace still in it. */
static void keep_entry(const RecordingFlow *flow, const char *trace_path)
{
    Error ignored;
    if (flow->entry && file_exists(trace_path))
        file_write(flow->call->arena, flow->path, BYTES("<trace-toc/>\n"), &ignored);
}

static bool record_and_export(RecordingFlow *flow, const IosOptions *options, bool *has_samples,
                              Error *err)
{
    Invocation *call = flow->call;
    IosResult result;
    if (!ios_record(call->arena, options, call->monitor, &result, err))
        return false;
    flow->meta.duration_ns = result.elapsed_ns;
    flow->meta.device = arena_printf(call->arena, "%s (%s simulator)", result.simulator.name,
                                     result.simulator.runtime);
    if (options->through_mac && result.pid != 0) {
        flow->app = arena_printf(call->arena, "%lld", (long long)result.pid);
        monitor_info(call->monitor, "The whole Mac was recorded; add --app %s to see only %s.",
                     flow->app, options->app);
    }
    Error failure;
    if (option_given(call, "open") &&
        !subprocess_open_on_desktop(call->arena, options->trace_path, &failure))
        monitor_warn(call->monitor, "cannot open Instruments: %s", failure.message);

    if (ios_export(call->arena, options->trace_path, flow->path, has_samples, err))
        return true;
    (void)error_wrap(err, "exporting the samples");
    return error_hint(err, "The trace is kept at %s; open it in Instruments.", options->trace_path);
}

static bool run(Invocation *call, Error *err)
{
    if (option_given(call, "list"))
        return list_templates(call, err);
    IosOptions options;
    if (!read_options(call, &options, err))
        return false;
    RecordingFlow flow = {.call = call, .meta = {.kind = "instruments", .target = options.app}};
    if (!recording_flow_begin(&flow, "recording.xml", err))
        return false;
    options.trace_path = choose_paths(&flow);

    bool has_samples;
    if (!record_and_export(&flow, &options, &has_samples, err)) {
        keep_entry(&flow, options.trace_path);
        return false;
    }
    monitor_info(call->monitor, "The trace for Instruments is %s.", options.trace_path);
    if (has_samples)
        return recording_flow_finish(&flow, err);
    monitor_info(call->monitor, "%s takes no CPU samples, so only Instruments can show it.",
                 options.template);
    if (flow.entry)
        flow.entry->meta = flow.meta;
    return !flow.entry || library_commit(call->arena, flow.entry, err);
}

const Command instruments_command = {
    .name = "instruments",
    .group = GROUP_RECORD,
    .summary = "Record an iOS simulator with Instruments",
    .usage = "[options]",
    .description = "Needs a Mac with Xcode. It keeps the .trace, and exports the samples as XML,\n"
                   "which report, flame and query read on any machine. -o names either file.",
    .examples = "sonde instruments --app com.example.app --duration 10\n"
                "sonde instruments --app com.example.app --launch -o launch.xml\n"
                "sonde instruments --template Allocations --app com.example.app --open",
    .options = {OPTIONS, recording_options, format_options, open_options, symbol_options},
    .run = run,
};
