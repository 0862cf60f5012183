#include "record/host/linux/perf/embed_symbols.h"

#include "base/guard.h"
#include "codec/proto_writer.h"
#include "codec/simpleperf_fields.h"
#include "symbols/symbol_lists.h"

enum { MISC_BUILD_ID_SIZE = 1 << 15 };

typedef struct {
    Arena *arena;
    DataFile *file;
    Binaries *binaries;
    CodeList reached;
} Embedder;

static void put_symbol(Out *out, const Symbol *symbol)
{
    size_t entry = proto_begin(out, FILE_SYMBOL);
    proto_put_int(out, SYMBOL_ADDRESS, (int64_t)symbol->address);
    proto_put_int(out, SYMBOL_SIZE, (int64_t)MIN_OF(symbol->size, UINT32_MAX));
    proto_put_bytes(out, SYMBOL_NAME, symbol->name);
    proto_end(out, entry);
}

static void put_reached_symbols(const Embedder *embedder, Arena *scratch, const Code *code,
                                Out *out)
{
    SymbolTable listed = {0};
    if (code->kind == CODE_OF_KERNEL)
        listed = kallsyms_of_this_machine(scratch).functions;
    else if (code->kind == CODE_OF_JIT)
        listed = perf_map_parse(scratch, proc_read(scratch, "%s", code->symbol_map));
    IntMap seen = {0};
    IntMapEntry place;
    for (size_t at = 0; intmap_next(&code->reached, &at, &place);) {
        const Symbol *symbol =
            code->local ? binaries_symbol(embedder->binaries, code->local,
                                          place.key + binaries_load_bias(code->local, place.key))
                        : symbol_table_find(&listed, place.key);
        bool is_new = false;
        if (symbol)
            intmap_slot(scratch, &seen, symbol->address, &is_new);
        if (is_new)
            put_symbol(out, symbol);
    }
}

/* The format has room for one distance between a file's offsets and its addresses. */
static bool has_one_bias(const LocalBinary *local)
{
    return binaries_load_bias(local, 0) == binaries_load_bias(local, UINT64_MAX);
}

static void write_symbols(DataFile *file, const Code *code, const char *path, Out *message)
{
    static const FileType types[] = {
        [CODE_OF_FILE] = FILE_ELF, [CODE_OF_JIT] = FILE_SYMBOL_MAP, [CODE_OF_KERNEL] = FILE_KERNEL};
    proto_put_text(message, FILE_PATH, path);
    proto_put_int(message, FILE_TYPE, types[code->kind]);
    if (code->local) {
        const CodeSegment *segment = &code->local->binary->segments.items[0];
        proto_put_int(message, FILE_CODE_ADDRESS, (int64_t)segment->address);
        size_t elf = proto_begin(message, FILE_ELF_INFO);
        proto_put_int(message, FILE_INFO_CODE_OFFSET, (int64_t)segment->offset);
        proto_end(message, elf);
    }
    Out *feature = data_file_feature(file, FEATURE_SYMBOLS);
    OUT_VALUE(feature, uint32_t, message->len);
    out_bytes(feature, out_contents(message));
}

static void write_build_id(DataFile *file, const Code *code)
{
    struct {
        struct perf_event_header header;
        int32_t pid;
        uint8_t id[DATA_BUILD_ID_SIZE], id_size, reserved[3];
    } record = {.pid = -1};
    record.id_size = (uint8_t)binaries_raw_build_id(code->build_id, record.id, sizeof record.id);
    if (record.id_size == 0)
        return;
    record.header.misc =
        MISC_BUILD_ID_SIZE |
        (code->kind == CODE_OF_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    record.header.size = (uint16_t)(sizeof record + padded_text_size(code->path));
    Out *feature = data_file_feature(file, FEATURE_BUILD_ID);
    out_write(feature, &record, sizeof record);
    out_padded_text(feature, code->path);
}

/* The format knows files only by path. Where one path had several builds, each is stored under the
 * names by which a mapping may tell it: see embedded_build. */
static void write_code(const Embedder *embedder, Arena *scratch, const Code *code, bool shares_path)
{
    Out *symbols = out_to_memory(scratch);
    put_reached_symbols(embedder, scratch, code, symbols);
    size_t size = symbols->len;
    if (!shares_path)
        write_build_id(embedder->file, code);
    if (size == 0 || (code->local && !has_one_bias(code->local)))
        return;
    if (!shares_path) {
        write_symbols(embedder->file, code, code->path, symbols);
        return;
    }
    if (code->told_by_build_id) {
        Bytes id = bytes_take(code->build_id, 2 * DATA_BUILD_ID_SIZE);
        write_symbols(embedder->file, code,
                      arena_printf(scratch, "%s#%.*s", code->path, BYTES_ARG(id)), symbols);
    }
    symbols->len = size;
    if (code->told_by_number && code->local)
        write_symbols(embedder->file, code,
                      arena_printf(scratch, "%s#%u", code->path, code->local->number), symbols);
}

static bool embed(void *context, Error *err)
{
    (void)err;
    const Embedder *embedder = context;
    CodeList reached = embedder->reached;
    StrPool *paths = strpool_new(embedder->arena);
    uint32_t *uses = ARENA_ARRAY(embedder->arena, uint32_t, strpool_id_limit(paths) + reached.len);
    for (size_t i = 0; i < reached.len; i++)
        uses[strpool_intern(paths, bytes_of(reached.items[i]->path)).index]++;
    for (size_t i = 0; i < reached.len; i++) {
        Arena *scratch = arena_new(embedder->arena);
        write_code(embedder, scratch, reached.items[i],
                   uses[strpool_intern(paths, bytes_of(reached.items[i]->path)).index] > 1);
        arena_free(scratch);
    }
    return true;
}

void embed_symbols(DataFile *file, Binaries *binaries, CodeList reached, Monitor *monitor)
{
    Embedder embedder = {
        .arena = arena_new(file->arena), .file = file, .binaries = binaries, .reached = reached};
    Error err;
    if (!guard_run(embed, &embedder, &err)) {
        file->features[FEATURE_BUILD_ID] = file->features[FEATURE_SYMBOLS] = NULL;
        monitor_warn(monitor, "the profile carries no symbols: %s", err.message);
    }
    arena_free(embedder.arena);
}
