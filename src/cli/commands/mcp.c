
#include "base/file.h"
#include "base/os/console.h"
#include "base/os/file.h"
#include "cli/options/open_options.h"
#include "serve/mcp/server.h"

static const Option OPTIONS[] = {
    {"add-sql-package", 0, OPTION_TEXT, "FOLDER[@NAME]",
     "Offer the .sql files in a folder as modules"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    file_catch_shrinking(NULL); /* A server must outlive the loss of a file in the cache. */
    if (os_is_terminal(OS_STDIN))
        monitor_info(call->monitor, "This is for an assistant to start; see `sonde mcp --help`. "
                                    "Ctrl-D leaves.");
    McpOptions options = {.input = OS_STDIN,
                          .output = OS_STDOUT,
                          .open = open_options_read(call),
                          .packages = option_all(call, "add-sql-package")};
    return mcp_serve(call->arena, &options, err);
}

const Command mcp_command = {
    .name = "mcp",
    .group = GROUP_UNDERSTAND,
    .summary = "Let an AI assistant read recordings, through the Model Context Protocol",
    .usage = "[options]",
    .description =
        "Add this command to the assistant's list of MCP servers. It speaks on standard input and\n"
        "output, and has the tools list, summary, explain, report, diff, schema and query.\n"
        "It can read any recording that you can, and it does not record.",
    .examples = "sonde mcp\nsonde mcp --symdir app/build --mapping mapping.txt",
    .options = {OPTIONS, open_options, symbol_options},
    .run = run,
};
