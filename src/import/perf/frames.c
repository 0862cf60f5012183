#include "import/perf/frames.h"

#include "symbols/symbol_lists.h"

Frames frames_new(Arena *arena, Stacks *stacks, const Embedded *embedded)
{
    return (Frames){
        .arena = arena,
        .model = embedded->model,
        .stacks = stacks,
        .embedded = embedded,
        .cache = arena_alloc_touched(arena, (size_t)2 << FRAME_CACHE_BITS, sizeof(CachedFrame)),
    };
}

/* Simpleperf gives each compiled method a path of its own, into one scratch file. */
static const char *jit_cache_name(Bytes path)
{
    if (bytes_contains(path, "_jit_app_cache:"))
        return "[JIT app cache]";
    return bytes_contains(path, "_jit_zygote_cache:") ? "[JIT zygote cache]" : NULL;
}

/* A run-time address less the one that the library's symbols give the same code. */
static uint64_t symbol_bias(const PerfMap *map, const EmbeddedLibrary *library)
{
    bool has_offset = library->code_offset != OFFSET_UNKNOWN;
    if (map->holds_jit_code)
        return 0;
    switch (library->type) {
    case FILE_ELF:
        return map->start - library->code_address +
               (has_offset ? library->code_offset - map->offset : 0);
    case FILE_KERNEL_MODULE:
        return map->start - library->code_address + (has_offset ? library->code_offset : 0);
    case FILE_DEX:
        return map->start - map->offset;
    default:
        return 0;
    }
}

/* Settles the mapping's kind and what its frames count from, and returns their bias. */
static uint64_t choose_addressing(const Frames *frames, const PerfMap *map, MappingRow *row)
{
    Bytes path = model_text(frames->model, map->path);
    const EmbeddedLibrary *library = embedded_library(frames->embedded, map->build);
    FileType type = library ? library->type : FILE_UNDESCRIBED;

    row->address_kind = ADDRESS_ABSOLUTE;
    row->kind = map->in_kernel ? MAPPING_KERNEL : stacks_guess_kind(path);
    if (map->in_kernel || bytes_is(path, UNKNOWN_PATH))
        return 0;
    /* .NET and Mono compile into a file in memory. */
    bool is_in_memory =
        bytes_starts_with(path, "/memfd:") && type != FILE_ELF && map->upid != NO_ROW &&
        embedded_symbol_map(frames->embedded, process_pid(frames->model, map->upid)).index;
    if (type != FILE_DEX && (map->holds_jit_code || is_in_memory || perf_map_covers(path))) {
        row->kind = MAPPING_JIT;
        row->upid = map->upid;
        return 0;
    }
    if (type == FILE_ELF) {
        uint64_t bias = symbol_bias(map, library);
        row->kind = row->kind == MAPPING_DEX ? MAPPING_NATIVE : row->kind;
        row->address_kind = ADDRESS_ELF_VIRTUAL;
        row->load_bias = (int64_t)(map->start - map->offset - bias);
        return bias;
    }
    row->kind = type == FILE_DEX ? MAPPING_DEX : row->kind;
    row->address_kind = ADDRESS_FILE_OFFSET;
    return map->start - map->offset;
}

static void add_mapping(Frames *frames, PerfMap *map)
{
    const char *cache_name = jit_cache_name(model_text(frames->model, map->path));
    MappingRow row = stack_profile_mapping_blank();
    row.build_id = map->build_id.index ? map->build_id : model_intern(frames->model, BYTES(""));
    row.name = cache_name ? model_intern_cstring(frames->model, cache_name) : map->path;
    row.start = (int64_t)map->start;
    row.end = (int64_t)map->end;
    row.exact_offset = (int64_t)map->offset;
    /* ART reuses addresses, and so may a rebuilt program. This keeps them apart until the end. */
    row.start_offset = map->build.index;
    map->holds_jit_code |= cache_name != NULL;
    map->bias = choose_addressing(frames, map, &row);
    map->row = stacks_mapping(frames->stacks, &row);
    VEC_EXTEND_TO(frames->arena, &frames->map_of_row, (size_t)map->row + 1);
    frames->map_of_row.items[map->row] = map;
}

RowId frames_in_map(Frames *frames, PerfMap *map, uint64_t address)
{
    if (map->row == NO_ROW)
        add_mapping(frames, map);
    return stacks_frame(frames->stacks, map->row, address - map->bias, NO_STR);
}

/* What is pushed out waits in a second table, so that two busy addresses can share an entry. */
void frames_fill_entry(Frames *frames, const AddressSpace *space, uint64_t address)
{
    CachedFrame *entry = frames_entry(frames, space, address);
    CachedFrame *spare = entry + ((size_t)1 << FRAME_CACHE_BITS), found = *spare;
    if (found.address != address || found.version != space->version + 1) {
        PerfMap *map = space_find(space, address);
        found = (CachedFrame){.address = address,
                              .version = space->version + 1,
                              .frame = map ? frames_in_map(frames, map, address) : NO_ROW};
    }
    *spare = *entry;
    *entry = found;
}

static const Symbol *find_in(const Frames *frames, StrId path, const PerfMap *map, uint64_t address)
{
    const EmbeddedLibrary *library = embedded_library(frames->embedded, path);
    return library ? symbol_table_find(&library->symbols, address - symbol_bias(map, library))
                   : NULL;
}

static const Symbol *find_symbol(const Frames *frames, const PerfMap *map, StrId second_path,
                                 uint64_t address)
{
    const Symbol *symbol = find_in(frames, map->build, map, address);
    if (!symbol)
        symbol = find_in(frames, second_path, map, address);
    if (!symbol && map->in_kernel)
        symbol = symbol_table_find(&frames->embedded->kallsyms, address);
    return symbol;
}

/* The kernel's symbols cover its modules, and a process's symbol map its anonymous code. */
static StrId second_source(Frames *frames, RowId mapping)
{
    Model *model = frames->model;
    if (stack_profile_mapping_kind(model, mapping) == MAPPING_KERNEL)
        return model_find(model, KERNEL_PATH);
    Upid upid = stack_profile_mapping_upid(model, mapping);
    return upid == NO_ROW ? NO_STR
                          : embedded_symbol_map(frames->embedded, process_pid(model, upid));
}

void frames_name_all(Frames *frames)
{
    Model *model = frames->model;
    StrId *second_paths = ARENA_ARRAY(frames->arena, StrId, frames->map_of_row.len);
    for (RowId row = 0; row < frames->map_of_row.len; row++) {
        const PerfMap *map = frames->map_of_row.items[row];
        const EmbeddedLibrary *library = embedded_library(frames->embedded, map->build);
        if (library && library->build_id.index && !map->build_id.index)
            stack_profile_mapping_set_build_id(model, row, library->build_id);
        stack_profile_mapping_set_start_offset(model, row, 0);
        second_paths[row] = second_source(frames, row);
    }
    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++) {
        RowId row = stack_profile_frame_mapping(model, frame);
        const PerfMap *map = frames->map_of_row.items[row];
        uint64_t address = (uint64_t)stack_profile_frame_rel_pc(model, frame) + map->bias;
        const Symbol *symbol = find_symbol(frames, map, second_paths[row], address);
        if (symbol)
            stack_profile_frame_set_name(model, frame, model_intern(model, symbol->name));
    }
}
