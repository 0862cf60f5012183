#include "import/text/firefox_stacks.h"

#include <ctype.h>

/* From version 71, a cell has a value only if its row's flags say so. */
enum { FRAME_HAS_ADDRESS = 1 << 1, FUNCTION_HAS_RESOURCE = 1 << 2 };

typedef struct {
    const FirefoxProfile *profile;
    Arena *arena;
    JsonTokens libraries, strings;
    JsonTokens function, address, library, frame_flags, location;
    JsonTokens name, resource, function_flags;
    JsonTokens resource_library, resource_name;
    IntMap mappings; /* By library, and whether its addresses are to be looked up. */
} Tables;

JsonTokens firefox_column(Arena *arena, JsonToken table, const char *name)
{
    JsonToken schema = json_member(table, "schema");
    if (!schema.type)
        return json_items(arena, json_member(table, name));
    JsonTokens column = {0};
    int64_t position = json_whole(json_member(schema, name), -1);
    JsonScan rows = json_scan_inside(json_member(table, "data"));
    for (JsonToken row; position >= 0 && json_next_item(&rows, &row);) {
        JsonScan cells = json_scan_inside(row);
        JsonToken cell = {0};
        int64_t at = 0;
        while (at <= position && json_next_item(&cells, &cell))
            at++;
        VEC_PUSH(arena, &column, at > position ? cell : (JsonToken){0});
    }
    return column;
}

/* -1 if it is null or missing. */
static int64_t number_at(const JsonTokens *column, int64_t row)
{
    return json_whole(json_item_at(column, row), -1);
}

static StrId intern(const Tables *tables, JsonToken string)
{
    return json_intern(tables->profile->list->model, tables->profile->text, string);
}

static StrId string_at(const Tables *tables, const JsonTokens *column, int64_t row)
{
    return intern(tables, json_item_at(&tables->strings, number_at(column, row)));
}

static StrId build_id_of(const Tables *tables, JsonToken library)
{
    JsonToken id = json_member(library, "codeId");
    Out *lower = out_to_memory(tables->arena);
    for (size_t at = 0; id.type == TOKEN_STRING && at < id.text.len; at++)
        out_byte(lower, (uint8_t)tolower(id.text.ptr[at]));
    return model_intern(tables->profile->list->model, out_contents(lower));
}

static RowId mapping_of(Tables *tables, int64_t index, bool has_addresses)
{
    bool added;
    uint64_t *known = intmap_slot(tables->arena, &tables->mappings,
                                  intmap_pair((uint32_t)index, has_addresses), &added);
    if (!added)
        return (RowId)*known;
    const SampleList *list = tables->profile->list;
    JsonToken library = json_item_at(&tables->libraries, index);
    MappingRow row = stack_profile_mapping_blank();
    row.name = intern(tables, json_member(library, "path"));
    if (!row.name.index)
        row.name = intern(tables, json_member(library, "name"));
    if (!row.name.index)
        row.name = model_intern(list->model, BYTES("[unknown]"));
    row.build_id = build_id_of(tables, library);
    row.kind = stacks_guess_kind(model_text(list->model, row.name));
    if (has_addresses && row.kind == MAPPING_NATIVE)
        row.address_kind = tables->profile->is_from_macos ? ADDRESS_MACHO : ADDRESS_ELF_VIRTUAL;
    return (RowId)(*known = stacks_mapping(list->stacks, &row));
}

/* Until it is symbolicated, a function is named by its address. */
static RowId read_frame(Tables *tables, int64_t frame)
{
    SampleList *list = tables->profile->list;
    int64_t function = number_at(&tables->function, frame);
    StrId name = string_at(tables, &tables->name, function);
    int64_t resource = number_at(&tables->function_flags, function) & FUNCTION_HAS_RESOURCE
                           ? number_at(&tables->resource, function)
                           : -1;
    bool has_address = number_at(&tables->frame_flags, frame) & FRAME_HAS_ADDRESS;
    int64_t address = has_address ? number_at(&tables->address, frame) : -1;
    int64_t library = has_address ? number_at(&tables->library, frame) : -1;
    if (library < 0)
        library = number_at(&tables->resource_library, resource);
    if (!json_item_at(&tables->libraries, library).type)
        return sample_list_frame(list, name, string_at(tables, &tables->resource_name, resource));
    bool is_nameless = address >= 0 && bytes_starts_with(model_text(list->model, name), "0x");
    return stacks_frame(list->stacks, mapping_of(tables, library, is_nameless),
                        (uint64_t)MAX_OF(address, 0), is_nameless ? NO_STR : name);
}

