/* Applies the source lines that `traceconv symbolize` appends to a trace. */
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"

enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESSES };
enum { ADDRESS_VALUE = 1, ADDRESS_LINES };
enum { LINE_FUNCTION = 1, LINE_FILE, LINE_NUMBER };

typedef struct {
    StrId path, build_id; /* Without a build id, it stands for every file of that path. */
    uint64_t address;
} Place;

typedef struct {
    Arena *arena;
    Model *model;
    StrPool *places;
    VEC(RowId) sets; /* By place. */
} Symbols;

static Bytes key_of(const Place *place)
{
    return (Bytes){(const uint8_t *)place, sizeof *place};
}

/* NO_ROW if there are no lines. */
static RowId add_lines(Model *model, Bytes address)
{
    RowId set = stack_profile_symbol_row_count(model), last = NO_ROW;
    Message line;
    for (ProtoReader all = proto_reader(address); message_next(&all, ADDRESS_LINES, &line);) {
        SymbolRow row = {set, model_intern(model, message_bytes(&line, LINE_FUNCTION)),
                         .line_number = CELL_NULL, .inlined = 1};
        if (message_bytes(&line, LINE_FILE).len > 0)
            row.source_file = model_intern(model, message_bytes(&line, LINE_FILE));
        if (row.source_file.index && message_has(&line, LINE_NUMBER))
            row.line_number = message_u32(&line, LINE_NUMBER);
        last = stack_profile_symbol_append(model, &row);
    }
    if (last == NO_ROW)
        return NO_ROW;
    stack_profile_symbol_set_inlined(model, last, 0);
    return set;
}

static void read_module(Symbols *symbols, Bytes module)
{
    const StrPool *strings = symbols->model->store.strings;
    Place place = {strpool_find(strings, proto_find(module, MODULE_PATH).bytes)};
    Bytes build_id = proto_find(module, MODULE_BUILD_ID).bytes, address;
    if (build_id.len > 0) {
        Out *hex = out_to_memory(symbols->arena);
        out_hex(hex, build_id);
        place.build_id = strpool_find(strings, out_contents(hex));
        /* Some writers give it as hex already. */
        place.build_id = place.build_id.index ? place.build_id : strpool_find(strings, build_id);
    }
    if (!place.path.index || (build_id.len > 0 && !place.build_id.index))
        return;
    for (ProtoReader all = proto_reader(module);
         message_next_bytes(&all, MODULE_ADDRESSES, &address);) {
        RowId set = add_lines(symbols->model, address);
        if (set == NO_ROW)
            continue;
        place.address = proto_find(address, ADDRESS_VALUE).value;
        StrId key = strpool_intern(symbols->places, key_of(&place));
        VEC_EXTEND_TO(symbols->arena, &symbols->sets, (size_t)key.index + 1);
        symbols->sets.items[key.index] = set;
    }
}

void heap_add_symbols(TraceContext *trace, const Bytes *modules, size_t count)
{
    Model *model = trace->model;
    Arena *arena = arena_new(trace->arena);
    Symbols symbols = {arena, model, strpool_new(arena)};
    for (size_t i = 0; i < count; i++)
        read_module(&symbols, modules[i]);
    for (RowId row = 0; symbols.sets.len > 0 && row < stack_profile_frame_row_count(model); row++) {
        RowId mapping = stack_profile_frame_mapping(model, row);
        if (mapping == NO_ROW)
            continue;
        Place place = {stack_profile_mapping_name(model, mapping),
                       stack_profile_mapping_build_id(model, mapping),
                       (uint64_t)stack_profile_frame_rel_pc(model, row)};
        StrId key = strpool_find(symbols.places, key_of(&place));
        place.build_id = NO_STR;
        key = key.index ? key : strpool_find(symbols.places, key_of(&place));
        if (key.index)
            stack_profile_frame_set_symbol_set_id(model, row, symbols.sets.items[key.index]);
    }
    arena_free(arena);
}
