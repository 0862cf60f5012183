/* The readers behind binary.h. */
#pragma once

#include "symbols/binary.h"

#define ELF_MAGIC "\177ELF"
#define MACHO_MAGIC "\xcf\xfa\xed\xfe"

/* Each parser fills in `binary` from its `data`. */
bool elf_parse(Arena *arena, Binary *binary);
void elf_read_symbols(Arena *arena, const Binary *binary, SymbolTable *table);
bool macho_parse(Arena *arena, Binary *binary);
void macho_read_symbols(Arena *arena, const Binary *binary, SymbolTable *table);

Bytes build_id_from_bytes(Arena *arena, Bytes raw);
/* The name at `offset` of a string table; empty if it is not all there. */
Bytes binary_string(Bytes strings, uint64_t offset);
