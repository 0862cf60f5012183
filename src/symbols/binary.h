/* An executable, library or debug file: little-endian ELF, or 64-bit Mach-O.
 * Any bytes are safe to read; damage only loses symbols. */
#pragma once

#include "base/error.h"
#include "symbols/symbol_table.h"

typedef enum { BINARY_ELF, BINARY_MACHO } BinaryFormat;

typedef enum {
    MACHINE_UNKNOWN,
    MACHINE_X86,
    MACHINE_X86_64,
    MACHINE_ARM,
    MACHINE_ARM64,
    MACHINE_RISCV,
} Machine;

/* A loaded segment that holds code. A debug file's `offset` need not be the library's. */
typedef struct {
    uint64_t address, size, offset, alignment;
    bool has_contents;
} CodeSegment;

typedef struct {
    Bytes data; /* Borrowed. */
    BinaryFormat format;
    Machine machine;
    Bytes build_id; /* In lower-case hex; a Mach-O file's UUID. Empty if there is none. */
    VEC(CodeSegment) segments;
    uint64_t image_address; /* Where its header is loaded. */
    bool has_symbol_table;  /* As opposed to only the exported names of a stripped file. */
    bool has_lines;
    bool is_cut_short;
    Bytes debug_link;        /* The name of its separate debug file, or empty. */
    uint32_t debug_checksum; /* That file's CRC-32. */
} Binary;

/* False for a debug file, which only describes the code. */
static inline bool binary_has_code(const Binary *binary)
{
    return binary->segments.len > 0 && binary->segments.items[0].has_contents;
}

/* Whether a file that starts so is ELF, Mach-O or a universal file. Needs 8 bytes. */
bool binary_detect(Bytes head);
/* The Mach-O files inside a universal file, one at a time; any other file is its own only
 * slice. Empty past the last. */
Bytes binary_slice(Bytes file, size_t index);

/* Reads only headers. `data` is borrowed for the arena's life. NULL if it is no binary. */
Binary *binary_parse(Arena *arena, Bytes data);
/* Maps a file and parses its first slice. NULL on failure. */
Binary *binary_open(Arena *arena, const char *path, Error *err);
/* The library that Linux maps into every process of this width. NULL if there is none. */
Binary *binary_own_vdso(Arena *arena);

/* Appends its functions, at the addresses that the file gives them, with those of
 * .gnu_debugdata and "NAME@plt" for stubs. Finish the table afterwards. */
void binary_read_symbols(Arena *arena, const Binary *binary, SymbolTable *table);

/* Both are hex. Recorders pad an id with zeros, or cut it, to 20 bytes. Empty ids never match. */
bool build_id_matches(Bytes a, Bytes b);
/* The part of an id that build_id_matches compares. */
Bytes build_id_significant(Bytes id);
/* The id among ELF notes, such as those of /sys/kernel/notes, in hex; or empty. */
Bytes build_id_from_notes(Arena *arena, Bytes notes);

/* From uname's, Android's or Apple's name for it. */
Machine machine_from_name(Bytes name);
/* What a 32-bit process on this machine runs on. */
Machine machine_of_32_bits(Machine machine);
