#include "analysis/profile/flame.h"
#include "cli/options/target_options.h"
#include "cli/record/recording_flow.h"
#include "record/request/output.h"

static const Option OPTIONS[] = {
    {"event", 'e', OPTION_TEXT, "EVENT,...",
     "What to sample (default: cpu-cycles, or cpu-clock without counters)"},
    {"frequency", 'F', OPTION_INT, "HZ", "Samples a second (default: 4000 here, 1000 on a device)",
     .least = 1},
    {"period", 'c', OPTION_INT, "N", "Sample once in this many events instead", .least = 1},
    {"call-graph", 0, OPTION_CHOICE, "fp|dwarf|none",
     "How to find callers (default: dwarf, by unwind tables)"},
    {"stack-size", 0, OPTION_SIZE, "SIZE",
     "Stack copied for dwarf on this machine (default: up to 32kb)"},
    {"buffer", 'b', OPTION_SIZE, "SIZE", "Each CPU's ring buffer on this machine"},
    {"off-cpu", 0, OPTION_FLAG, NULL, "Also record where threads wait, on a device"},
    {"methods", 0, OPTION_FLAG, NULL,
     "Trace every Java call of an app; with --frequency, have ART sample them"},
    {"folded", 0, OPTION_OUTPUT, "FILE", "Also write the stacks as text for flame graphs"},
    {0},
};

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
    RecordRequest request = {
        .kind = RECORD_CPU,
        .buffer_bytes = (uint64_t)option_int(call, "buffer", 0),
        .perf = {.events = option_split(call, "event"),
                 .frequency = (uint64_t)option_int(call, "frequency", 0),
                 .period = (uint64_t)option_int(call, "period", 0),
                 .call_graph = option_text(call, "call-graph", NULL),
                 .stack_bytes = (uint32_t)MIN_OF(option_int(call, "stack-size", 0), UINT32_MAX),
                 .methods = option_given(call, "methods"),
                 .off_cpu = option_given(call, "off-cpu")},
    };
    const char *folded = option_text(call, "folded", NULL);
    bool prints_stacks = folded && strcmp(folded, "-") == 0;
    /* A path that cannot be written must not cost the user a recording. */
    if (folded && !prints_stacks && !record_output_check(call->arena, folded, err))
        return false;
    RecordingFlow flow = {.call = call};
    if (!target_options_read(call, &request, err) || !recording_flow_record(&flow, request, err))
        return false;
    if (!prints_stacks)
        recording_flow_summarise(&flow);
    return !folded || write_folded(&flow, folded, err);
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
