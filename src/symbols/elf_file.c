#include "symbols/elf_file.h"

#include "base/cursor.h"

enum {
    HEADER_MAX_SIZE = 64,
    IDENT_SIZE = 16,
    IDENT_CLASS = 4,
    IDENT_BYTE_ORDER = 5,
    CLASS_64 = 2,
    LITTLE_ENDIAN_ORDER = 1,
    TYPE_RELOCATABLE = 1,
    SEGMENT_LOAD = 1,
    SEGMENT_NOTE = 4,
    SEGMENT_EXECUTABLE = 1,
    SECTION_EXECUTABLE = 4,
    INDEX_ELSEWHERE = 0xffff,
    MAX_CODE_SEGMENTS = 64,
    MAX_NOTES_SIZE = 4096,
};

static Machine machine_from_number(unsigned number)
{
    enum { I386 = 3, ARM = 40, X86_64 = 62, AARCH64 = 183, RISCV = 243 };
    switch (number) {
    case I386:
        return MACHINE_X86;
    case ARM:
        return MACHINE_ARM;
    case X86_64:
        return MACHINE_X86_64;
    case AARCH64:
        return MACHINE_ARM64;
    case RISCV:
        return MACHINE_RISCV;
    default:
        return MACHINE_UNKNOWN;
    }
}

static void find_sections(ElfFile *elf, uint64_t offset, size_t count, size_t names_index)
{
    if (offset == 0 || elf->section_header_size < 6 * elf->word + 16)
        return;
    elf->section_headers = bytes_skip(elf->data, offset);
    elf->section_count = elf->section_headers.len / elf->section_header_size;
    elf->is_cut_short = elf->section_count < MAX_OF(count, (size_t)1);
    /* Numbers too large for the header are kept in section 0. */
    ElfSection first = elf_section(elf, 0);
    elf->section_count = MIN_OF(elf->section_count, count ? count : first.size);
    names_index = names_index == INDEX_ELSEWHERE ? first.link : names_index;
    elf->section_names = elf_section(elf, names_index).contents;
}

bool elf_file_read(Bytes data, ElfFile *elf)
{
    Cursor header = cursor_of(data);
    Bytes ident = cursor_bytes(&header, IDENT_SIZE);
    if (!bytes_starts_with(ident, ELF_MAGIC) || ident.ptr[IDENT_BYTE_ORDER] != LITTLE_ENDIAN_ORDER)
        return false;
    *elf = (ElfFile){.data = data, .word = ident.ptr[IDENT_CLASS] == CLASS_64 ? 8 : 4};
    elf->is_relocatable = cursor_u16(&header) == TYPE_RELOCATABLE;
    elf->machine = machine_from_number(cursor_u16(&header));
    cursor_u32(&header); /* Version. */
    elf->entry = cursor_le(&header, elf->word);
    uint64_t programs_at = cursor_le(&header, elf->word);
    uint64_t sections_at = cursor_le(&header, elf->word);
    cursor_bytes(&header, 6); /* Flags and this header's size. */
    elf->program_header_size = cursor_u16(&header);
    size_t programs_size = cursor_u16(&header) * elf->program_header_size;
    elf->program_headers = bytes_slice(data, programs_at, programs_size);
    elf->section_header_size = cursor_u16(&header);
    size_t section_count = cursor_u16(&header);
    find_sections(elf, sections_at, section_count, cursor_u16(&header));
    return !header.failed;
}

ElfSection elf_section(const ElfFile *elf, size_t index)
{
    ElfSection section = {0};
    if (index >= elf->section_count)
        return section;
    Cursor header = cursor_of(bytes_skip(elf->section_headers, index * elf->section_header_size));
    section.name = binary_string(elf->section_names, cursor_u32(&header));
    section.type = cursor_u32(&header);
    section.is_code = cursor_le(&header, elf->word) & SECTION_EXECUTABLE;
    section.address = cursor_le(&header, elf->word);
    uint64_t offset = cursor_le(&header, elf->word);
    section.size = cursor_le(&header, elf->word);
    section.link = cursor_u32(&header);
    if (section.type != ELF_SECTION_NOBITS)
        section.contents = bytes_slice(elf->data, offset, section.size);
    return section;
}

ElfSection elf_section_named(const ElfFile *elf, const char *name)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        ElfSection section = elf_section(elf, i);
        if (bytes_is(section.name, name))
            return section;
    }
    return (ElfSection){0};
}