/* Gecko's format spells a frame out, as "FUNCTION (in LIBRARY)". */
static RowId read_gecko_frame(const Tables *tables, int64_t frame)
{
    SampleList *list = tables->profile->list;
    StrId location = string_at(tables, &tables->location, frame);
    Bytes text = model_text(list->model, location);
    size_t split = bytes_find(text, BYTES(" (in "));
    if (split == BYTES_NOT_FOUND)
        return sample_list_frame(list, location, NO_STR);
    Bytes library = bytes_skip(text, split + strlen(" (in "));
    library = bytes_take(library, bytes_find_last_byte(library, ')'));
    StrId name = model_intern(list->model, bytes_take(text, split));
    return sample_list_frame(list, name, model_intern(list->model, library));
}

static Tables read_tables(Arena *arena, const FirefoxProfile *profile, JsonToken owner)
{
    JsonToken frames = json_member(owner, "frameTable"),
              functions = json_member(owner, "funcTable");
    JsonToken resources = json_member(owner, "resourceTable"),
              libraries = json_member(owner, "libs");
    JsonToken strings = json_member(owner, "stringArray");
    strings = strings.type ? strings : json_member(owner, "stringTable");
    return (Tables){
        .profile = profile,
        .arena = arena,
        .libraries = libraries.type ? json_items(arena, libraries) : profile->libraries,
        .strings = strings.type ? json_items(arena, strings) : profile->strings,
        .function = firefox_column(arena, frames, "func"),
        .address = firefox_column(arena, frames, "address"),
        .library = firefox_column(arena, frames, "lib"),
        .frame_flags = firefox_column(arena, frames, "flags"),
        .location = firefox_column(arena, frames, "location"),
        .name = firefox_column(arena, functions, "name"),
        .resource = firefox_column(arena, functions, "resource"),
        .function_flags = firefox_column(arena, functions, "flags"),
        .resource_library = firefox_column(arena, resources, "lib"),
        .resource_name = firefox_column(arena, resources, "name"),
    };
}

Callsites firefox_read_stacks(Arena *arena, const FirefoxProfile *profile, JsonToken owner)
{
    Tables tables = read_tables(arena, profile, owner);
    size_t frame_count = MAX_OF(tables.function.len, tables.location.len);
    RowId *frames = ARENA_ARRAY(arena, RowId, frame_count + 1);
    for (int64_t at = 0; at <= (int64_t)frame_count; at++) /* One more stands for any unknown. */
        frames[at] = tables.location.len ? read_gecko_frame(&tables, at) : read_frame(&tables, at);

    JsonToken stacks = json_member(owner, "stackTable");
    JsonTokens frame = firefox_column(arena, stacks, "frame");
    JsonTokens prefix = firefox_column(arena, stacks, "prefix");
    JsonTokens distance = firefox_column(arena, stacks, "prefixOffset");
    Callsites callsites = {0};
    for (int64_t at = 0; at < (int64_t)frame.len; at++) {
        int64_t parent =
            distance.len ? wrapping_sub(at, number_at(&distance, at)) : number_at(&prefix, at);
        RowId callsite = sample_list_callsite(
            profile->list, parent >= 0 && parent < at ? callsites.items[parent] : NO_ROW,
            frames[MIN_OF((uint64_t)number_at(&frame, at), (uint64_t)frame_count)]);
        VEC_PUSH(arena, &callsites, callsite);
    }
    return callsites;
}
