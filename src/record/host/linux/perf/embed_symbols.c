#include "record/host/linux/perf/embed_symbols.h"

#include "base/guard.h"
#include "codec/proto_writer.h"
#include "codec/simpleperf_fields.h"
#include "import/detect.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "record/host/linux/binaries.h"
#include "record/host/linux/perf/existing.h"
#include "symbols/symbol_lists.h"

enum { MISC_BUILD_ID_SIZE = 1 << 15 };

/* One file, which any number of mappings may share. */
typedef struct {
    const char *path;
    FileType type;
    Bytes build_id;
    bool is_ambiguous;  /* Two builds had this path, and the format knows files only by path. */
    LocalBinary *local; /* For ELF: NULL if the file is gone or has changed. */
    SymbolTable listed; /* For the other types. */
    IntMap seen;
    Out *symbols;
} Library;

typedef struct {
    Arena *arena;
    DataFile *file;
    const char *path;
    IdList processes;
    Model *model;
    Binaries *binaries;
    IntMap by_path;
    VEC(Library *) libraries;
} Embedder;

/* The importer knows which frames there are, even where that takes unwinding. */
static bool read_back(Embedder *embedder, Error *err)
{
    SymbolOptions symbols = {.recording = embedder->path};
    Import import = {.model = model_new(embedder->arena),
                     .scratch = arena_new(embedder->arena),
                     .symbols = &symbols};
    if (!input_open(import.scratch, embedder->path, &import.input, err))
        return false;
    const Format *format = detect_format(import.scratch, &import.input, NULL, err);
    if (!format || !format->read(&import, err))
        return false;
    arena_free(import.scratch);
    embedder->model = import.model;
    return true;
}

static LocalBinary *open_binary(Embedder *embedder, const Library *library, const char *path)
{
    for (size_t i = 0; i <= embedder->processes.len; i++) {
        int32_t pid = i == 0 ? 0 : embedder->processes.items[i - 1];
        LocalBinary *local = binaries_open(embedder->binaries, pid, path);
        if (local && local->binary->segments.len &&
            (!library->build_id.len ||
             build_id_matches(library->build_id, local->binary->build_id)))
            return local;
    }
    return NULL;
}

static Library *new_library(Embedder *embedder, const char *path, const MappingRow *mapping)
{
    Arena *arena = embedder->arena;
    Library *library = ARENA_NEW(arena, Library);
    *library = (Library){.path = path, .symbols = out_to_memory(arena)};
    if (mapping->kind == MAPPING_KERNEL) {
        library->type = FILE_KERNEL;
        library->build_id = kernel_build_id_of_this_machine(arena);
        library->listed = kallsyms_of_this_machine(arena).functions;
    } else if (mapping->kind == MAPPING_JIT) {
        library->type = FILE_SYMBOL_MAP;
        library->listed = perf_map_parse(arena, proc_read(arena, "/tmp/%s", path));
    } else {
        library->type = FILE_ELF;
        library->build_id = model_text(embedder->model, mapping->build_id);
        library->local = open_binary(embedder, library, path);
        /* A process may still hold a file that was replaced during the recording. */
        if (!library->local && library->build_id.len)
            library->local =
                open_binary(embedder, library, arena_printf(arena, "%s" BINARIES_DELETED, path));
    }
    VEC_PUSH(arena, &embedder->libraries, library);
    return library;
}

static Library *library_of(Embedder *embedder, RowId row)
{
    Model *model = embedder->model;
    MappingRow mapping = stack_profile_mapping_row(model, row);
    const char *path = model_cstring(model, mapping.name);
    if (mapping.kind == MAPPING_KERNEL)
        path = KERNEL_MAPPING_NAME;
    else if (mapping.kind == MAPPING_JIT && mapping.upid != NO_ROW)
        path = arena_printf(embedder->arena, "perf-%d.map", (int)process_pid(model, mapping.upid));
    uint64_t *slot = intmap_slot(embedder->arena, &embedder->by_path,
                                 model_intern_cstring(model, path).index, NULL);
    if (!*slot)
        *slot = (uintptr_t)new_library(embedder, path, &mapping);
    Library *library = (Library *)(uintptr_t)*slot;
    Bytes id = model_text(model, mapping.build_id);
    if (library->type == FILE_ELF && id.len && !library->build_id.len)
        library->build_id = id;
    library->is_ambiguous |=
        library->type == FILE_ELF && id.len && !build_id_matches(id, library->build_id);
    return library;
}

