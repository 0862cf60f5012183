#include "serve/ui/ui.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/options/open_options.h"
#include "cli/terminal.h"

#define POLL_PERIOD (100 * NS_PER_MS)

static const Option OPTIONS[] = {
    {"port", 0, OPTION_INT, "PORT", "Listen on this port (default: a free one)",
     .most = UINT16_MAX},
    {"no-browser", 0, OPTION_FLAG, NULL, "Only print the address"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    file_catch_shrinking(NULL); /* A server must outlive the loss of a file in the cache. */
    Arena *serving = arena_new(call->arena);
    UiOptions options = {(uint16_t)option_int(call, "port", 0), call->arguments,
                         open_options_read(call), option_all(call, "source")};
    const char *address = ui_start(serving, &options, err);
    if (!address)
        return false;

    terminal_catch_interrupts();
    out_printf(call->out, "%s\n", address);
    out_flush(call->out);
    Error failure;
    bool opened = !option_given(call, "no-browser") && ui_open_browser(serving, address, &failure);
    monitor_info(call->monitor, "%s Ctrl-C stops the server.",
                 opened ? "Opening that in your browser." : "Open that in a browser.");
    while (!monitor_stop_requested(call->monitor))
        clock_sleep(POLL_PERIOD);
    arena_free(serving);
    return true;
}

const Command ui_command = {
    .name = "ui",
    .group = GROUP_LOOK,
    .summary = "Record and look at recordings in a browser",
    .usage = "[RECORDING...] [options]",
    .description = "Serves the web app from this program; nothing is loaded from the network.\n"
                   "Whoever has the printed address can read your recordings and run commands.",
    .examples = "sonde ui\nsonde ui frames.pftrace\nsonde ui last --no-browser --port 8700",
    .options = {OPTIONS, companion_options, open_options, symbol_options, source_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
