#include "base/subprocess.h"
#include "cli/options/target_options.h"
#include "cli/record/recording_flow.h"
#include "codec/rows.h"
#include "record/ios/ios.h"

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

static bool run(Invocation *call, Error *err)
{
    if (option_given(call, "list"))
        return list_templates(call, err);
    RecordRequest request = {
        .kind = RECORD_INSTRUMENTS,
        .instruments = {.template = option_text(call, "template", NULL),
                        .through_mac = option_given(call, "through-mac"),
                        .timeout_ns = option_int(call, "timeout", 0)},
    };
    RecordingFlow flow = {.call = call};
    bool ok =
        target_options_read(call, &request, err) && recording_flow_record(&flow, request, err);

    const char *trace_path = flow.result.instruments.trace_path;
    Error failure;
    if (trace_path && option_given(call, "open") &&
        !subprocess_open_on_desktop(call->arena, trace_path, &failure))
        monitor_warn(call->monitor, "cannot open Instruments: %s", failure.message);
    if (ok && flow.result.instruments.has_samples)
        recording_flow_summarise(&flow);
    return ok;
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
