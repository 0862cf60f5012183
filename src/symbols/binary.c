#include "base/cursor.h"
#include "base/file.h"
#include "base/os/system.h"
#include "symbols/binary_formats.h"

enum {
    BUILD_ID_COMPARED_DIGITS = 40,
    BUILD_ID_MAX_BYTES = 64,
    NOTE_GNU_BUILD_ID = 3,
    NAME_MAX_LENGTH = 64 * 1024,
    /* Java class files have the same magic, followed by a version that is larger than this. */
    UNIVERSAL_MAX_SLICES = 30,
};

#define UNIVERSAL_MAGIC_32 UINT32_C(0xcafebabe)
#define UNIVERSAL_MAGIC_64 UINT32_C(0xcafebabf)

/* Zero unless it is a universal file. */
static size_t universal_slice_count(Cursor *header, size_t *field_width)
{
    uint64_t magic = cursor_be(header, 4), count = cursor_be(header, 4);
    *field_width = magic == UNIVERSAL_MAGIC_64 ? 8 : 4;
    bool is_universal = magic == UNIVERSAL_MAGIC_32 || magic == UNIVERSAL_MAGIC_64;
    return is_universal && count <= UNIVERSAL_MAX_SLICES ? count : 0;
}

bool binary_detect(Bytes head)
{
    Cursor header = cursor_of(head);
    size_t width;
    return bytes_starts_with(head, ELF_MAGIC) || bytes_starts_with(head, MACHO_MAGIC) ||
           universal_slice_count(&header, &width) > 0;
}

Bytes binary_slice(Bytes file, size_t index)
{
    enum { CPU_FIELDS_SIZE = 8 };
    Cursor header = cursor_of(file);
    size_t width;
    size_t count = universal_slice_count(&header, &width);
    if (index >= count)
        return index == 0 ? file : (Bytes){0};
    cursor_bytes(&header, index * (CPU_FIELDS_SIZE + 3 * width) + CPU_FIELDS_SIZE);
    uint64_t offset = cursor_be(&header, width);
    return bytes_slice(file, offset, cursor_be(&header, width));
}

Binary *binary_parse(Arena *arena, Bytes data)
{
    Binary *binary = ARENA_NEW(arena, Binary);
    binary->data = data;
    if (bytes_starts_with(data, ELF_MAGIC))
        return elf_parse(arena, binary) ? binary : NULL;
    return bytes_starts_with(data, MACHO_MAGIC) && macho_parse(arena, binary) ? binary : NULL;
}

Binary *binary_open(Arena *arena, const char *path, Error *err)
{
    Bytes file;
    if (!file_map(arena, path, &file, err))
        return NULL;
    Binary *binary = binary_parse(arena, binary_slice(file, 0));
    if (!binary)
        error_set(err, ERROR_UNSUPPORTED, "%s is not an ELF or Mach-O file", path);
    return binary;
}

Binary *binary_own_vdso(Arena *arena)
{
    Bytes image = os_own_vdso(arena);
    return image.len ? binary_parse(arena, image) : NULL;
}

void binary_read_symbols(Arena *arena, const Binary *binary, SymbolTable *table)
{
    if (binary->format == BINARY_ELF)
        elf_read_symbols(arena, binary, table);
    else
        macho_read_symbols(arena, binary, table);
}

Bytes binary_string(Bytes strings, uint64_t offset)
{
    Cursor cursor = cursor_of(bytes_slice(strings, offset, NAME_MAX_LENGTH));
    return cursor_cstring(&cursor);
}

Bytes build_id_significant(Bytes id)
{
    id = bytes_take(id, BUILD_ID_COMPARED_DIGITS);
    while (bytes_ends_with(id, "00"))
        id.len -= 2;
    return id;
}

bool build_id_matches(Bytes a, Bytes b)
{
    a = build_id_significant(a);
    return a.len > 0 && bytes_equal(a, build_id_significant(b));
}

Bytes build_id_from_bytes(Arena *arena, Bytes raw)
{
    static const char digits[] = "0123456789abcdef";
    raw = bytes_take(raw, BUILD_ID_MAX_BYTES);
    uint8_t *hex = ARENA_ARRAY(arena, uint8_t, 2 * raw.len + 1);
    for (size_t i = 0; i < raw.len; i++) {
        hex[2 * i] = digits[raw.ptr[i] >> 4];
        hex[2 * i + 1] = digits[raw.ptr[i] & 15];
    }
    return (Bytes){hex, 2 * raw.len};
}

Bytes build_id_from_notes(Arena *arena, Bytes notes)
{
    Cursor cursor = cursor_of(notes);
    while (cursor.rest.len > 0) {
        uint32_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        Bytes name = cursor_bytes(&cursor, name_size);
        cursor_bytes(&cursor, -name_size & 3);
        Bytes value = cursor_bytes(&cursor, size);
        if (!cursor.failed && type == NOTE_GNU_BUILD_ID && bytes_equal(name, BYTES("GNU\0")))
            return build_id_from_bytes(arena, value);
        cursor_bytes(&cursor, -size & 3);
    }
    return (Bytes){0};
}

Machine machine_from_name(Bytes name)
{
    static const struct {
        const char *prefix;
        Machine machine;
    } names[] = {
        {"x86_64", MACHINE_X86_64}, {"amd64", MACHINE_X86_64}, {"x86", MACHINE_X86},
        {"i386", MACHINE_X86},      {"i686", MACHINE_X86},     {"aarch64", MACHINE_ARM64},
        {"arm64", MACHINE_ARM64},   {"arm", MACHINE_ARM},      {"riscv", MACHINE_RISCV},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_starts_with(name, names[i].prefix))
            return names[i].machine;
    return MACHINE_UNKNOWN;
}

Machine machine_of_32_bits(Machine machine)
{
    return machine == MACHINE_X86_64  ? MACHINE_X86
           : machine == MACHINE_ARM64 ? MACHINE_ARM
                                      : machine;
}
