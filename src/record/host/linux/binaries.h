/* The executables and libraries that recorded processes have mapped, each read once. */
#pragma once

#include "store/strpool.h"
#include "symbols/binary.h"

/* What the kernel appends to the path of a mapped file that was removed or replaced. */
#define BINARIES_DELETED " (deleted)"

typedef struct {
    const char *path; /* As the process knew it. */
    const Binary *binary;
    SymbolTable symbols; /* Read by the first lookup. */
    bool symbols_read;
} LocalBinary;

typedef struct Binaries Binaries;

/* Lives as long as `arena`. */
Binaries *binaries_new(Arena *arena);

/* The file that process `pid`, which may be in a container, knows as `path`. With a `pid` of zero,
 * or one that is gone, the file that Sonde knows so. NULL if that is no binary. */
LocalBinary *binaries_open(Binaries *binaries, int32_t pid, const char *path);

/* What turns an offset in the file's code into the address that its symbols use. */
uint64_t binaries_load_bias(const LocalBinary *local, uint64_t offset);

/* The function at such an address, also from an installed debug file; or NULL. */
const Symbol *binaries_symbol(Binaries *binaries, LocalBinary *local, uint64_t address);

/* Writes the first `size` bytes of a build id that is given in hex, and returns their count. */
size_t binaries_raw_build_id(Bytes hex, uint8_t *raw, size_t size);
