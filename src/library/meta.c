#include "library/meta.h"

#include <jansson.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"
#include "codec/json_writer.h"
#include "config.h"

enum { MAX_META_SIZE = 4 * 1024 * 1024 };

/* As RFC 3339 spells it in UTC: 2025-03-01T09:30:00Z. */
static const char *created_text(Arena *arena, const LibraryEntry *entry)
{
    time_t seconds = entry->created_ns / NS_PER_SECOND;
    struct tm utc;
    char text[32] = "";
    if (gmtime_r(&seconds, &utc))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return arena_cstring(arena, bytes_of(text));
}

const RowColumn library_columns[LIBRARY_COLUMN_COUNT] = {
    {"id"},
    {"created"},
    {"kind"},
    {"name"},
    {"target"},
    {"device"},
    {"duration_ns", "duration", UNIT_NS},
    {"bytes", "size", UNIT_BYTES},
    {"state", ""},
    {"path", ""},
    {"command", ""},
};

void library_values(Arena *arena, const LibraryEntry *entry, Value values[LIBRARY_COLUMN_COUNT])
{
    static const char *const STATES[] = {"complete", "unfinished", "damaged", "newer"};
    const LibraryMeta *meta = &entry->meta;
    const Value row[LIBRARY_COLUMN_COUNT] = {
        value_string(entry->id),
        value_string(created_text(arena, entry)),
        value_string(meta->kind),
        value_string(meta->name),
        value_string(meta->target),
        value_string(meta->device),
        meta->duration_ns ? value_int(meta->duration_ns) : value_null(),
        value_int((int64_t)entry->bytes),
        value_string(STATES[entry->state]),
        value_string(entry->path),
        value_string(meta->command),
    };
    memcpy(values, row, sizeof row);
}

bool meta_is_reserved(const char *file_name)
{
    /* The last two are where symbols/ keeps names and libraries. */
    static const char *const RESERVED[] = {META_FILE, "sonde-names", "libraries"};
    bool is_reserved = file_name[0] == '.';
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++)
        is_reserved |= bytes_is_ignoring_case(bytes_of(file_name), RESERVED[i]);
    return is_reserved;
}

static void release_json(void *root)
{
    json_decref(root);
}

static const char *text_field(Arena *arena, const json_t *root, const char *key)
{
    const char *text = json_string_value(json_object_get(root, key));
    return text ? arena_cstring(arena, bytes_of(text)) : NULL;
}

static void read_fields(Arena *arena, const json_t *root, LibraryEntry *entry)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    const char *file = text_field(arena, root, "file");
    if (version > LIBRARY_VERSION)
        entry->state = LIBRARY_NEWER;
    if (version < 1 || version > LIBRARY_VERSION || !file || !path_is_one_name(file))
        return;
    entry->path = file_join(arena, entry->folder, file);
    entry->created_ns = json_integer_value(json_object_get(root, "created_ns"));
    entry->state =
        json_is_true(json_object_get(root, "complete")) ? LIBRARY_COMPLETE : LIBRARY_UNFINISHED;
    entry->meta = (LibraryMeta){
        .name = text_field(arena, root, "name"),
        .kind = text_field(arena, root, "kind"),
        .target = text_field(arena, root, "target"),
        .device = text_field(arena, root, "device"),
        .command = text_field(arena, root, "command"),
        .duration_ns = json_integer_value(json_object_get(root, "duration_ns")),
    };
}

/* A recording stays reachable without its description. */
static const char *guess_raw_file(Arena *arena, const char *folder)
{
    StringList names = {0};
    Error ignored;
    file_list(arena, folder, &names, &ignored);
    for (size_t i = 0; i < names.len; i++)
        if (!meta_is_reserved(names.items[i]) &&
            !file_is_folder(file_join(arena, folder, names.items[i])))
            return file_join(arena, folder, names.items[i]);
    return NULL;
}

/* What removing the entry would free. Its data need not be in the file that it names. */
static uint64_t size_of_contents(Arena *arena, const char *folder)
{
    Arena *scratch = arena_new(arena);
    const char *description = file_join(scratch, folder, META_FILE);
    StringList paths = {0};
    Error ignored;
    uint64_t size = 0;
    file_list_tree(scratch, folder, &paths, &ignored);
    for (size_t i = 0; i < paths.len; i++)
        size += strcmp(paths.items[i], description) == 0 ? 0 : file_size(paths.items[i]);
    arena_free(scratch);
    return size;
}

void meta_read(Arena *arena, LibraryEntry *entry)
{
    OsStatus status;
    entry->state = LIBRARY_DAMAGED;
    if (os_status(entry->folder, &status))
        entry->created_ns = status.modified_ns;

    Arena *scratch = arena_new(arena);
    Bytes text;
    Error ignored;
    if (file_read(scratch, file_join(scratch, entry->folder, META_FILE), MAX_META_SIZE, &text,
                  &ignored)) {
        json_t *root = json_loadb((const char *)text.ptr, text.len, 0, NULL);
        arena_on_free(scratch, release_json, root);
        read_fields(arena, root, entry);
    }
    arena_free(scratch);

    if (!entry->path && entry->state != LIBRARY_NEWER)
        entry->path = guess_raw_file(arena, entry->folder);
    if (entry->path && os_status(entry->path, &status))
        entry->bytes = status.size;
    else if (entry->state == LIBRARY_COMPLETE)
        entry->state = LIBRARY_DAMAGED;
    if (entry->state != LIBRARY_COMPLETE)
        entry->bytes = size_of_contents(arena, entry->folder);
}

bool meta_write(Arena *arena, const LibraryEntry *entry, Error *err)
{
    const LibraryMeta *meta = &entry->meta;
    JsonWriter json = {out_to_memory(arena)};
    json_begin_object(&json, NULL);
    json_put_int(&json, "version", LIBRARY_VERSION);
    json_put_string(&json, "id", entry->id);
    json_put_text(&json, "file", path_last_name(entry->path));
    json_put_bool(&json, "complete", entry->state == LIBRARY_COMPLETE);
    json_put_string(&json, "created", created_text(arena, entry));
    json_put_int(&json, "created_ns", entry->created_ns);
    json_put(&json, "name", value_string(meta->name));
    json_put(&json, "kind", value_string(meta->kind));
    json_put(&json, "target", value_string(meta->target));
    json_put(&json, "device", value_string(meta->device));
    json_put(&json, "command", value_string(meta->command));
    json_put(&json, "duration_ns", meta->duration_ns ? value_int(meta->duration_ns) : value_null());
    json_put_string(&json, "sonde_version", SONDE_VERSION);
    json_end_object(&json);
    out_byte(json.out, '\n');
    return file_write(arena, file_join(arena, entry->folder, META_FILE), out_contents(json.out),
                      err);
}
