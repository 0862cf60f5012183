/* An entry that holds several recordings: an archive's are ID#NUMBER, and the typical runs of a
 * benchmark's sides are ID#before and ID#after. And several entries that open as one: ID+ID. */
#include "base/file.h"
#include "base/units.h"
#include "library/run_set.h"
#include "serve/ui/routes.h"

static Bytes owner_of(const char *id)
{
    Bytes rest = bytes_of(id);
    rest = bytes_cut(&rest, '+');
    return bytes_cut(&rest, '#');
}

static bool find_whole(const HttpCall *call, Bytes id, LibraryEntry *entry, Error *err)
{
    const Ui *ui = call->context;
    for (size_t i = 0; i < ui->files.len; i++) {
        if (bytes_equal(id, owner_of(ui->files.items[i].id))) {
            *entry = ui->files.items[i];
            entry->id = arena_cstring(call->arena, id);
            return true;
        }
    }
    return library_find(call->arena, arena_cstring(call->arena, id), entry, err) &&
           library_check_readable(entry, err);
}

bool ui_is_set(const LibraryEntry *entry)
{
    return bytes_is(bytes_of(entry->meta.kind), RUN_SET_KIND);
}

const char *ui_typical_recording(const SetSide *side)
{
    return run_set_recording(&side->runs.items[side->typical]);
}

const char *ui_side_id(Arena *arena, const RunSet *set, const SetSide *side)
{
    return arena_printf(arena, "%s#%s", set->id, run_set_side_name(set, side));
}

static const char *locate_one(const HttpCall *call, const char *id, LibraryEntry *entry, Error *err)
{
    Arena *arena = call->arena;
    Bytes owner = owner_of(id);
    const char *part = id + owner.len;
    if (!find_whole(call, owner, entry, err))
        return NULL;
    /* By its id, a library recording finds the symbols that were kept with it. */
    const char *source = arena_printf(arena, "%s%s", entry->folder ? entry->id : entry->path, part);
    if (*part)
        entry->meta.name = arena_printf(arena, "%s %s", ui_entry_title(arena, entry), part);
    entry->id = arena_printf(arena, "%s%s", entry->id, part);
    if (!*part || !ui_is_set(entry))
        return source;

    SetChoice choice;
    if (!run_set_choose(arena, entry->id, &choice, err))
        return NULL;
    entry->path = choice.side ? ui_typical_recording(choice.side) : NULL;
    if (!entry->path)
        error_set(err, ERROR_NOT_FOUND, "those runs were only timed, so they have no recording");
    return entry->path;
}

const char *ui_locate(const HttpCall *call, const char *id, LibraryEntry *entry, StringList *added,
                      Error *err)
{
    Arena *arena = call->arena;
    Bytes ids = bytes_of(id);
    const char *source = locate_one(call, arena_cstring(arena, bytes_cut(&ids, '+')), entry, err);
    while (source && ids.len && strlen(entry->id) < CACHE_KEY_SIZE) {
        LibraryEntry other;
        const char *name =
            locate_one(call, arena_cstring(arena, bytes_cut(&ids, '+')), &other, err);
        if (!name)
            return NULL;
        VEC_PUSH(arena, added, name);
        entry->meta.name = arena_printf(arena, "%s + %s", ui_entry_title(arena, entry),
                                        ui_entry_title(arena, &other));
        entry->id = arena_printf(arena, "%s+%s", entry->id, other.id);
        if (other.state == LIBRARY_UNFINISHED)
            entry->state = other.state;
    }
    if (source && strlen(entry->id) >= CACHE_KEY_SIZE) {
        error_set(err, ERROR_USAGE, "the id is too long; name a part of an archive by its number");
        return NULL;
    }
    return source;
}

bool ui_find(const HttpCall *call, const char *id, LibraryEntry *entry, Error *err)
{
    return ui_locate(call, id, entry, &(StringList){0}, err) != NULL;
}

bool ui_archive_parts(Arena *arena, const char *path, const char *part, ListedParts *parts,
                      Error *err)
{
    *parts = (ListedParts){0};
    Input input;
    /* A pipe cannot be read again. */
    if (strcmp(path, "-") == 0 || file_size(path) == 0)
        return true;
    PartRequest request = {.name = part, .owner = path, .several = SEVERAL_LARGEST};
    return input_open(arena, path, &input, err) &&
           detect_list_parts(arena, &input, request, parts, err);
}

static void put_part(JsonWriter *json, const char *id, const char *title, bool is_default)
{
    json_begin_object(json, NULL);
    json_put_string(json, "id", id);
    json_put_string(json, "title", title);
    json_put_bool(json, "is_default", is_default);
    json_end_object(json);
}

static void put_sides(HttpCall *call, SetChoice choice)
{
    for (size_t i = 0; i < choice.set->side_count; i++) {
        const SetSide *side = &choice.set->sides[i];
        const char *title = arena_printf(call->arena, "Run %zu of %zu, a typical one, of %s",
                                         side->typical + 1, side->runs.len, side->label);
        if (ui_typical_recording(side))
            put_part(&call->json, ui_side_id(call->arena, choice.set, side), title,
                     side == choice.side);
    }
}

static bool list_parts(HttpCall *call, Error *err)
{
    Arena *arena = call->arena;
    LibraryEntry entry;
    SetChoice choice = {0};
    ListedParts parts = {0};
    if (!find_whole(call, owner_of(call->wildcards[0]), &entry, err) ||
        !(ui_is_set(&entry) ? run_set_choose(arena, entry.id, &choice, err)
                            : ui_archive_parts(arena, entry.path, NULL, &parts, err)))
        return false;
    json_begin_array(&call->json, NULL);
    if (choice.set)
        put_sides(call, choice);
    for (size_t i = 0; i < parts.len; i++) {
        const ListedPart *part = &parts.items[i];
        put_part(&call->json, arena_printf(arena, "%s#%zu", entry.id, i + 1),
                 arena_printf(arena, "%s (%s, %s)", part->name, part->title,
                              units_format(UNIT_BYTES, (double)part->size).text),
                 part->is_chosen);
    }
    json_end_array(&call->json);
    return true;
}

const HttpRoute part_routes[] = {
    {"GET", "/api/recordings/*/parts", list_parts},
    {0},
};
