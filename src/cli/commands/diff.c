#include "cli/compare/comparison_flow.h"
#include "cli/options/open_options.h"
#include "cli/options/page_options.h"

static const Option OPTIONS[] = {
    {"vs", 0, OPTION_WORDS, "RECORDING...",
     "The runs after the change, to compare with those before"},
    {"app", 'a', OPTION_TEXT, "APP", "Only this package, process name or pid (default: guessed)"},
    {"system", 0, OPTION_FLAG, NULL, "Every process, without guessing an app"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    StringList before = call->arguments, after = option_all(call, "vs");
    if (after.len == 0 && before.len > 2)
        return error_set(err, ERROR_USAGE,
                         "diff takes two recordings, or several with --vs between the sides");
    if (option_given(call, "app") && option_given(call, "system"))
        return error_set(err, ERROR_USAGE, "give --app or --system, not both");
    if (after.len == 0 && before.len == 1)
        return comparison_flow_show_set(call, before.items[0], err);
    if (after.len == 0)
        VEC_PUSH(call->arena, &after, before.items[--before.len]);
    return comparison_flow_compare(call, before, after, err);
}

const Command diff_command = {
    .name = "diff",
    .group = GROUP_UNDERSTAND,
    .summary = "Compare two recordings, or two sets of runs",
    .usage = "BEFORE AFTER | BEFORE... --vs AFTER... | SET [options]",
    .examples = "sonde diff before.pftrace after.pftrace\n"
                "sonde diff old1 old2 old3 --vs new1 new2 new3 --check --threshold 10\n"
                "sonde diff a.pftrace b.pftrace --check --watch 'slice_total:load*=2ms'\n"
                "sonde diff before.data after.data -o diff.html",
    .options = {OPTIONS, comparison_options, page_options, markdown_format_options,
                companion_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
