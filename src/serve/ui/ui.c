#include "serve/ui/ui.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/os/file.h"
#include "base/path.h"
#include "base/subprocess.h"
#include "codec/escape.h"
#include "serve/pages.h"
#include "serve/ui/routes.h"
#include "symbols/source_files.h"

typedef struct {
    View view;
    ViewFunction function;
    StringList added;
} Viewing;

static bool run_view(void *context, Error *err)
{
    const Viewing *viewing = context;
    return viewing->function(&viewing->view, err);
}

static bool view_from(RecordingCache *cache, const char *source, Viewing *viewing, Error *err)
{
    View *view = &viewing->view;
    const LibraryEntry *entry = &view->entry;
    view->recording = recording_cache_acquire(cache, entry->id, source, viewing->added, NULL, err);
    if (!view->recording)
        return false;
    view->model = view->recording->model;
    bool ok = guard_run(run_view, viewing, err);
    /* An unfinished recording may have grown by the next request. */
    if (entry->state == LIBRARY_UNFINISHED)
        recording_cache_forget(cache, entry->id);
    recording_cache_release(cache, view->recording);
    return ok;
}

bool ui_with_recording(HttpCall *call, const char *id, ViewFunction function, void *context,
                       Error *err)
{
    Ui *ui = call->context;
    Viewing viewing = {{call, .context = context}, function};
    const char *source = ui_locate(call, id, &viewing.view.entry, &viewing.added, err);
    return source && view_from(&ui->recordings, source, &viewing, err);
}

bool ui_with_lines(HttpCall *call, const char *id, ViewFunction function, Error *err)
{
    Ui *ui = call->context;
    Viewing viewing = {{call}, function};
    const LibraryEntry *entry = &viewing.view.entry;
    const char *source = ui_locate(call, id, &viewing.view.entry, &viewing.added, err);
    if (!source)
        return false;
    /* A pipe cannot be read again. */
    bool reopens = !ui->recordings.options.symbols.lines && file_size(entry->path) > 0;
    for (size_t i = 0; i < viewing.added.len; i++)
        reopens &= strcmp(viewing.added.items[i], "-") != 0;
    return view_from(reopens ? &ui->with_lines : &ui->recordings, source, &viewing, err);
}

bool ui_reply_done(HttpCall *call)
{
    out_text(call->out, "{}");
    return true;
}

static bool send_page(HttpCall *call, Error *err)
{
    (void)err;
    return pages_send_document(call, "app", "Sonde");
}

static const HttpRoute PAGE_ROUTES[] = {
    {"GET", "/", send_page},
    {"GET", "/assets/*", pages_send_asset},
    {0},
};

static const HttpRoute *const ALL_ROUTES[] = {
    PAGE_ROUTES,    library_routes, view_routes,   timeline_routes, query_routes, explain_routes,
    compare_routes, java_routes,    record_routes, desktop_routes,  part_routes,  NULL};

/* Adds #NUMBER to its id if it is one of an archive's several recordings. */
static bool number_part(Arena *arena, LibraryEntry *entry, const char *part, Error *err)
{
    /* Only opening the trace tells whether it has that machine. */
    if (bytes_starts_with(bytes_of(part), "machine=") ||
        bytes_contains(bytes_of(part), "#machine=")) {
        entry->id = arena_printf(arena, "%s#%s", entry->id, part);
        return true;
    }
    ListedParts parts;
    if (!ui_archive_parts(arena, entry->path, part, &parts, err))
        return error_wrap(err, "reading %s", entry->path);
    for (size_t i = 0; i < parts.len; i++) {
        if (parts.items[i].is_chosen && (part || parts.len > 1)) {
            entry->id = arena_printf(arena, "%s#%zu", entry->id, i + 1);
            return true;
        }
    }
    return !part ||
           error_set(err, ERROR_NOT_FOUND, "%s holds no recording named %s", entry->path, part);
}

static bool add_file(Arena *arena, Ui *ui, const char *name, LibraryEntry *entry, Error *err)
{
    SetChoice runs;
    if (!run_set_choose(arena, name, &runs, err))
        return false;
    if (runs.set)
        return library_find(arena, runs.set->id, entry, err);
    const char *part, *path = recording_path(arena, name, &part, err);
    if (!path)
        return false;
    const char *owner = arena_cstring(
        arena, bytes_take(bytes_of(name), strlen(name) - (part ? strlen(part) + 1 : 0)));
    if (strcmp(path, owner) != 0)
        return library_find(arena, owner, entry, err) && number_part(arena, entry, part, err);

    OsStatus status;
    bool is_file = os_status(path, &status);
    *entry = (LibraryEntry){
        .id = arena_printf(arena, "file%zu", ui->files.len + 1),
        .path = path,
        .created_ns = is_file ? status.modified_ns : clock_wall(),
        .bytes = status.size,
        .meta = {.name = is_file ? arena_cstring(arena, path_last_name(path)) : "Standard input",
                 .kind = "file"},
    };
    if (!number_part(arena, entry, part, err))
        return false;
    VEC_PUSH(arena, &ui->files, *entry);
    return true;
}