static void add_frame(Embedder *embedder, Library *library, uint64_t address)
{
    const Symbol *symbol = NULL;
    if (library->type != FILE_ELF)
        symbol = symbol_table_find(&library->listed, address);
    else if (library->local)
        symbol = binaries_symbol(embedder->binaries, library->local,
                                 address + binaries_load_bias(library->local, address));
    bool is_new = false;
    if (symbol)
        intmap_slot(embedder->arena, &library->seen, symbol->address, &is_new);
    if (!is_new)
        return;
    Out *out = library->symbols;
    size_t entry = proto_begin(out, FILE_SYMBOL);
    proto_put_int(out, SYMBOL_ADDRESS, (int64_t)symbol->address);
    proto_put_int(out, SYMBOL_SIZE, (int64_t)MIN_OF(symbol->size, UINT32_MAX));
    proto_put_bytes(out, SYMBOL_NAME, symbol->name);
    proto_end(out, entry);
}

/* The format has room for one distance between a file's offsets and its addresses. */
static bool has_one_bias(const LocalBinary *local)
{
    return binaries_load_bias(local, 0) == binaries_load_bias(local, UINT64_MAX);
}

static void write_symbols(DataFile *file, Library *library)
{
    Out *message = library->symbols;
    if (message->len == 0 || (library->local && !has_one_bias(library->local)))
        return;
    proto_put_text(message, FILE_PATH, library->path);
    proto_put_int(message, FILE_TYPE, library->type);
    if (library->local) {
        const CodeSegment *code = &library->local->binary->segments.items[0];
        proto_put_int(message, FILE_CODE_ADDRESS, (int64_t)code->address);
        size_t elf = proto_begin(message, FILE_ELF_INFO);
        proto_put_int(message, FILE_INFO_CODE_OFFSET, (int64_t)code->offset);
        proto_end(message, elf);
    }
    Out *feature = data_file_feature(file, FEATURE_SYMBOLS);
    OUT_VALUE(feature, uint32_t, message->len);
    out_bytes(feature, out_contents(message));
}

static void write_build_id(DataFile *file, const Library *library)
{
    struct {
        struct perf_event_header header;
        int32_t pid;
        uint8_t id[DATA_BUILD_ID_SIZE], id_size, reserved[3];
    } record = {.pid = -1};
    Bytes hex = library->local ? library->local->binary->build_id : library->build_id;
    record.id_size = (uint8_t)binaries_raw_build_id(hex, record.id, sizeof record.id);
    if (record.id_size == 0)
        return;
    record.header.misc =
        MISC_BUILD_ID_SIZE |
        (library->type == FILE_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    record.header.size = (uint16_t)(sizeof record + padded_text_size(library->path));
    Out *feature = data_file_feature(file, FEATURE_BUILD_ID);
    out_write(feature, &record, sizeof record);
    out_padded_text(feature, library->path);
}

static bool embed(void *context, Error *err)
{
    Embedder *embedder = context;
    if (!read_back(embedder, err))
        return false;
    const Model *model = embedder->model;
    embedder->binaries = binaries_new(embedder->arena);
    Library **libraries =
        ARENA_ARRAY(embedder->arena, Library *, stack_profile_mapping_row_count(model));
    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++) {
        RowId mapping = stack_profile_frame_mapping(model, frame);
        if (!libraries[mapping])
            libraries[mapping] = library_of(embedder, mapping);
        add_frame(embedder, libraries[mapping], (uint64_t)stack_profile_frame_rel_pc(model, frame));
    }
    for (size_t i = 0; i < embedder->libraries.len; i++) {
        if (embedder->libraries.items[i]->is_ambiguous)
            continue;
        write_build_id(embedder->file, embedder->libraries.items[i]);
        write_symbols(embedder->file, embedder->libraries.items[i]);
    }
    return true;
}

void embed_symbols(DataFile *file, const char *path, IdList processes, Monitor *monitor)
{
    Embedder embedder = {arena_new(file->arena), file, path, processes};
    Error err;
    if (!guard_run(embed, &embedder, &err)) {
        file->features[FEATURE_BUILD_ID] = file->features[FEATURE_SYMBOLS] = NULL;
        monitor_warn(monitor, "the profile carries no symbols: %s", err.message);
    }
    arena_free(embedder.arena);
}