static void copy_part(uint8_t *copy, Bytes file, Bytes part)
{
    if (part.len)
        memcpy(copy + (part.ptr - file.ptr), part.ptr, part.len);
}

Bytes elf_excerpt(Arena *arena, Bytes file, bool (*is_wanted)(const ElfSection *))
{
    ElfFile elf;
    if (!elf_file_read(file, &elf) || elf.section_count == 0)
        return arena_copy(arena, file);
    uint8_t *copy = ARENA_ARRAY(arena, uint8_t, file.len);
    copy_part(copy, file, bytes_take(file, HEADER_MAX_SIZE));
    copy_part(copy, file, elf.program_headers);
    copy_part(copy, file,
              bytes_take(elf.section_headers, elf.section_count * elf.section_header_size));
    copy_part(copy, file, elf.section_names);
    /* Sections that overlap must not multiply the work. */
    size_t copied = 0;
    for (size_t i = 1; i < elf.section_count && copied <= file.len; i++) {
        ElfSection section = elf_section(&elf, i);
        if (is_wanted(&section)) {
            copy_part(copy, file, section.contents);
            copied += section.contents.len;
        }
    }
    return (Bytes){copy, file.len};
}

static void take_build_id(Arena *arena, Binary *binary, Bytes notes)
{
    if (binary->build_id.len == 0)
        binary->build_id = build_id_from_notes(arena, bytes_take(notes, MAX_NOTES_SIZE));
}

static void parse_segments(Arena *arena, const ElfFile *elf, Binary *binary)
{
    bool seen_load = false;
    for (Bytes rest = elf->program_headers; rest.len > 0;
         rest = bytes_skip(rest, elf->program_header_size)) {
        Cursor header = cursor_of(rest);
        CodeSegment segment;
        uint32_t type = cursor_u32(&header);
        uint32_t flags = elf->word == 8 ? cursor_u32(&header) : 0;
        segment.offset = cursor_le(&header, elf->word);
        segment.address = cursor_le(&header, elf->word);
        cursor_bytes(&header, elf->word); /* The physical address. */
        uint64_t stored_size = cursor_le(&header, elf->word);
        segment.size = cursor_le(&header, elf->word);
        flags |= elf->word == 4 ? cursor_u32(&header) : 0;
        segment.alignment = cursor_le(&header, elf->word);
        segment.has_contents = stored_size == segment.size;
        if (type == SEGMENT_NOTE)
            take_build_id(arena, binary, bytes_slice(elf->data, segment.offset, stored_size));
        if (type != SEGMENT_LOAD || header.failed)
            continue;
        if (!seen_load)
            binary->image_address = segment.address - segment.offset;
        seen_load = true;
        if ((flags & SEGMENT_EXECUTABLE) && binary->segments.len < MAX_CODE_SEGMENTS)
            VEC_PUSH(arena, &binary->segments, segment);
    }
}

static void parse_debug_link(Bytes contents, Binary *binary)
{
    binary->debug_link = binary_string(contents, 0);
    Cursor checksum = cursor_of(bytes_skip(contents, contents.len - sizeof(uint32_t)));
    binary->debug_checksum = cursor_u32(&checksum);
}

static void parse_section(Arena *arena, const ElfSection *section, Binary *binary)
{
    if (section->type == ELF_SECTION_NOTE)
        take_build_id(arena, binary, section->contents);
    else if (section->type == ELF_SECTION_SYMTAB)
        binary->has_symbol_table = true;
    else if (bytes_is(section->name, ".debug_line") || bytes_is(section->name, ".zdebug_line"))
        binary->has_lines = section->contents.len > 0;
    else if (bytes_is(section->name, ".gnu_debuglink"))
        parse_debug_link(section->contents, binary);
    else if (bytes_is(section->name, ".text") && section->type == ELF_SECTION_NOBITS)
        for (size_t i = 0; i < binary->segments.len; i++)
            binary->segments.items[i].has_contents = false;
}

bool elf_parse(Arena *arena, Binary *binary)
{
    ElfFile elf;
    if (!elf_file_read(binary->data, &elf))
        return false;
    binary->format = BINARY_ELF;
    binary->machine = elf.machine;
    binary->is_cut_short = elf.is_cut_short;
    parse_segments(arena, &elf, binary);
    for (size_t i = 1; i < elf.section_count; i++) {
        ElfSection section = elf_section(&elf, i);
        parse_section(arena, &section, binary);
    }
    return true;
}
