#include "cli/options/trend_options.h"
#include "cli/print/trend_report.h"

static const Option OPTIONS[] = {
    {"figure", 0, OPTION_TEXT, "PATTERN", "Only these: NAME or KIND:NAME, where * is anything"},
    {"last", 0, OPTION_INT, "N", "Only the newest N runs", .least = 1},
    {"threshold", 0, OPTION_PERCENT, "PERCENT", "The smallest change that counts (default: 5%)"},
    {"budgets", 0, OPTION_TEXT, "FILE", "Limits, one a line: frame time p90 <= 16.7ms"},
    {"markdown", 0, OPTION_OUTPUT, "FILE", "Also write Markdown for a pull request; - prints it"},
    {"all", 0, OPTION_FLAG, NULL, "List every change, figure and budget"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    Client client;
    Bytes text;
    const json_t *arguments = trend_options_arguments(call, err), *answer;
    if (!arguments || !trend_options_connect(call, false, &client, err) ||
        !client_ask_text(&client, "check", arguments, &text, err) ||
        !(answer = message_parse(call->arena, text, err)))
        return false;
    call->exit_code = json_is_true(json_object_get(answer, "failed")) ? EXIT_REGRESSION : EXIT_DONE;

    TrendReport report = {call->arena, call->out, call->style, option_given(call, "all")};
    const char *markdown = option_text(call, "markdown", NULL);
    if (markdown && strcmp(markdown, "-") == 0) {
        trend_report_markdown(&report, answer);
        return true;
    }
    if (call->style.format == OUTPUT_JSON)
        out_printf(call->out, "%.*s\n", BYTES_ARG(text));
    else
        (call->style.format == OUTPUT_CSV ? trend_report_rows : trend_report_text)(&report, answer);
    if (!markdown)
        return true;
    if (!(report.out = out_to_file(call->arena, markdown, err)))
        return false;
    trend_report_markdown(&report, answer);
    return out_finish(report.out, err);
}

const Command trend_check_command = {
    .name = "trend check",
    .group = GROUP_WATCH,
    .summary = "Find regressions in series, and fail while one stands",
    .usage = "--db FILE|--server URL [options]",
    .description =
        "Exits with 3 if a budget is broken or matches nothing, or a regression stands:\n"
        "that is, until the figure comes back or `sonde trend accept` makes it the new\n"
        "baseline. A large step shows at once as unconfirmed, and fails once three\n"
        "commits, or three runs of one commit, have it.",
    .examples = "sonde trend check --db perf.db --series nightly\n"
                "sonde trend check --db perf.db --budgets budgets.txt --markdown comment.md",
    .options = {trend_source_options, trend_series_options, OPTIONS, format_options},
    .imply = trend_options_imply,
    .run = run,
};