/* The same, with what --with adds to it. Appends the names of those to `added`. */
static bool add_trace(Arena *arena, Ui *ui, const char *name, Companions companions,
                      LibraryEntry *entry, StringList *added, Error *err)
{
    size_t listed = ui->files.len;
    if (!add_file(arena, ui, name, entry, err))
        return false;
    for (size_t i = 0; i < companions.len; i++) {
        if (strcmp(companions.items[i].trace, name) != 0)
            continue;
        LibraryEntry other;
        if (!add_file(arena, ui, companions.items[i].name, &other, err))
            return false;
        entry->id = arena_printf(arena, "%s+%s", entry->id, other.id);
        VEC_PUSH(arena, added, companions.items[i].name);
    }
    if (!entry->folder)
        ui->files.items[listed].id = entry->id;
    return true;
}

/* Returns the part of the address that shows the first file. That file is never released, since
 * it may have come from a pipe. */
static const char *add_files(Arena *arena, Ui *ui, const UiOptions *options, Error *err)
{
    LibraryEntry first = {0};
    StringList added = {0}, added_to_others = {0};
    for (size_t i = 0; i < options->files.len; i++) {
        LibraryEntry entry;
        if (!add_trace(arena, ui, options->files.items[i], options->open.companions, &entry,
                       i == 0 ? &added : &added_to_others, err))
            return NULL;
        first = i == 0 ? entry : first;
    }
    if (!first.id)
        return "";
    if (ui_is_set(&first))
        return arena_printf(arena, "#page=bench&set=%s", first.id);
    Bytes ids = bytes_of(first.id), number = bytes_cut(&ids, '+'), owner = bytes_cut(&number, '#');
    const char *source = number.len
                             ? arena_printf(arena, "%.*s#%.*s",
                                            BYTES_ARG(first.folder ? owner : bytes_of(first.path)),
                                            BYTES_ARG(number))
                             : options->files.items[0];
    if (!recording_cache_acquire(&ui->recordings, first.id, source, added, options->open.monitor,
                                 err))
        return NULL;
    Out *address = out_to_memory(arena);
    out_text(address, "#recording=");
    escape_url(address, bytes_of(first.id));
    return out_cstring(address);
}

static void stop_handlers(void *context)
{
    Ui *ui = context;
    recording_cache_stop(&ui->recordings);
    recording_cache_stop(&ui->with_lines);
}

const char *ui_start(Arena *arena, const UiOptions *options, Error *err)
{
    /* These end in reverse: handlers are cancelled, the server waits for them, then the rest. */
    Ui *ui = ARENA_NEW(arena, Ui);
    recording_cache_init(arena, &ui->recordings, &options->open);
    recording_cache_init(arena, &ui->with_lines, &options->open);
    ui->with_lines.options.symbols.lines = true;
    ui->sources = options->sources;
    if (!source_files_new(arena, ui->sources, err))
        return NULL;
    task_init(arena, &ui->recorder);
    task_init(arena, &ui->handover);
    const char *view = add_files(arena, ui, options, err);
    const char *token = view ? http_new_token(arena, err) : NULL;
    HttpOptions http = {.port = options->port, .token = token, .routes = ALL_ROUTES, .context = ui};
    const HttpServer *server = token ? http_start(arena, &http, err) : NULL;
    if (!server)
        return NULL;
    arena_on_free(arena, stop_handlers, ui);
    return arena_printf(arena, "http://127.0.0.1:%u/%s/%s", http_port(server), token, view);
}

bool ui_open_browser(Arena *arena, const char *address, Error *err)
{
    const char *folder = home_cache_folder(arena);
    if (!folder)
        return error_set(err, ERROR_NOT_FOUND, "there is no home folder");
    if (!file_make_folder(arena, folder, err))
        return false;
    const char *scratch = file_scratch(arena, folder);
    if (!scratch)
        return error_errno(err, "writing in %s", folder);
    const char *path = file_join(arena, file_parent(arena, scratch), "open.html");
    const char *page = arena_printf(arena,
                                    "<!doctype html>\n<title>Sonde</title>\n"
                                    "<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n"
                                    "<a href=\"%s\">Open Sonde</a>\n",
                                    address, address);
    return file_write(arena, path, bytes_of(page), err) &&
           (os_make_private(path) || error_errno(err, "writing %s", path)) &&
           subprocess_open_on_desktop(arena, path, err);
}
