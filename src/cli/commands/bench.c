#include "record/bench/bench.h"

#include "cli/compare/comparison_flow.h"
#include "cli/options/page_options.h"
#include "cli/record/recording_flow.h"
#include "cli/terminal.h"
#include "record/request/output.h"

#define DEFAULT_SETTLE_TIME (2 * NS_PER_SECOND)

static const Option OPTIONS[] = {
    {"app", 'a', OPTION_TEXT, "PACKAGE", "An Android app"},
    {"startup", 0, OPTION_CHOICE, "cold|warm|hot", "Measure its start"},
    {"scroll", 0, OPTION_FLAG, NULL, "Measure its frames while its first screen is scrolled"},
    {"scenario", 0, OPTION_TEXT, "COMMAND", "Measure it while this command drives it"},
    {"apk", 0, OPTION_TEXT, "FILE", "A build to install; give two to compare, the old one first"},
    {"compile", 0, OPTION_CHOICE, "speed|speed-profile|verify",
     "How both sides are compiled (default: speed)"},
    {"settle", 0, OPTION_DURATION, "TIME", "What the app gets after its first frame (default: 2s)"},
    {"activity", 0, OPTION_TEXT, "NAME", "Launch this activity instead of the launcher's"},
    {"user", 0, OPTION_TEXT, "ID", "The Android user whose app it is, such as a work profile"},
    {"device", 0, OPTION_TEXT, "SERIAL", "The device (default: ANDROID_SERIAL, or the only one)"},
    {"runs", 0, OPTION_INT, "N", "The most runs of each side (default: 30)", .least = 1,
     .most = BENCH_MOST_RUNS},
    {"max-time", 0, OPTION_DURATION, "TIME", "The longest that it all may take (default: 30m)"},
    {"warmup", 0, OPTION_INT, "N", "Runs of each side that are not measured (default: 1)",
     .most = BENCH_MOST_RUNS},
    {"no-profile", 0, OPTION_FLAG, NULL, "Only time the runs, and name no functions"},
    {"name", 0, OPTION_TEXT, "TEXT", "A label for the set of runs in the library"},
    {0},
};

static BenchAction read_action(const Invocation *call)
{
    static const BenchAction starts[] = {ACTION_COLD_START, ACTION_WARM_START, ACTION_HOT_START};
    if (option_given(call, "startup"))
        return starts[option_int(call, "startup", 0)];
    return option_given(call, "scroll")     ? ACTION_SCROLL
           : option_given(call, "scenario") ? ACTION_SCENARIO
                                            : ACTION_NONE;
}

/* A mistake that would show only at the end must not cost the user the runs. */
static bool check_usage(const Invocation *call, const BenchRequest *request, Error *err)
{
    int actions = option_given(call, "startup") + option_given(call, "scroll") +
                  option_given(call, "scenario");
    if (actions > 1)
        return error_set(err, ERROR_USAGE, "give only one of --startup, --scroll and --scenario");
    if (!request->app && (option_given(call, "compile") || option_given(call, "settle")))
        return error_set(err, ERROR_USAGE, "--compile and --settle are for an Android app");
    if (!bench_check(call->arena, request, err))
        return false;
    if (option_given(call, "check") && request->commands.len + request->apks.len < 2)
        return error_set(err, ERROR_USAGE,
                         "--check needs two sides\nGive two commands, or --apk twice. To check "
                         "one against earlier nights, use `sonde trend`.");
    const char *page = option_text(call, "output", NULL);
    return !page || record_output_check(call->arena, page, err);
}

static bool run(Invocation *call, Error *err)
{
    BenchRequest request = {
        .commands = call->arguments,
        .app = option_text(call, "app", NULL),
        .device = option_text(call, "device", NULL),
        .user = option_text(call, "user", NULL),
        .activity = option_text(call, "activity", NULL),
        .action = read_action(call),
        .scenario = option_text(call, "scenario", NULL),
        .apks = option_all(call, "apk"),
        .compile = option_text(call, "compile", "speed"),
        .settle_ns = option_int(call, "settle", DEFAULT_SETTLE_TIME),
        .most_runs = (size_t)option_int(call, "runs", BENCH_DEFAULT_RUNS),
        .warm_ups = (size_t)option_int(call, "warmup", BENCH_DEFAULT_WARM_UPS),
        .most_ns = option_int(call, "max-time", BENCH_DEFAULT_TIME),
        .keeps_failed_runs = option_given(call, "allow-failed"),
        .without_profiles = option_given(call, "no-profile"),
        .open = open_options_read(call),
        .name = option_text(call, "name", NULL),
        .origin = recording_flow_command_line(call),
    };
    if (!comparison_flow_read(call, &request.gate, err) || !check_usage(call, &request, err))
        return false;
    terminal_catch_interrupts();
    const char *id = bench_run(call->arena, &request, call->monitor, err);
    if (!id)
        return false;
    /* The Ctrl-C that ended the runs must not cancel their verdict. */
    atomic_store(&call->monitor->stop_requested, false);
    monitor_info(call->monitor, "Saved the runs in the library as %s.", id);
    return comparison_flow_show_set(call, id, err);
}

const Command bench_command = {
    .name = "bench",
    .group = GROUP_RECORD,
    .summary = "Run two commands or builds until it is known which is faster, and say why",
    .usage = "[options] ('COMMAND' ['COMMAND'] | --app PACKAGE)",
    .description = "The first side is the one before the change. With only one, it is measured.\n"
                   "The runs are kept in the library as one set. Ctrl-C gives the verdict so far.",
    .examples = "sonde bench './old input' './new input'\n"
                "sonde bench --app com.example.app --startup cold\n"
                "sonde bench --app com.example.app --scroll --apk old.apk --apk new.apk --check\n"
                "sonde bench --app com.example.game --scenario ./play.sh",
    .options = {OPTIONS, comparison_options, page_options, markdown_format_options, open_options,
                symbol_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
