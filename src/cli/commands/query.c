#include "cli/open_options.h"
#include "cli/terminal.h"
#include "sql/engine.h"

static bool run(Invocation *call, Error *err)
{
    Model *model = open_recording(call, call->arguments.items[0], err);
    SqlOptions options = {.monitor = call->monitor};
    SqlEngine *engine = model ? sql_open(call->arena, model, &options, err) : NULL;
    SqlScript script = {.text = bytes_of(call->arguments.items[1])};
    return engine && sql_write(call->arena, engine, script, call->out, call->style, err);
}

const Command query_command = {
    .name = "query",
    .group = GROUP_LOOK,
    .summary = "Run SQL on recordings",
    .usage = "RECORDING SQL [options]",
    .options = {format_options, open_options, symbol_options},
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
