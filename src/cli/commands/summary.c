#include "analysis/summary.h"
#include "cli/open_options.h"

static const Option options[] = {
    {"app", 0, OPTION_TEXT, "APP", "Only this package, process name or pid"},
    {"top", 0, OPTION_INT, "N", "Rows in each ranking (10)"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    int64_t rows = option_int(call, "top", SUMMARY_DEFAULT_ROWS);
    if (rows < 1)
        return error_set(err, ERROR_USAGE, "--top must be at least 1");
    const Model *model = open_recording(call, call->arguments.items[0], err);
    if (!model)
        return false;

    SummaryOptions wanted = {option_text(call, "app", NULL), (size_t)rows};
    const Document *summary = summary_build(call->arena, model, &wanted, err);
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
    .options = {options, format_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
