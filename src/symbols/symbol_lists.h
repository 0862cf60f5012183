/* Symbols that come as text: the kernel's kallsyms, and the perf-PID.map of a JIT compiler.
 * Names are borrowed from the text, and lines that make no sense are skipped. */
#pragma once

#include "symbols/symbol_table.h"

#define KALLSYMS_PATH "/proc/kallsyms"

typedef struct {
    SymbolTable functions; /* Finished, with those of modules. Empty if addresses were hidden. */
    uint64_t text, stext;  /* The addresses of _text and _stext, or zero. */
} Kallsyms;

Kallsyms kallsyms_parse(Arena *arena, Bytes text);
/* A step of it, which leaves `functions` unfinished. */
void kallsyms_add_line(Arena *arena, Kallsyms *kallsyms, Bytes line);
/* Those of the running Linux kernel; empty elsewhere, or if it does not show them. */
Kallsyms kallsyms_of_this_machine(Arena *arena);
/* In hex, or empty. */
Bytes kernel_build_id_of_this_machine(Arena *arena);

/* Finished. Where an address was used again, the last line wins. */
SymbolTable perf_map_parse(Arena *arena, Bytes text);
/* Whether memory that is mapped under this name is anonymous, so that only such a map names it. */
bool perf_map_covers(Bytes path);
