#include "base/file.h"
#include "cli/options/profile_options.h"
#include "cli/print/annotation_output.h"
#include "cli/print/report_output.h"

#define DEFAULT_INPUT "perf.data"

enum { DEFAULT_TABLE_ROWS = 40, DEFAULT_GRAPH_PERCENT = 1, DEFAULT_ANNOTATED = 10 };

static const Option OPTIONS[] = {
    {"sort", 's', OPTION_TEXT, "KEY,...",
     "Group by process, comm, pid, tid, dso, symbol, line, address or a game's owner "
     "(default: comm,dso,symbol)"},
    {"children", 0, OPTION_FLAG, NULL, "Order by total weight, callees included"},
    {"call-graph", 'g', OPTION_OPTIONAL_CHOICE, "caller|callee",
     "Print a tree: from callers down, or from hot functions up"},
    {"full-callgraph", 0, OPTION_FLAG, NULL, "Print the tree without pruning it"},
    {"percent-limit", 0, OPTION_PERCENT, "PERCENT",
     "Leave out what weighs less (default: 1% in a tree)", .most = 100},
    {"top", 0, OPTION_INT, "N", "Rows of each event; 0 is all (default: 40 in a table)"},
    {"annotate", 0, OPTION_TEXT, "FUNCTION", "Show a function's source lines and instructions"},
    {"show-samples", 'n', OPTION_FLAG, NULL, "Add counts of samples to the table"},
    {"input", 'i', OPTION_TEXT, "RECORDING", "A recording, as simpleperf takes it"},
    {"output", 'o', OPTION_OUTPUT, "FILE", "Write the report, with every row, to a file"},
    {"csv", 0, OPTION_FLAG, NULL, "The same as --format csv"},
    {0},
};

static void imply(Invocation *call)
{
    if (call->arguments.len == 0 && !option_given(call, "input") && file_exists(DEFAULT_INPUT))
        option_imply(call, "input", DEFAULT_INPUT);
}

static bool read_inputs(const Invocation *call, StringList *inputs, Error *err)
{
    *inputs = option_all(call, "input");
    for (size_t i = 0; i < call->arguments.len; i++)
        VEC_PUSH(call->arena, inputs, call->arguments.items[i]);
    if (inputs->len > 0)
        return true;
    error_set(err, ERROR_USAGE, "no recording is named, and there is no " DEFAULT_INPUT " here");
    return error_hint(err, "Name a file, or `last` for the newest in the library.");
}

static bool read_layout(const Invocation *call, bool graph, ReportOutput *report, Error *err)
{
    bool to_file = option_given(call, "output");
    report->style = to_file ? (OutputStyle){call->style.format} : call->style;
    if (option_given(call, "csv"))
        report->style.format = OUTPUT_CSV;
    bool by_total = option_given(call, "children") || option_given(call, "annotate");
    report->order = by_total ? REPORT_BY_TOTAL : REPORT_BY_SELF;
    report->show_samples = option_given(call, "show-samples");

    bool for_people = report->style.format == OUTPUT_TABLE;
    bool pruned = graph && for_people && !option_given(call, "full-callgraph");
    double percent = option_real(call, "percent-limit", pruned ? DEFAULT_GRAPH_PERCENT : 0);
    bool short_table = for_people && !to_file && !option_given(call, "percent-limit");
    report->least_share = percent / 100;
    report->top = option_top(call, short_table ? DEFAULT_TABLE_ROWS : 0);

    StringList names = option_split(call, "sort");
    report->keys = (ReportKeys){{REPORT_COMM, REPORT_DSO, REPORT_SYMBOL}, 3};
    if (option_given(call, "annotate"))
        report->keys = (ReportKeys){{REPORT_ADDRESS, REPORT_LINE, REPORT_SYMBOL}, 3};
    return names.len == 0 || report_parse_keys(names, &report->keys, err);
}

static bool run(Invocation *call, Error *err)
{
    bool graph = option_given(call, "call-graph") || option_given(call, "full-callgraph");
    ReportOutput report = {call->arena, call->out};
    ProfileOptions options;
    StringList inputs;
    if (!read_layout(call, graph, &report, err) || !profile_options_read(call, &options, err) ||
        !read_inputs(call, &inputs, err))
        return false;
    const Annotations *annotations = NULL;
    if (option_given(call, "annotate") && !graph && !option_given(call, "sort") &&
        report.style.format == OUTPUT_TABLE) {
        size_t most = option_top(call, option_given(call, "output") ? 0 : DEFAULT_ANNOTATED);
        report.profile =
            open_annotated_profile(call, inputs, &options, NULL, most, &annotations, err);
    } else {
        if (option_given(call, "annotate"))
            options.symbols = option_all(call, "annotate");
        options.by_line = !graph && report_has_key(&report.keys, REPORT_LINE);
        options.by_address = !graph && report_has_key(&report.keys, REPORT_ADDRESS);
        options.by_game_owner = !graph && report_has_key(&report.keys, REPORT_OWNER);
        report.profile = open_profile(call, inputs, &options, NULL, err);
    }
    if (!report.profile)
        return false;

    const char *path = option_text(call, "output", NULL);
    report.out = path ? out_to_file(call->arena, path, err) : call->out;
    if (!report.out)
        return false;
    if (annotations)
        annotations_print(call->arena, report.out, report.style, annotations);
    else if (graph)
        report_print_graph(&report, (GraphKind)option_int(call, "call-graph", GRAPH_CALLER));
    else
        report_print_rows(&report);
    return !path || out_finish(report.out, err);
}

const Command report_command = {
    .name = "report",
    .group = GROUP_LOOK,
    .summary = "List where a profile's time or memory went",
    .usage = "[RECORDING...] [options]",
    .description = "Self is a function's own weight; total adds that of its callees.\n"
                   "Several recordings are merged. Without one, " DEFAULT_INPUT " is read.",
    .examples = "sonde report perf.data --sort dso,symbol\n"
                "sonde report last --comms RenderThread --children\n"
                "sonde report perf.data -g callee --symbols malloc\n"
                "sonde report perf.data --annotate decode_frame --source ~/src/player",
    .options = {OPTIONS, profile_options, format_options, companion_options, open_options,
                symbol_options, source_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .imply = imply,
    .run = run,
};
