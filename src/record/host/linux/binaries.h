/* The executables and libraries that recorded processes have mapped. Each build is taken once, when
 * it is first mapped, and stays readable whatever then happens to its file. One thread at a time.
 */
#pragma once

#include "store/strpool.h"
#include "symbols/finder.h"

/* What the kernel appends to the path of a mapped file that was removed or replaced. */
#define BINARIES_DELETED " (deleted)"

/* One mapping of a file, as the kernel reports it. */
typedef struct {
    int32_t pid; /* It may be in a container, or gone. */
    const char *path;
    uint64_t start, end;
    Bytes build_id; /* In hex. Empty if unknown. */
    uint64_t inode; /* Zero if unknown. */
} MappedFile;

typedef struct {
    const char *path;     /* As the process first knew it. */
    uint32_t number;      /* Counts from 1. */
    const Binary *binary; /* Its names and unwind tables, but perhaps not its code. */
    FoundLibrary files;   /* See binaries_files. */
    SymbolTable symbols;  /* Read by the first lookup. */
    bool symbols_read;
} LocalBinary;

typedef struct Binaries Binaries;

/* Lives as long as `arena`. */
Binaries *binaries_new(Arena *arena);

/* NULL if the file is no binary, or that build of it can no longer be reached. */
LocalBinary *binaries_open(Binaries *binaries, const MappedFile *mapped);

/* The binary, then its installed debug files if it is stripped. */
const FoundLibrary *binaries_files(Binaries *binaries, LocalBinary *local);

/* What turns an offset in the file's code into the address that its symbols use. */
uint64_t binaries_load_bias(const LocalBinary *local, uint64_t offset);

/* The function at such an address; or NULL. */
const Symbol *binaries_symbol(Binaries *binaries, LocalBinary *local, uint64_t address);

/* Writes the first `size` bytes of a build id that is given in hex, and returns their count. */
size_t binaries_raw_build_id(Bytes hex, uint8_t *raw, size_t size);
