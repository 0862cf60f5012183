#include "base/clock.h"
#include "base/subprocess.h"
#include "cli/command.h"
#include "codec/zip.h"
#include "import/detect.h"
#include "import/part_file.h"
#include "serve/perfetto_ui.h"

#define DEFAULT_TIMEOUT (2 * NS_PER_MINUTE)

static const Option OPTIONS[] = {
    {"no-browser", 0, OPTION_FLAG, NULL, "Only print the address to open"},
    {"ui", 0, OPTION_TEXT, "URL", "Another copy of Perfetto UI (default: " PERFETTO_UI_ORIGIN ")"},
    {"port", 0, OPTION_INT, "PORT", "Listen on this port; 0 is a free one (default: 9001)",
     .most = UINT16_MAX},
    {"timeout", 0, OPTION_DURATION, "TIME", "How long to wait for the browser (default: 2m)"},
    {0},
};

static bool open_file(const Invocation *call, Input *file, Error *err)
{
    if (!part_file_open(call->arena, call->arguments.items[0], file, call->monitor, err))
        return false;
    if (file->size == 0)
        return error_set(err, ERROR_CORRUPT, "%s is empty", file->name);
    /* Only a warning, since the UI knows formats that Sonde does not. */
    Input plain = *file;
    Error unknown;
    if (!compress_detect(file->head) && !zip_detect(file->head) &&
        !detect_format(call->arena, &plain, NULL, &unknown))
        monitor_warn(call->monitor, "%s is no recording that Sonde knows; the UI may refuse it",
                     file->name);
    return true;
}

static bool run(Invocation *call, Error *err)
{
    int64_t port = option_int(call, "port", PERFETTO_UI_PORT);
    Input file;
    if (!open_file(call, &file, err))
        return false;
    PerfettoHandover *handover = perfetto_handover_start(
        call->arena, &file, option_text(call, "ui", PERFETTO_UI_ORIGIN), (uint16_t)port, err);
    if (!handover)
        return false;

    const char *url = perfetto_handover_url(handover);
    out_printf(call->out, "%s\n", url);
    out_flush(call->out);
    Error failure;
    if (option_given(call, "no-browser") || !subprocess_open_on_desktop(call->arena, url, &failure))
        monitor_info(call->monitor, "Open that address in a browser on this machine.");
    return perfetto_handover_wait(handover, option_int(call, "timeout", DEFAULT_TIMEOUT),
                                  call->monitor, err);
}

const Command open_command = {
    .name = "open",
    .group = GROUP_LOOK,
    .summary = "Show a recording in Perfetto UI",
    .usage = "RECORDING [options]",
    .description = "Serves that one file from 127.0.0.1 until the browser has fetched it.\n"
                   "The UI runs in the browser; nothing is uploaded.",
    .examples = "sonde open last\nsonde open frames.pftrace --no-browser",
    .options = {OPTIONS},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
