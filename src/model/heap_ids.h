/* Numbers a Java heap's objects during an import, and finds them by the ids that the dump uses.
 * Those are addresses, and objects mostly refer to their neighbours, so the index is kept in
 * order of address: a lookup stays in the cache where a hash table's would not.
 * All zeros is an empty one. It takes 12 bytes an object, and 8 more while it is built. */
#pragma once

#include "base/intmap.h"
#include "store/table.h"

typedef struct {
    VEC(uint64_t) ids;
    VEC(uint32_t) types; /* By number, once indexed. Its length is the count of objects. */

    IntMap pages;      /* An id's upper bits, to the start and length of its entries. */
    uint64_t *entries; /* An id's lower bits, then its number. */
    uint64_t last_page, last_span;
} HeapIds;

/* `type` is for the caller to choose. */
void heap_ids_add(Arena *arena, HeapIds *ids, uint64_t id, uint32_t type);
/* Numbers the objects from zero, in the order of adding. Of two with one id, the first stays. */
void heap_ids_index(Arena *arena, HeapIds *ids);
/* NO_ROW if no object has the id. */
uint32_t heap_ids_find(HeapIds *ids, uint64_t id);
