#include "cli/options/target_options.h"
#include "cli/record/recording_flow.h"

static const Option OPTIONS[] = {
    {"pid", 'p', OPTION_TEXT, "PID,...", "Processes of the device that --device names"},
    {"java", 0, OPTION_FLAG, NULL, "Dump the Java heap instead"},
    {"bitmaps", 0, OPTION_FLAG, NULL, "With --java, from Android 15: the pixels of bitmaps too"},
    {"interval", 'i', OPTION_SIZE, "SIZE",
     "Mean bytes allocated between samples; 1 records all (default: 4096)", .least = 1},
    {"every", 0, OPTION_DURATION, "TIME", "Dump this often, not only once"},
    {"buffer", 'b', OPTION_SIZE, "SIZE",
     "The device's buffer (default: 64mb, or 256mb with --java)"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    RecordRequest request = {
        .kind = option_given(call, "java") ? RECORD_JAVA_HEAP : RECORD_HEAP,
        .buffer_bytes = (uint64_t)option_int(call, "buffer", 0),
        .heap = {.interval_bytes = (uint64_t)option_int(call, "interval", 0),
                 .every_ns = option_int(call, "every", 0),
                 .with_bitmaps = option_given(call, "bitmaps")},
    };
    return target_options_read(call, &request, err) && recording_flow_trace(call, &request, err);
}

const Command heap_command = {
    .name = "heap",
    .group = GROUP_RECORD,
    .summary = "Record what allocates native memory, or what holds Java objects",
    .usage = "[options] (--app PACKAGE | -- COMMAND...)",
    .description =
        "A native profile sees only what is allocated while it is recorded; --launch\n"
        "makes that everything. It needs Android 10.\n"
        "--java gets an hprof from a debuggable app, which holds all of the app's data.\n"
        "Otherwise, from Android 11, it gets a heap graph, which shows fewer leaks.",
    .examples = "sonde heap --app com.example.app --every 5s --duration 60\n"
                "sonde heap --app com.example.app --java\n"
                "sonde heap -o heap.pftrace -- ./my-program",
    .options = {OPTIONS, target_options, dry_run_options, recording_options, format_options,
                open_options, symbol_options},
    .takes_program = true,
    .run = run,
};
