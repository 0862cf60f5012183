#include "analysis/summary/summary.h"
#include "cli/options/open_options.h"

static const Option OPTIONS[] = {
    {"app", 'a', OPTION_TEXT, "APP", "Only this package, process name or pid"},
    {"top", 0, OPTION_INT, "N", "Rows in each ranking; 0 is all (default: 10)"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    const Model *model = open_recording(call, call->arguments.items[0], err);
    if (!model)
        return false;

    SummaryOptions wanted = {option_text(call, "app", NULL),
                             option_top(call, SUMMARY_DEFAULT_ROWS)};
    const Document *summary = summary_of(call->arena, model, &wanted, err);
    if (summary)
        document_write(summary, call->out, call->style);
    return summary != NULL;
}

const Command summary_command = {
    .name = "summary",
    .group = GROUP_LOOK,
    .summary = "Show what a recording holds: CPU time, frames, memory, and what was lost",
    .usage = "RECORDING [options]",
    .examples = "sonde summary frames.pftrace\n"
                "sonde summary last --app com.example.app\n"
                "sonde summary perf.data --format json",
    .options = {OPTIONS, format_options, companion_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
