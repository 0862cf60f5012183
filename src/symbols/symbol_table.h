/* The functions of one library, by address. All zeros is an empty table.
 * Add symbols in any order, finish, then look up from any number of threads. */
#pragma once

#include "base/vec.h"

/* Of several names for one address, the strongest is kept. */
typedef enum { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL } SymbolBinding;

typedef struct {
    uint64_t address;
    uint64_t size; /* Zero if unknown: it then reaches the next symbol. */
    Bytes name;    /* Borrowed, and not demangled. */
    SymbolBinding binding;
    bool size_is_limit; /* `size` is only the most it can be, such as the rest of its section. */
    bool is_thumb;
} Symbol;

typedef VEC(Symbol) SymbolTable;

/* Sorts, keeps one name for each address, drops labels inside functions and settles sizes. */
void symbol_table_finish(SymbolTable *table);
/* NULL if no symbol covers the address. */
const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
/* Slow: it reads every name. NULL if there is none. */
const Symbol *symbol_table_find_name(const SymbolTable *table, const char *name);
