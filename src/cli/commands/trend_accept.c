#include "cli/options/trend_options.h"
#include "cli/print/trend_text.h"
#include "codec/escape.h"

static const Option OPTIONS[] = {
    {"commit", 0, OPTION_TEXT, "ID", "Accept the changes up to this commit (default: the newest)"},
    {"figure", 0, OPTION_TEXT, "PATTERN", "Only these: NAME or KIND:NAME, where * is anything"},
    {"note", 0, OPTION_TEXT, "TEXT", "Why; it is shown with the change"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    if (!option_given(call, "series"))
        return error_set(err, ERROR_USAGE, "which series?\nName it, as in --series nightly.");
    Client client;
    const json_t *arguments = trend_options_arguments(call, err), *answer;
    if (!arguments || !trend_options_connect(call, false, &client, err) ||
        !(answer = client_ask(&client, "accept", arguments, err)))
        return false;
    for (size_t i = 0; i < message_count(answer, "series"); i++) {
        const json_t *series = message_item(answer, "series", i);
        const char *line = arena_printf(call->arena, "%s: changes up to %s are accepted.",
                                        trend_text_series(call->arena, series),
                                        trend_text_run(call->arena, series));
        escape_terminal(call->out, bytes_of(line));
        out_byte(call->out, '\n');
    }
    return true;
}

const Command trend_accept_command = {
    .name = "trend accept",
    .group = GROUP_WATCH,
    .summary = "Accept a regression as the new baseline",
    .usage = "--db FILE|--server URL --series NAME [options]",
    .description = "It stays in the history, but no longer fails `sonde trend check`. A later\n"
                   "regression still does, and so does a broken budget.",
    .examples =
        "sonde trend accept --db perf.db --series nightly --commit 1a2b3c --note 'New shadows'",
    .options = {trend_source_options, trend_series_options, OPTIONS},
    .imply = trend_options_imply,
    .run = run,
};
