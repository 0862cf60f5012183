#include "library/run_set.h"

#include <jansson.h>

#include "base/file.h"
#include "base/path.h"
#include "codec/json_writer.h"

enum { MAX_LIST_SIZE = 16 * 1024 * 1024 };

const char *run_set_side_name(const RunSet *set, const SetSide *side)
{
    return set->side_count == 1 ? "run" : side == set->sides ? "before" : "after";
}

const char *run_set_recording(const SetRun *run)
{
    return run->trace ? run->trace : run->profile;
}

const char *run_set_typical(SetChoice choice, Error *err)
{
    const SetSide *side = choice.side;
    const char *recording = run_set_recording(&side->runs.items[side->typical]);
    if (!recording)
        error_set(err, ERROR_UNSUPPORTED,
                  "the runs of %s were only timed\n`sonde diff %s` shows their times.", side->label,
                  choice.set->id);
    return recording;
}

static void write_file_name(JsonWriter *json, const char *key, const char *path)
{
    if (path)
        json_put_text(json, key, path_last_name(path));
}

static void write_side(JsonWriter *json, const SetSide *side)
{
    json_begin_object(json, NULL);
    json_put_string(json, "label", side->label);
    json_put_int(json, "typical", (int64_t)side->typical);
    json_put_int(json, "failed", (int64_t)side->failed_count);
    json_begin_array(json, "runs");
    for (size_t i = 0; i < side->runs.len; i++) {
        const SetRun *run = &side->runs.items[i];
        json_begin_object(json, NULL);
        if (!run->trace) {
            json_put_int(json, "wall_ns", run->wall_ns);
            json_put_int(json, "cpu_ns", run->cpu_ns);
        }
        write_file_name(json, "trace", run->trace);
        write_file_name(json, "profile", run->profile);
        if (run->left_processes)
            json_put_bool(json, "left_processes", true);
        if (run->failure)
            json_put_string(json, "failure", run->failure);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

bool run_set_write(Arena *arena, const RunSet *set, Error *err)
{
    Arena *scratch = arena_new(arena);
    JsonWriter json = {.out = out_to_memory(scratch)};
    json_begin_object(&json, NULL);
    json_put_int(&json, "version", RUN_SET_VERSION);
    json_put(&json, "app", value_string(set->app));
    json_put_bool(&json, "finished", set->is_finished);
    json_put_real(&json, "false_alarm_rate", set->false_alarm_rate);
    json_begin_array(&json, "notes");
    for (size_t i = 0; i < set->notes.len; i++)
        json_put_string(&json, NULL, set->notes.items[i]);
    json_end_array(&json);
    json_begin_array(&json, "sides");
    for (size_t i = 0; i < set->side_count; i++)
        write_side(&json, &set->sides[i]);
    json_end_array(&json);
    json_end_object(&json);
    out_byte(json.out, '\n');
    bool ok = file_write(scratch, file_join(scratch, set->folder, RUN_SET_FILE),
                         out_contents(json.out), err);
    arena_free(scratch);
    return ok;
}

static void release_json(void *root)
{
    json_decref(root);
}

/* Only a file of the set's own folder. */
static const char *read_path(Arena *arena, const RunSet *set, const json_t *run, const char *key)
{
    const char *name = json_string_value(json_object_get(run, key));
    return name && path_is_one_name(name) ? file_join(arena, set->folder, name) : NULL;
}

static bool read_side(Arena *arena, const RunSet *set, const json_t *object, SetSide *side)
{
    *side = (SetSide){
        .label = json_string_value(json_object_get(object, "label")),
        .typical = (size_t)json_integer_value(json_object_get(object, "typical")),
        .failed_count = (size_t)json_integer_value(json_object_get(object, "failed")),
    };
    const json_t *runs = json_object_get(object, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *item = json_array_get(runs, i);
        SetRun run = {.wall_ns = json_integer_value(json_object_get(item, "wall_ns")),
                      .cpu_ns = json_integer_value(json_object_get(item, "cpu_ns")),
                      .left_processes = json_is_true(json_object_get(item, "left_processes")),
                      .trace = read_path(arena, set, item, "trace"),
                      .profile = read_path(arena, set, item, "profile"),
                      .failure = json_string_value(json_object_get(item, "failure"))};
        if (set->app ? !run.trace : run.wall_ns <= 0 || run.cpu_ns < 0)
            return false;
        VEC_PUSH(arena, &side->runs, run);
    }
    return side->label && side->typical < side->runs.len;
}

/* Its texts are the JSON's own, which lives as long as the arena. */
static bool read_set(Arena *arena, RunSet *set, Error *err)
{
    Bytes text;
    if (!file_read(arena, file_join(arena, set->folder, RUN_SET_FILE), MAX_LIST_SIZE, &text, err))
        return error_wrap(err, "reading the runs of %s", set->id);
    json_t *root = json_loadb((const char *)text.ptr, text.len, 0, NULL);
    arena_on_free(arena, release_json, root);
    if (json_integer_value(json_object_get(root, "version")) > RUN_SET_VERSION)
        return error_set(err, ERROR_UNSUPPORTED, "the runs of %s were stored by a newer Sonde",
                         set->id);
    set->app = json_string_value(json_object_get(root, "app"));
    set->is_finished = json_is_true(json_object_get(root, "finished"));
    set->false_alarm_rate = json_number_value(json_object_get(root, "false_alarm_rate"));
    const json_t *notes = json_object_get(root, "notes"), *sides = json_object_get(root, "sides");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            VEC_PUSH(arena, &set->notes, json_string_value(json_array_get(notes, i)));
    set->side_count = json_array_size(sides);
    bool ok = set->side_count >= 1 && set->side_count <= RUN_SET_MOST_SIDES;
    for (size_t i = 0; ok && i < set->side_count; i++)
        ok = read_side(arena, set, json_array_get(sides, i), &set->sides[i]);
    return ok || error_set(err, ERROR_CORRUPT,
                           "the list of the runs of %s is damaged\nTheir recordings are in %s.",
                           set->id, set->folder);
}

static bool find_set(Arena *arena, Bytes key, LibraryEntry *entry)
{
    Error is_none;
    const char *name = arena_cstring(arena, key);
    return !bytes_is(key, "-") && !file_exists(name) &&
           library_find(arena, name, entry, &is_none) &&
           bytes_is(bytes_of(entry->meta.kind), RUN_SET_KIND);
}

bool run_set_choose(Arena *arena, const char *name, SetChoice *choice, Error *err)
{
    *choice = (SetChoice){0};
    Bytes whole = bytes_of(name);
    size_t mark = bytes_find_last_byte(whole, '#');
    LibraryEntry entry;
    bool is_whole = find_set(arena, whole, &entry);
    if (!is_whole && (mark == BYTES_NOT_FOUND || file_exists(name) ||
                      !find_set(arena, bytes_take(whole, mark), &entry)))
        return true;
    RunSet *set = ARENA_NEW(arena, RunSet);
    *set = (RunSet){.id = entry.id, .folder = entry.folder};
    if (!read_set(arena, set, err))
        return false;
    for (size_t i = set->side_count; i-- > 0;) {
        const SetSide *side = &set->sides[i];
        if (is_whole ||
            bytes_is_ignoring_case(bytes_skip(whole, mark + 1), run_set_side_name(set, side))) {
            *choice = (SetChoice){.set = set, .side = side, .is_whole = is_whole};
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, "%s names no side of that set of runs\n%s", name,
                     set->side_count == 1 ? "It has only one, so give its id alone."
                                          : "Its sides are #before and #after.");
}
