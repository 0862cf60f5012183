#include "import/text/manifest.h"

#include "import/text/json_fields.h"
#include "model/whole.h"

typedef struct {
    Arena *arena;
    Out *scratch;
    Error *err;
} Reading;

static const char *copy_string(Reading *reading, Bytes escaped)
{
    return arena_cstring(reading->arena, json_unescape(reading->scratch, escaped));
}

/* NULL unless it is a string that is not empty. */
static const char *text_in(Reading *reading, JsonToken object, const char *key)
{
    JsonToken value = json_member(object, key);
    return value.type == TOKEN_STRING && value.text.len ? copy_string(reading, value.text) : NULL;
}

static bool is_integer(JsonToken token, int64_t *value)
{
    return token.type == TOKEN_BARE && bytes_to_int(token.text, value);
}

static bool read_clock(Reading *reading, JsonToken object, ManifestClock *clock)
{
    static const char *const names[] = {"REALTIME",         "REALTIME_COARSE", "MONOTONIC",
                                        "MONOTONIC_COARSE", "MONOTONIC_RAW",   "BOOTTIME"};
    *clock = (ManifestClock){.file = text_in(reading, object, "file"),
                             .machine = text_in(reading, object, "machine")};
    JsonToken name = json_member(object, "clock");
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_is_ignoring_case(name.text, names[i]))
            clock->clock = i + 1;
    return clock->clock || name.type == TOKEN_NONE ||
           error_set(reading->err, ERROR_CORRUPT,
                     "there is no clock named %.*s\nUse BOOTTIME, MONOTONIC, MONOTONIC_RAW, "
                     "MONOTONIC_COARSE, REALTIME or REALTIME_COARSE.",
                     BYTES_ARG(bytes_take(name.text, 80)));
}

static bool read_machines(Reading *reading, JsonToken entry, ManifestFile *file)
{
    JsonToken one = json_member(entry, "machine"), item;
    file->machine = text_in(reading, one, "name");
    if (one.type != TOKEN_NONE && !file->machine)
        return error_set(reading->err, ERROR_CORRUPT, "its machine has no name");
    for (JsonScan all = json_scan_inside(json_member(entry, "machines"));
         json_next_item(&all, &item);) {
        int64_t id;
        const char *name = text_in(reading, item, "name");
        if (!is_integer(json_member(item, "id"), &id) || id < 0 || id > UINT32_MAX || !name)
            return error_set(reading->err, ERROR_CORRUPT,
                             "each of its machines needs a name, and an id from 0 to 4294967295");
        VEC_PUSH(reading->arena, &file->machines, (ManifestMachine){(uint32_t)id, name});
    }
    return !file->machine || !file->machines.len ||
           error_set(reading->err, ERROR_CORRUPT, "it has both `machine` and `machines`");
}

static bool read_clocks(Reading *reading, JsonToken clocks, ManifestFile *file)
{
    if (clocks.type == TOKEN_NONE)
        return true;
    if (!read_clock(reading, clocks, &file->own) ||
        !read_clock(reading, json_member(clocks, "sync_to"), &file->reference))
        return false;
    file->own.file = file->path;
    if (!file->reference.file)
        return error_set(reading->err, ERROR_CORRUPT, "its `clocks` needs `sync_to` with a `file`");
    JsonToken offset = json_member(clocks, "offset_ns");
    return offset.type == TOKEN_NONE || is_integer(offset, &file->offset) ||
           error_set(reading->err, ERROR_CORRUPT, "its `offset_ns` is not an integer");
}

