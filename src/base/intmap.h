/* A hash map from 64-bit keys to 64-bit values. All zeros is an empty one.
 * A pointer to a value lasts until the next insertion or removal. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"

typedef struct {
    uint64_t key, value;
} IntMapEntry;

typedef struct {
    IntMapEntry *slots; /* Key zero marks a free slot, so that key is kept apart. */
    size_t mask, len;
    bool has_zero;
    uint64_t zero_value;
} IntMap;

static inline uint64_t intmap_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* NULL if the key is absent. */
static inline uint64_t *intmap_find(const IntMap *map, uint64_t key)
{
    if (UNLIKELY(key == 0 || !map->slots))
        return key == 0 && map->has_zero ? (uint64_t *)&map->zero_value : NULL;
    for (size_t at = hash_u64(key) & map->mask;; at = (at + 1) & map->mask) {
        if (map->slots[at].key == key)
            return &map->slots[at].value;
        if (map->slots[at].key == 0)
            return NULL;
    }
}

/* Starts to fetch from memory what finding the key needs. Unless it is inlined early, GCC takes it
 * for a function without effect, and drops the call. */
__attribute__((always_inline)) static inline void intmap_prefetch_hashed(const IntMap *map,
                                                                         uint64_t hash)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[hash & map->mask]);
}

__attribute__((always_inline)) static inline void intmap_prefetch(const IntMap *map, uint64_t key)
{
    intmap_prefetch_hashed(map, hash_u64(key));
}

static inline uint64_t intmap_get(const IntMap *map, uint64_t key, uint64_t fallback)
{
    const uint64_t *value = intmap_find(map, key);
    return value ? *value : fallback;
}

/* The key's value, which starts as zero. `added`, unless NULL, says whether the key is new. */
uint64_t *intmap_slot(Arena *arena, IntMap *map, uint64_t key, bool *added);
void intmap_put(Arena *arena, IntMap *map, uint64_t key, uint64_t value);
bool intmap_remove(IntMap *map, uint64_t key);
void intmap_release(Arena *arena, IntMap *map);

/* Visits each entry, in no useful order: for (size_t at = 0; intmap_next(map, &at, &entry);) */
bool intmap_next(const IntMap *map, size_t *position, IntMapEntry *entry);
