/* `perf record` keeps a copy of kallsyms for each build of the kernel. Searching it for a few
 * addresses is far faster than having the kernel print all its symbols again. It is used only for
 * the kernel's own code, which cannot have changed. Modules and BPF programs come and go. */
#pragma once

#include "symbols/symbol_lists.h"

typedef struct {
    Bytes text;    /* Empty if there is no copy to trust. */
    Kallsyms head; /* Its first symbols, among them _text and _stext. */
} KallsymsCopy;

/* That of the running kernel. */
KallsymsCopy kallsyms_copy_of_this_machine(Arena *arena);

/* The copy is trusted if it starts as the list at `live_path` does. That shows that the kernel lies
 * where it lay then, and that this user may see where. Both must be of one build. */
KallsymsCopy kallsyms_copy_open(Arena *arena, const char *path, const char *live_path);

/* Makes a list that names these addresses, plus `bias`, as the whole would. False if one of them
 * lies outside the kernel's own code, or where the copy is damaged. */
bool kallsyms_copy_select(Arena *arena, const KallsymsCopy *copy, const uint64_t *addresses,
                          size_t count, uint64_t bias, Kallsyms *list);
