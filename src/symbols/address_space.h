/* What is mapped where in one process. A new mapping hides whatever it overlaps.
 * Copying takes constant time, and the rest logarithmic. All zeros is an empty space. */
#pragma once

#include "base/arena.h"

typedef struct {
    Arena *arena;
    uint32_t last_version;
} SpacePool;

typedef struct {
    struct Boundary *root;
    uint32_t version; /* Spaces of one version have the same mappings. */
    uint32_t owner;   /* Marks the nodes that no other space shares. */
} AddressSpace;

void space_insert(SpacePool *pool, AddressSpace *space, uint64_t start, uint64_t end, void *map);
AddressSpace space_copy(AddressSpace *space);
/* NULL if nothing is mapped there. */
void *space_find(const AddressSpace *space, uint64_t address);
