/* An ELF file's functions: its symbol tables, its stubs, and Android's compressed table. */
#include <ctype.h>
#include <lzma.h>

#include "base/cursor.h"
#include "base/out.h"
#include "symbols/elf_file.h"

enum {
    TYPE_LABEL = 0,
    TYPE_FUNCTION = 2,
    TYPE_INDIRECT_FUNCTION = 10,
    BIND_LOCAL = 0,
    DEBUGDATA_MAX_SIZE = 256 << 20,
    XZ_CHUNK_SIZE = 64 << 10,
};

typedef struct {
    uint32_t name;
    uint8_t info;
    uint16_t section;
    uint64_t value, size;
} ElfSymbol;

static size_t symbol_entry_size(const ElfFile *elf)
{
    return 8 + 2 * elf->word;
}

static ElfSymbol symbol_at(const ElfFile *elf, Bytes symbols, size_t index)
{
    Cursor entry = cursor_of(bytes_skip(symbols, index * symbol_entry_size(elf)));
    ElfSymbol symbol = {.name = cursor_u32(&entry)};
    if (elf->word == 4) {
        symbol.value = cursor_u32(&entry);
        symbol.size = cursor_u32(&entry);
    }
    symbol.info = cursor_u8(&entry);
    cursor_u8(&entry);
    symbol.section = cursor_u16(&entry);
    if (elf->word == 8) {
        symbol.value = cursor_u64(&entry);
        symbol.size = cursor_u64(&entry);
    }
    return symbol;
}

/* Assemblers' own labels, and the marks where ARM and RISC-V code turns into data. */
static bool is_internal_label(Bytes name)
{
    bytes_eat(&name, "__dl_");
    return bytes_starts_with(name, "$") || bytes_starts_with(name, ".L");
}

