/* The header and section table of an ELF file of either width. */
#pragma once

#include "symbols/binary_formats.h"

enum {
    ELF_SECTION_PROGBITS = 1,
    ELF_SECTION_SYMTAB = 2,
    ELF_SECTION_NOTE = 7,
    ELF_SECTION_NOBITS = 8,
    ELF_SECTION_DYNSYM = 11,
};

typedef struct {
    Bytes data;
    size_t word; /* The width of an address: 4 or 8. */
    bool is_relocatable, is_cut_short;
    Machine machine;
    uint64_t entry;
    Bytes program_headers, section_headers, section_names;
    size_t program_header_size, section_header_size;
    size_t section_count;
} ElfFile;

typedef struct {
    Bytes name;
    uint32_t type, link;
    bool is_code;
    uint64_t address, size;
    Bytes contents; /* Empty where a debug file keeps only the header. */
} ElfSection;

bool elf_file_read(Bytes data, ElfFile *elf);
/* All zeros if there is no such section. */
ElfSection elf_section(const ElfFile *elf, size_t index);
ElfSection elf_section_named(const ElfFile *elf, const char *name);

/* A writable copy of the file's headers and wanted sections, each in its place. The rest is zeros,
 * which take no memory. A file that has no sections is copied whole. */
Bytes elf_excerpt(Arena *arena, Bytes file, bool (*is_wanted)(const ElfSection *));
