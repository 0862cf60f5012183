/* Reads 64-bit Mach-O executables, libraries and the DWARF files of dSYM bundles. */
#include "base/cursor.h"
#include "codec/proto.h"
#include "symbols/binary_formats.h"

enum {
    CPU_X86_64 = 0x01000007,
    CPU_ARM64 = 0x0100000c,
    HEADER_SIZE = 32,
    COMMAND_SYMTAB = 0x2,
    COMMAND_SEGMENT = 0x19,
    COMMAND_UUID = 0x1b,
    COMMAND_FUNCTION_STARTS = 0x26,
    NAME_SIZE = 16,
    UUID_SIZE = 16,
    SYMBOL_SIZE = 16,
    PROTECTION_EXECUTE = 4,
    SECTION_HAS_CODE = 0x400,
    SYMBOL_KIND_MASK = 0xee, /* The debugger's bits and the type. */
    SYMBOL_IN_SECTION = 0x0e,
    SYMBOL_EXTERNAL = 0x01,
    MAX_SECTIONS = 256, /* A symbol numbers its section in one byte, from 1. */
};

typedef struct {
    uint64_t address, size;
} CodeSection;

typedef struct {
    Arena *arena;
    Binary *binary;
    Bytes symbols, strings, function_starts;
    CodeSection sections[MAX_SECTIONS]; /* Empty where a section holds no code. */
    size_t section_count;
} MachO;

static Bytes take_name(Cursor *cursor)
{
    Bytes name = cursor_bytes(cursor, NAME_SIZE);
    return bytes_cut(&name, 0);
}

static void read_section(MachO *macho, Cursor *command)
{
    Bytes name = take_name(command);
    take_name(command);
    CodeSection section = {.address = cursor_u64(command)};
    section.size = cursor_u64(command);
    cursor_bytes(command, 16); /* Offset, alignment and relocations. */
    bool has_code = (cursor_u32(command) & SECTION_HAS_CODE) || bytes_is(name, "__text");
    cursor_bytes(command, 12);
    macho->binary->has_lines |= bytes_is(name, "__debug_line");
    if (++macho->section_count < MAX_SECTIONS && has_code)
        macho->sections[macho->section_count] = section;
}

static void read_segment(MachO *macho, Cursor *command)
{
    Bytes name = take_name(command);
    CodeSegment segment = {.address = cursor_u64(command), .alignment = 1};
    segment.size = cursor_u64(command);
    segment.offset = cursor_u64(command);
    segment.has_contents = cursor_u64(command) == segment.size;
    cursor_u32(command);
    if (cursor_u32(command) & PROTECTION_EXECUTE)
        VEC_PUSH(macho->arena, &macho->binary->segments, segment);
    if (bytes_is(name, "__TEXT"))
        macho->binary->image_address = segment.address;
    uint32_t section_count = cursor_u32(command);
    cursor_u32(command);
    for (uint32_t i = 0; i < section_count && !command->failed; i++)
        read_section(macho, command);
}

static Bytes take_range(const MachO *macho, Cursor *command, uint64_t item_size)
{
    uint32_t offset = cursor_u32(command);
    return bytes_slice(macho->binary->data, offset, cursor_u32(command) * item_size);
}

static void read_commands(MachO *macho)
{
    Cursor commands = cursor_of(bytes_skip(macho->binary->data, 16));
    uint32_t count = cursor_u32(&commands);
    commands = cursor_of(bytes_slice(macho->binary->data, HEADER_SIZE, cursor_u32(&commands)));
    for (uint32_t i = 0; i < count && !commands.failed; i++) {
        uint32_t type = cursor_u32(&commands);
        Cursor command = cursor_of(cursor_bytes(&commands, (uint64_t)cursor_u32(&commands) - 8));
        if (type == COMMAND_SEGMENT) {
            read_segment(macho, &command);
        } else if (type == COMMAND_UUID) {
            macho->binary->build_id =
                build_id_from_bytes(macho->arena, cursor_bytes(&command, UUID_SIZE));
        } else if (type == COMMAND_SYMTAB) {
            macho->symbols = take_range(macho, &command, SYMBOL_SIZE);
            macho->strings = take_range(macho, &command, 1);
        } else if (type == COMMAND_FUNCTION_STARTS) {
            macho->function_starts = take_range(macho, &command, 1);
        }
    }
}

bool macho_parse(Arena *arena, Binary *binary)
{
    if (binary->data.len < HEADER_SIZE)
        return false;
    uint32_t cpu = load_le32(binary->data.ptr + 4);
    binary->format = BINARY_MACHO;
    binary->machine = cpu == CPU_ARM64    ? MACHINE_ARM64
                      : cpu == CPU_X86_64 ? MACHINE_X86_64
                                          : MACHINE_UNKNOWN;
    MachO macho = {.arena = arena, .binary = binary};
    read_commands(&macho);
    /* Stripping leaves the same kind of table, so only a dSYM is known to be whole. */
    binary->has_symbol_table = binary->has_lines;
    return true;
}

/* Symbols have no sizes. Without this, a stripped function would take the name before it. */
static void end_at_function_starts(const MachO *macho, SymbolTable *table)
{
    ProtoReader deltas = proto_reader(macho->function_starts); /* ULEB128 is a varint. */
    uint64_t start = macho->binary->image_address;
    size_t at = 0;
    for (uint64_t delta; (delta = proto_varint(&deltas)) != 0;) {
        start += delta;
        for (; at < table->len && table->items[at].address < start; at++)
            table->items[at].size = MIN_OF(table->items[at].size, start - table->items[at].address);
    }
}

void macho_read_symbols(Arena *arena, const Binary *binary, SymbolTable *table)
{
    Binary again = {.data = binary->data};
    MachO macho = {.arena = arena, .binary = &again};
    read_commands(&macho);

    SymbolTable own = {0};
    for (Cursor entries = cursor_of(macho.symbols); entries.rest.len >= SYMBOL_SIZE;) {
        Bytes name = binary_string(macho.strings, cursor_u32(&entries));
        uint8_t kind = cursor_u8(&entries);
        CodeSection home = macho.sections[cursor_u8(&entries)];
        cursor_u16(&entries);
        uint64_t address = cursor_u64(&entries);
        if ((kind & SYMBOL_KIND_MASK) != SYMBOL_IN_SECTION || address - home.address >= home.size ||
            name.len == 0 || bytes_starts_with(name, "ltmp"))
            continue;
        bytes_eat(&name, "_"); /* The compiler puts one before every C name. */
        VEC_PUSH(arena, &own,
                 (Symbol){address, home.address + home.size - address, name,
                          kind & SYMBOL_EXTERNAL ? BINDING_GLOBAL : BINDING_LOCAL, true});
    }
    symbol_table_finish(&own);
    end_at_function_starts(&macho, &own);
    for (size_t i = 0; i < own.len; i++)
        VEC_PUSH(arena, table, own.items[i]);
    VEC_RELEASE(arena, &own);
}