/* A weak name counts as global: glibc's `write` is one, beside the local `__GI___libc_write`. */
static SymbolBinding binding_of(const ElfSymbol *symbol)
{
    return symbol->info >> 4 == BIND_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

/* Only a full symbol table spells `pow` as `pow@@GLIBC_2.29`, and a function's name should not
 * depend on whether a debug package is installed. An @ in a Go module's path is no version. */
static Bytes without_version(Bytes name)
{
    size_t mark = bytes_find_byte(name, '@');
    bool has_version = mark != BYTES_NOT_FOUND && mark > 0 && mark + 1 < name.len &&
                       (name.ptr[mark + 1] == '@' || isupper(name.ptr[mark + 1]));
    return has_version ? bytes_take(name, mark) : name;
}

static void read_table(Arena *arena, const ElfFile *elf, const ElfSection *symbols,
                       SymbolTable *table)
{
    Bytes strings = elf_section(elf, symbols->link).contents;
    size_t count = symbols->contents.len / symbol_entry_size(elf);
    ElfSection home = {0};
    size_t home_index = 0;
    for (size_t i = 1; i < count; i++) {
        ElfSymbol entry = symbol_at(elf, symbols->contents, i);
        unsigned type = entry.info & 15;
        if (entry.section == 0 ||
            (type != TYPE_FUNCTION && type != TYPE_INDIRECT_FUNCTION && type != TYPE_LABEL))
            continue;
        if (entry.section != home_index)
            home = elf_section(elf, home_index = entry.section);
        Symbol symbol = {entry.value, entry.size,
                         without_version(binary_string(strings, entry.name)), binding_of(&entry)};
        /* A kernel module's sections all start at zero, and .text is loaded first. */
        if (symbol.name.len == 0 || (elf->is_relocatable && !bytes_is(home.name, ".text")) ||
            (type == TYPE_LABEL && (!home.is_code || is_internal_label(symbol.name))))
            continue;
        symbol.is_thumb = elf->machine == MACHINE_ARM && (symbol.address & 1);
        symbol.address -= symbol.is_thumb;
        if (symbol.size == 0) {
            if (symbol.address - home.address >= home.size)
                continue;
            symbol.size = home.address + home.size - symbol.address;
            symbol.size_is_limit = true;
        }
        VEC_PUSH(arena, table, symbol);
    }
}

static void read_tables(Arena *arena, const ElfFile *elf, SymbolTable *table)
{
    bool seen_full = false, seen_dynamic = false;
    for (size_t i = 1; i < elf->section_count; i++) {
        ElfSection section = elf_section(elf, i);
        bool *seen = section.type == ELF_SECTION_SYMTAB   ? &seen_full
                     : section.type == ELF_SECTION_DYNSYM ? &seen_dynamic
                                                          : NULL;
        if (seen && !*seen) {
            *seen = true;
            read_table(arena, elf, &section, table);
        }
    }
}

/* On x86-64 and arm64 the stubs are in the order of the slots that they jump through. */
static void read_stubs(Arena *arena, const ElfFile *elf, SymbolTable *table)
{
    enum { STUB_SIZE = 16, RELOCATION_SIZE = 24, SLOT_SIZE = 8, ARM64_HEADER_SIZE = 32 };
    ElfSection stubs = elf_section_named(elf, ".plt.sec");
    uint64_t header = 0;
    if (stubs.size == 0) {
        stubs = elf_section_named(elf, ".plt");
        header = elf->machine == MACHINE_ARM64 ? ARM64_HEADER_SIZE : STUB_SIZE;
    }
    ElfSection relocations = elf_section_named(elf, ".rela.plt");
    size_t count = relocations.contents.len / RELOCATION_SIZE;
    if (stubs.contents.len == 0 || elf->is_relocatable)
        return;
    VEC_PUSH(arena, table, (Symbol){stubs.address, stubs.size, BYTES("@plt"), BINDING_WEAK, true});
    if ((elf->machine != MACHINE_X86_64 && elf->machine != MACHINE_ARM64) ||
        stubs.size != header + count * STUB_SIZE)
        return;

    ElfSection symbols = elf_section(elf, relocations.link);
    Bytes strings = elf_section(elf, symbols.link).contents;
    uint64_t first_slot = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        first_slot = MIN_OF(first_slot, load_le64(relocations.contents.ptr + i * RELOCATION_SIZE));
    for (size_t i = 0; i < count; i++) {
        Cursor relocation = cursor_of(bytes_skip(relocations.contents, i * RELOCATION_SIZE));
        uint64_t place = (cursor_u64(&relocation) - first_slot) / SLOT_SIZE;
        ElfSymbol target = symbol_at(elf, symbols.contents, cursor_u64(&relocation) >> 32);
        Bytes name = binary_string(strings, target.name);
        if (place < count)
            VEC_PUSH(arena, table,
                     (Symbol){stubs.address + header + place * STUB_SIZE, STUB_SIZE,
                              bytes_of(arena_printf(arena, "%.*s@plt", BYTES_ARG(name))),
                              BINDING_LOCAL});
    }
}

static void end_stream(void *stream)
{
    lzma_end(stream);
}

/* Empty if it is damaged or too large. */
static Bytes unpack_xz(Arena *arena, Bytes packed)
{
    lzma_stream *stream = ARENA_NEW(arena, lzma_stream);
    arena_on_free(arena, end_stream, stream);
    lzma_ret status = lzma_stream_decoder(stream, DEBUGDATA_MAX_SIZE, 0);
    stream->next_in = packed.ptr;
    stream->avail_in = packed.len;
    Out *out = out_to_memory(arena);
    while (status == LZMA_OK && out->len < DEBUGDATA_MAX_SIZE) {
        stream->next_out = out_reserve(out, XZ_CHUNK_SIZE);
        stream->avail_out = XZ_CHUNK_SIZE;
        status = lzma_code(stream, LZMA_FINISH);
        out->len += XZ_CHUNK_SIZE - stream->avail_out;
    }
    lzma_end(stream);
    return status == LZMA_STREAM_END ? out_contents(out) : (Bytes){0};
}

void elf_read_symbols(Arena *arena, const Binary *binary, SymbolTable *table)
{
    ElfFile elf, inner;
    if (!elf_file_read(binary->data, &elf))
        return;
    read_tables(arena, &elf, table);
    read_stubs(arena, &elf, table);
    Bytes packed = elf_section_named(&elf, ".gnu_debugdata").contents;
    if (packed.len > 0 && elf_file_read(unpack_xz(arena, packed), &inner))
        read_tables(arena, &inner, table);
}
