#include "import/perf/embedded.h"

#include <stdio.h>

#include "base/cursor.h"
#include "codec/proto.h"
#include "model/stacks.h"
#include "symbols/symbol_lists.h"

const EmbeddedLibrary *embedded_library(const Embedded *embedded, StrId path)
{
    const uint64_t *index = intmap_find(&embedded->by_path, path.index);
    return index ? embedded->libraries.items[*index] : NULL;
}

StrId embedded_build(const Embedded *embedded, StrId path, StrId build_id, uint64_t generation)
{
    if (!embedded->has_builds)
        return path;
    Model *model = embedded->model;
    Arena *scratch = arena_new(embedded->arena);
    const char *mark = build_id.index
                           ? model_cstring(model, build_id)
                           : arena_printf(scratch, "%llu", (unsigned long long)generation);
    StrId build =
        model_find(model, arena_printf(scratch, "%s#%s", model_cstring(model, path), mark));
    arena_free(scratch);
    return build.index && embedded_library(embedded, build) ? build : path;
}

StrId embedded_symbol_map(const Embedded *embedded, int64_t pid)
{
    char name[sizeof "perf--9223372036854775808.map"];
    snprintf(name, sizeof name, "perf-%lld.map", (long long)pid);
    return model_find(embedded->model, name);
}

static size_t library_index(Embedded *embedded, Bytes path)
{
    StrId id = model_intern(embedded->model,
                            bytes_starts_with(path, KERNEL_PATH) ? BYTES(KERNEL_PATH) : path);
    bool added;
    uint64_t *index = intmap_slot(embedded->arena, &embedded->by_path, id.index, &added);
    if (added) {
        embedded->has_builds |= bytes_contains(path, "#");
        embedded->has_modules |=
            !bytes_starts_with(path, KERNEL_PATH) && stacks_guess_kind(path) == MAPPING_KERNEL;
        *index = embedded->libraries.len;
        EmbeddedLibrary *library = ARENA_NEW(embedded->arena, EmbeddedLibrary);
        *library = (EmbeddedLibrary){.type = FILE_UNDESCRIBED, .code_offset = OFFSET_UNKNOWN};
        VEC_PUSH(embedded->arena, &embedded->libraries, library);
    }
    return *index;
}

static EmbeddedLibrary *library_at(Embedded *embedded, Bytes path)
{
    size_t index = library_index(embedded, path);
    return embedded->libraries.items[index];
}

static EmbeddedLibrary *describe(Embedded *embedded, Bytes path, uint64_t type, uint64_t address)
{
    EmbeddedLibrary *library =
        library_at(embedded, type == FILE_KERNEL ? BYTES(KERNEL_PATH) : path);
    library->type = (FileType)MIN_OF(type, (uint64_t)FILE_UNDESCRIBED);
    library->code_address = address;
    return library;
}

/* Only functions that were hit are stored, so one without a size must not reach the next. */
static void add_symbol(Embedded *embedded, EmbeddedLibrary *library, Symbol symbol)
{
    if (symbol.size != 0 && symbol.name.len != 0)
        VEC_PUSH(embedded->arena, &library->symbols, symbol);
}

static void read_file(Embedded *embedded, Bytes entry)
{
    Cursor cursor = cursor_of(entry);
    Bytes path = cursor_cstring(&cursor);
    uint32_t type = cursor_u32(&cursor);
    uint64_t address = cursor_u64(&cursor);
    uint32_t count = cursor_u32(&cursor);
    if (cursor.failed)
        return;
    EmbeddedLibrary *library = describe(embedded, path, type, address);
    while (count-- > 0 && !cursor.failed) {
        Symbol symbol = {.address = cursor_u64(&cursor)};
        symbol.size = cursor_u32(&cursor);
        symbol.name = cursor_cstring(&cursor);
        add_symbol(embedded, library, symbol);
    }
    if (type != FILE_DEX && cursor.rest.len >= sizeof(uint64_t))
        library->code_offset = cursor_u64(&cursor);
}

static Symbol parse_symbol(Bytes message)
{
    Symbol symbol = {0};
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == SYMBOL_ADDRESS)
            symbol.address = field.value;
        else if (field.number == SYMBOL_SIZE)
            symbol.size = field.value;
        else if (field.number == SYMBOL_NAME)
            symbol.name = field.bytes;
    }
    return symbol;
}

