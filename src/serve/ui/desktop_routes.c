/* Handing a recording to other programs. */
#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/subprocess.h"
#include "serve/perfetto_ui.h"
#include "serve/ui/routes.h"

#define HANDOVER_TIMEOUT (2 * NS_PER_MINUTE)
#define HANDOVER_POLL (10 * NS_PER_MS)

const char *ui_instruments_trace(Arena *arena, const LibraryEntry *entry)
{
    Bytes stem = bytes_of(entry->path);
    stem = bytes_take(stem, bytes_find_last_byte(stem, '.'));
    const char *path = arena_printf(arena, "%.*s.trace", BYTES_ARG(stem));
    return file_is_folder(path) ? path : NULL;
}

static bool open_instruments(HttpCall *call, Error *err)
{
    LibraryEntry entry;
    if (!ui_find(call, call->wildcards[0], &entry, err))
        return false;
    const char *trace = ui_instruments_trace(call->arena, &entry);
    if (!trace)
        return error_set(err, ERROR_NOT_FOUND, "the recording has no Instruments trace beside it");
    return subprocess_open_on_desktop(call->arena, trace, err) && ui_reply_done(call);
}

static bool show_in_folder(HttpCall *call, Error *err)
{
    LibraryEntry entry;
    if (!ui_find(call, call->wildcards[0], &entry, err))
        return false;
    const char *folder = file_parent(call->arena, os_path_for_others(call->arena, entry.path));
    if (!subprocess_open_on_desktop(call->arena, folder, err))
        return error_hint(err, "The recording is at %s.", entry.path);
    return ui_reply_done(call);
}

static void *start_handover(Arena *arena, void *request, Error *err)
{
    HttpCall *call = request;
    LibraryEntry entry;
    Input *file = ARENA_NEW(arena, Input);
    if (!ui_find(call, call->wildcards[0], &entry, err) ||
        !input_open(arena, arena_cstring(arena, bytes_of(entry.path)), file, err))
        return NULL;
    PerfettoHandover *handover =
        perfetto_handover_start(arena, file, PERFETTO_UI_ORIGIN, PERFETTO_UI_PORT, err);
    if (!handover)
        return NULL;
    json_begin_object(&call->json, NULL);
    json_put_string(&call->json, "url", perfetto_handover_url(handover));
    json_end_object(&call->json);
    return handover;
}

static const char *finish_handover(Arena *arena, void *handover, Monitor *monitor, Error *err)
{
    (void)arena;
    return perfetto_handover_wait(handover, HANDOVER_TIMEOUT, monitor, err) ? "" : NULL;
}

static bool open_perfetto(HttpCall *call, Error *err)
{
    Ui *ui = call->context;
    /* An offer that was never taken up gives way to the new one. */
    while (task_status(&ui->handover).state == TASK_RUNNING && !http_client_left(call)) {
        task_stop(&ui->handover);
        clock_sleep(HANDOVER_POLL);
    }
    return task_start(&ui->handover, start_handover, call, finish_handover, err);
}

const HttpRoute desktop_routes[] = {
    {"POST", "/api/recordings/*/open/perfetto", open_perfetto},
    {"POST", "/api/recordings/*/open/instruments", open_instruments},
    {"POST", "/api/recordings/*/open/folder", show_in_folder},
    {0},
};
