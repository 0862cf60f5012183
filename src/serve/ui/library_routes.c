/* Listing, importing, renaming, downloading and deleting recordings. */

#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"
#include "import/detect.h"
#include "serve/ui/routes.h"

const char *ui_entry_title(Arena *arena, const LibraryEntry *entry)
{
    const LibraryMeta *meta = &entry->meta;
    if (meta->name)
        return meta->name;
    return meta->target ? meta->target : arena_printf(arena, "Recording %s", entry->id);
}

/* What was recorded, or the format of an import. */
static const char *kind_title(const char *kind)
{
    static const char *const RECORDED[][2] = {
        {"trace", "System trace"},      {"cpu", "CPU profile"},      {"heap", "Heap profile"},
        {"instruments", "Instruments"}, {RUN_SET_KIND, "Benchmark"}, {"file", "File"}};
    for (size_t i = 0; kind && i < COUNT_OF(RECORDED); i++) {
        if (strcmp(kind, RECORDED[i][0]) == 0)
            return RECORDED[i][1];
    }
    for (const Format *const *format = all_formats; kind && *format; format++) {
        if (strcmp(kind, (*format)->name) == 0)
            return (*format)->title;
    }
    return kind ? kind : "";
}

void ui_put_entry(HttpCall *call, const LibraryEntry *entry)
{
    JsonWriter *json = &call->json;
    Value values[LIBRARY_COLUMN_COUNT];
    library_values(call->arena, entry, values);
    for (size_t i = 0; i < LIBRARY_COLUMN_COUNT; i++)
        json_put(json, library_columns[i].key, values[i]);
    json_put_string(json, "title", ui_entry_title(call->arena, entry));
    json_put_string(json, "kind_title", kind_title(entry->meta.kind));
    json_put_bool(json, "in_library", entry->folder != NULL);
    json_put_bool(json, "is_being_made", entry->folder && library_is_being_made(entry));
}

static bool write_entry(HttpCall *call, const LibraryEntry *entry)
{
    json_begin_object(&call->json, NULL);
    ui_put_entry(call, entry);
    json_end_object(&call->json);
    return true;
}

static bool list(HttpCall *call, Error *err)
{
    const Ui *ui = call->context;
    LibraryEntries entries = {0};
    if (!library_list(call->arena, &entries, err))
        return false;
    json_begin_array(&call->json, NULL);
    for (size_t i = 0; i < ui->files.len; i++)
        write_entry(call, &ui->files.items[i]);
    for (size_t i = 0; i < entries.len; i++)
        write_entry(call, &entries.items[i]);
    json_end_array(&call->json);
    return true;
}

static bool import(HttpCall *call, Error *err)
{
    Bytes file = path_last_name(http_param(call, "name", "recording"));
    Input input;
    if (!input_open(call->arena, os_path_of_open(call->arena, call->upload), &input, err))
        return false;
    input.name = arena_cstring(call->arena, file);
    Input unpacked = input;
    const Format *format = detect_format(call->arena, &unpacked, NULL, err);
    if (!format)
        return false;
    LibraryMeta meta = {.kind = format->name, .target = input.name, .command = "sonde ui"};
    const LibraryEntry *entry = library_import(call->arena, &input, &meta, NULL, err);
    return entry && write_entry(call, entry);
}

static bool rename_entry(HttpCall *call, Error *err)
{
    LibraryEntry entry;
    return library_find(call->arena, call->wildcards[0], &entry, err) &&
           library_rename(call->arena, &entry, http_param(call, "name", ""), err) &&
           write_entry(call, &entry);
}

static bool remove_entry(HttpCall *call, Error *err)
{
    Ui *ui = call->context;
    LibraryEntry entry;
    if (!library_find(call->arena, call->wildcards[0], &entry, err))
        return false;
    /* First, since Windows moves no folder that has an open file. */
    recording_cache_forget(&ui->recordings, entry.id);
    recording_cache_forget(&ui->with_lines, entry.id);
    return library_remove(call->arena, &entry, err) && ui_reply_done(call);
}

/* The title, which unlike the stored file's name keeps every letter, with that file's ending. */
static const char *download_name(Arena *arena, const LibraryEntry *entry)
{
    const char *title = ui_entry_title(arena, entry);
    Bytes stored = path_last_name(entry->path);
    const char *ending =
        arena_cstring(arena, bytes_skip(stored, bytes_find_last_byte(stored, '.')));
    return bytes_ends_with(bytes_of(title), ending) ? title
                                                    : arena_printf(arena, "%s%s", title, ending);
}

static bool download(HttpCall *call, Error *err)
{
    LibraryEntry entry;
    if (!ui_find(call, call->wildcards[0], &entry, err))
        return false;
    call->content_type = "application/octet-stream";
    call->download_name = download_name(call->arena, &entry);
    call->file = file_open(call->arena, entry.path, err);
    return call->file >= 0;
}

const HttpRoute library_routes[] = {
    {"GET", "/api/recordings", list},
    {"POST", "/api/recordings", import, .uploads = true},
    {"PATCH", "/api/recordings/*", rename_entry},
    {"DELETE", "/api/recordings/*", remove_entry},
    {"GET", "/api/recordings/*/file", download},
    {0},
};