static void read_file2(Embedded *embedded, Bytes entry)
{
    EmbeddedLibrary *library =
        describe(embedded, proto_find(entry, FILE_PATH).bytes, proto_find(entry, FILE_TYPE).value,
                 proto_find(entry, FILE_CODE_ADDRESS).value);
    ProtoReader reader = proto_reader(entry);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == FILE_SYMBOL)
            add_symbol(embedded, library, parse_symbol(field.bytes));
        else if (field.number == FILE_ELF_INFO || field.number == FILE_MODULE_INFO)
            library->code_offset = proto_find(field.bytes, FILE_INFO_CODE_OFFSET).value;
    }
}

/* An entry that is cut short is dropped: its offset comes last, and without it names go wrong. */
static void read_entries(Embedded *embedded, Bytes section, void (*read)(Embedded *, Bytes))
{
    for (Cursor cursor = cursor_of(section); cursor.rest.len;) {
        Bytes entry = cursor_bytes(&cursor, cursor_u32(&cursor));
        if (entry.len)
            read(embedded, entry);
    }
}

void embedded_read_files(Embedded *embedded, Bytes section)
{
    read_entries(embedded, section, read_file);
}

void embedded_read_files2(Embedded *embedded, Bytes section)
{
    read_entries(embedded, section, read_file2);
}

StrId embedded_hex_id(Embedded *embedded, Bytes raw)
{
    static const char digits[] = "0123456789abcdef";
    uint8_t hex[2 * BUILD_ID_MAX_SIZE];
    bool is_blank = true;
    raw = bytes_take(raw, BUILD_ID_MAX_SIZE);
    for (size_t at = 0; at < raw.len; at++) {
        hex[2 * at] = (uint8_t)digits[raw.ptr[at] >> 4];
        hex[2 * at + 1] = (uint8_t)digits[raw.ptr[at] & 0xf];
        is_blank &= raw.ptr[at] == 0;
    }
    return is_blank ? NO_STR : model_intern(embedded->model, (Bytes){hex, 2 * raw.len});
}

void embedded_read_build_id(Embedded *embedded, PerfRecord record)
{
    Cursor cursor = cursor_of(record.body);
    cursor_u32(&cursor); /* The pid of a guest machine. */
    Bytes id = cursor_bytes(&cursor, BUILD_ID_MAX_SIZE);
    uint8_t size = (uint8_t)cursor_u32(&cursor);
    if (cursor.failed)
        return;
    Bytes path = record_text(cursor.rest);
    /* Linux perf names the kernel by its vmlinux, if it found one. */
    if ((record.misc & MISC_MODE_MASK) == MODE_KERNEL &&
        bytes_starts_with(bytes_basename(path), "vmlinu"))
        path = BYTES(KERNEL_PATH);
    StrId hex =
        embedded_hex_id(embedded, record.misc & MISC_BUILD_ID_SIZE ? bytes_take(id, size) : id);
    library_at(embedded, path)->build_id = hex;
}

void embedded_read_symbols(Embedded *embedded, PerfRecord record)
{
    Cursor cursor = cursor_of(record.body);
    if (record.type == RECORD_KERNEL_SYMBOLS) {
        Bytes text = cursor_bytes(&cursor, cursor_u32(&cursor));
        embedded->kallsyms = kallsyms_parse(embedded->arena, text).functions;
    } else if (record.type == RECORD_DSO) {
        uint64_t type = cursor_u64(&cursor);
        uint64_t id = cursor_u64(&cursor);
        uint64_t address = cursor_u64(&cursor);
        Bytes path = record_text(cursor.rest);
        describe(embedded, path, type, address);
        intmap_put(embedded->arena, &embedded->by_dso_id, id, library_index(embedded, path));
    } else {
        Symbol symbol = {.address = cursor_u64(&cursor)};
        symbol.size = cursor_u64(&cursor);
        const uint64_t *index = intmap_find(&embedded->by_dso_id, cursor_u64(&cursor));
        symbol.name = record_text(cursor.rest);
        if (index)
            add_symbol(embedded, embedded->libraries.items[*index], symbol);
    }
}

void embedded_add_kernel_symbol(Embedded *embedded, Symbol symbol)
{
    add_symbol(embedded, library_at(embedded, BYTES(KERNEL_PATH)), symbol);
}

void embedded_finish(Embedded *embedded)
{
    for (size_t index = 0; index < embedded->libraries.len; index++)
        symbol_table_finish(&embedded->libraries.items[index]->symbols);
}