static bool read_files(Reading *reading, JsonToken files, Manifest *manifest)
{
    JsonToken entry;
    for (JsonScan all = json_scan_inside(files); json_next_item(&all, &entry);) {
        ManifestFile file = {.path = text_in(reading, entry, "path")};
        if (!file.path)
            return error_set(reading->err, ERROR_CORRUPT, "one of its files has no `path`");
        if (manifest->files.len == WHOLE_MAX_PARTS)
            return error_set(reading->err, ERROR_LIMIT, "it lists more than %d files",
                             WHOLE_MAX_PARTS);
        if (!read_machines(reading, entry, &file) ||
            !read_clocks(reading, json_member(entry, "clocks"), &file))
            return error_wrap(reading->err, "%s", file.path);
        VEC_PUSH(reading->arena, &manifest->files, file);
    }
    return true;
}

static bool read_attributes(Reading *reading, JsonToken attributes, Manifest *manifest)
{
    JsonScan all = json_scan_inside(attributes);
    for (Bytes key; attributes.type == TOKEN_OBJECT && json_scan_member(&all, &key);) {
        JsonToken value = json_scan_value(&all);
        ManifestAttribute attribute = {.key = copy_string(reading, key)};
        if (value.type == TOKEN_STRING)
            attribute.text = copy_string(reading, value.text);
        else if (!is_integer(value, &attribute.number))
            return error_set(reading->err, ERROR_CORRUPT,
                             "the attribute %s is neither a string nor an integer", attribute.key);
        VEC_PUSH(reading->arena, &manifest->attributes, attribute);
    }
    return true;
}

const ManifestFile *manifest_file(const Manifest *manifest, const char *path)
{
    for (size_t i = 0; i < manifest->files.len; i++)
        if (strcmp(manifest->files.items[i].path, path) == 0)
            return &manifest->files.items[i];
    return NULL;
}

static bool check_clock(const Manifest *manifest, ManifestClock clock, Error *err)
{
    if (!clock.file)
        return !clock.machine ||
               error_set(err, ERROR_CORRUPT, "it names the machine %s without its `file`",
                         clock.machine);
    const ManifestFile *file = manifest_file(manifest, clock.file);
    if (!file)
        return error_set(err, ERROR_CORRUPT, "it refers to %s, which is not among its `files`",
                         clock.file);
    if (!clock.machine)
        return file->machines.len < 2 ||
               error_set(err, ERROR_CORRUPT,
                         "%s has several machines, so its clock needs a `machine`", clock.file);
    bool is_listed = file->machine && strcmp(file->machine, clock.machine) == 0;
    for (size_t i = 0; i < file->machines.len; i++)
        is_listed |= strcmp(file->machines.items[i].name, clock.machine) == 0;
    return is_listed ||
           error_set(err, ERROR_CORRUPT, "%s has no machine named %s", clock.file, clock.machine);
}

static bool read_body(Reading *reading, Bytes text, Manifest *manifest)
{
    JsonScan scan = {.rest = text};
    JsonToken body = json_member(json_scan_value(&scan), "perfetto_manifest");
    int64_t version;
    if (scan.failed)
        return error_set(reading->err, ERROR_CORRUPT, "it is not valid JSON");
    if (!is_integer(json_member(body, "version"), &version) || version != 1)
        return error_set(reading->err, ERROR_UNSUPPORTED, "its `version` must be 1");
    if (!read_clock(reading, json_member(body, "trace_time"), &manifest->timeline) ||
        !read_files(reading, json_member(body, "files"), manifest) ||
        !read_attributes(reading, json_member(body, "attributes"), manifest))
        return false;
    for (size_t i = 0; i < manifest->files.len; i++)
        if (!check_clock(manifest, manifest->files.items[i].own, reading->err) ||
            !check_clock(manifest, manifest->files.items[i].reference, reading->err))
            return false;
    return check_clock(manifest, manifest->timeline, reading->err);
}

bool manifest_read(Arena *arena, Bytes text, Manifest *manifest, Error *err)
{
    *manifest = (Manifest){0};
    Reading reading = {.arena = arena, .scratch = out_to_memory(arena), .err = err};
    return read_body(&reading, text, manifest) || error_wrap(err, "the manifest");
}
