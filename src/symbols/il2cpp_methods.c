#include "symbols/il2cpp_methods.h"

#include "base/hash.h"
#include "base/intmap.h"
#include "model/schema_profile.h"
#include "symbols/il2cpp_names.h"

typedef struct {
    Bytes space; /* With its last dot. */
    Bytes type, name;
} Method;

#define SEVERAL_SPACES UINT64_C(0)

struct MethodMap {
    Arena *arena;
    StrPool *symbols;
    VEC(Method) methods; /* By id in `symbols`. */
    IntMap spaces;       /* By a hash of type and name: a hash of the namespace. */
};

MethodMap *method_map_new(Arena *arena)
{
    MethodMap *map = ARENA_NEW(arena, MethodMap);
    *map = (MethodMap){.arena = arena, .symbols = strpool_new(arena)};
    return map;
}

/* The compiler's names start with a bracket, as in "Player/<Run>d__3"; arguments follow a name. */
static Bytes without_arguments(Bytes name)
{
    size_t depth = 0;
    for (size_t at = name.len; bytes_ends_with(name, ">") && at-- > 1;) {
        depth += name.ptr[at] == '>';
        if (name.ptr[at] == '<' && --depth == 0)
            return bytes_take(name, at);
    }
    return name;
}

/* "System.Void Game.Pool`1<System.Int32>::Add(T)" */
static bool parse_signature(Bytes signature, Method *method)
{
    size_t mark = bytes_find(signature, BYTES("::"));
    if (mark == BYTES_NOT_FOUND)
        return false;
    Bytes type = without_arguments(bytes_take(signature, mark));
    size_t blank = bytes_find_last_byte(type, ' ');
    type = bytes_skip(type, blank == BYTES_NOT_FOUND ? 0 : blank + 1);
    size_t space = 0;
    for (size_t at = 0; at < type.len && !strchr("/+<", type.ptr[at]); at++)
        space = type.ptr[at] == '.' ? at + 1 : space;
    Bytes rest = bytes_skip(signature, mark + strlen("::"));
    *method = (Method){.space = bytes_take(type, space),
                       .type = bytes_skip(type, space),
                       .name = without_arguments(bytes_cut(&rest, '('))};
    return method->type.len > 0 && method->name.len > 0;
}

static uint64_t hash_short_name(const Method *method)
{
    return hash_combine(hash_bytes(method->type), hash_bytes(method->name));
}

size_t method_map_add(MethodMap *map, Bytes text)
{
    size_t count = 0;
    while (text.len > 0) {
        Bytes line = bytes_cut(&text, '\n');
        Il2cppSymbol symbol;
        Method method;
        if (!il2cpp_parse(bytes_trim(bytes_cut(&line, '\t')), &symbol) ||
            !parse_signature(bytes_trim(bytes_cut(&line, '\t')), &method))
            continue;
        StrId id = strpool_intern(map->symbols, symbol.definition);
        VEC_EXTEND_TO(map->arena, &map->methods, id.index + 1);
        map->methods.items[id.index] = method;
        bool added;
        uint64_t *space = intmap_slot(map->arena, &map->spaces, hash_short_name(&method), &added);
        uint64_t own = hash_bytes(method.space) | 1;
        *space = added || *space == own ? own : SEVERAL_SPACES;
        count++;
    }
    return count;
}

bool method_map_write_name(const MethodMap *map, Bytes name, Out *out)
{
    Il2cppSymbol symbol;
    StrId id = il2cpp_parse(name, &symbol) ? strpool_find(map->symbols, symbol.definition) : NO_STR;
    if (id.index == 0 || id.index >= map->methods.len)
        return false;
    const Method *method = &map->methods.items[id.index];
    if (intmap_get(&map->spaces, hash_short_name(method), 0) == SEVERAL_SPACES)
        out_bytes(out, method->space);
    il2cpp_write_known_name(&symbol, method->type, method->name, out);
    return true;
}

typedef struct {
    Model *model;
    const MethodMap *map;
    const KeptNames *kept;
    Out *text;
    StrId *results; /* By recorded name; NO_STR until it is looked up. */
} Restorer;

static StrId restore(Restorer *restorer, StrId recorded)
{
    StrId *result = &restorer->results[recorded.index];
    if (recorded.index == 0 || result->index != 0)
        return *result;
    Model *model = restorer->model;
    Bytes name = model_text(model, recorded);
    Il2cppSymbol symbol;
    if (!il2cpp_parse(name, &symbol))
        return *result = recorded;
    restorer->text->len = 0;
    if (!method_map_write_name(restorer->map, name, restorer->text))
        out_bytes(restorer->text, kept_names_java(restorer->kept, ADDED_JAVA_METHOD, name));
    *result = model_intern(model, out_contents(restorer->text));
    /* It is kept as a Java method's is: a name as recorded, and as restored. */
    if (!str_same(*result, recorded))
        added_name_append(model, &(AddedNameRow){ADDED_JAVA_METHOD, NO_ROW, recorded, *result});
    return *result;
}

static const MethodMap *read_maps(Arena *arena, FileIndex *index)
{
    MethodMap *map = method_map_new(arena);
    for (size_t i = 0; i < index->method_maps.len; i++) {
        const IndexedFile *file = &index->method_maps.items[i];
        Bytes text;
        if (file_index_read_text(index, arena, file, &text) && method_map_add(map, text) == 0)
            monitor_warn(index->monitor, "%s lists no method of IL2CPP's", file->name);
    }
    return map;
}

void il2cpp_methods_restore(Model *model, FileIndex *index, const KeptNames *kept)
{
    if (index->method_maps.len == 0 && !kept_names_have_java(kept))
        return;
    Arena *arena = arena_new(index->arena);
    Restorer restorer = {
        .model = model,
        .map = read_maps(arena, index),
        .kept = kept,
        .text = out_to_memory(arena),
        .results = ARENA_ARRAY(arena, StrId, strpool_id_limit(model->store.strings)),
    };
    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++) {
        StrId recorded = stack_profile_frame_name(model, frame);
        StrId name = restore(&restorer, recorded);
        if (!str_same(name, recorded))
            stack_profile_frame_set_deobfuscated_name(model, frame, name);
    }
    for (RowId row = 0; row < stack_profile_symbol_row_count(model); row++)
        if (stack_profile_symbol_inlined(model, row) == 1)
            stack_profile_symbol_set_name(
                model, row, restore(&restorer, stack_profile_symbol_name(model, row)));
    arena_free(arena);
}
