/* Linear probing, at most five eighths full. */
#include "base/intmap.h"

enum { FIRST_SLOT_COUNT = 16 };

static IntMapEntry *probe(const IntMap *map, uint64_t key)
{
    size_t at = hash_u64(key) & map->mask;
    while (map->slots[at].key != key && map->slots[at].key != 0)
        at = (at + 1) & map->mask;
    return &map->slots[at];
}

static void grow(Arena *arena, IntMap *map)
{
    IntMapEntry *old = map->slots;
    size_t old_count = old ? map->mask + 1 : 0;
    size_t count = old ? old_count * 2 : FIRST_SLOT_COUNT;

    map->slots = arena_alloc_touched(arena, count, sizeof *old);
    map->mask = count - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].key)
            *probe(map, old[i].key) = old[i];
    arena_release(arena, old, old_count * sizeof *old);
}

uint64_t *intmap_slot(Arena *arena, IntMap *map, uint64_t key, bool *added)
{
    uint64_t *value = &map->zero_value;
    bool is_new = !map->has_zero;
    if (UNLIKELY(key == 0)) {
        map->has_zero = true;
    } else {
        if (UNLIKELY(map->len * 8 >= map->mask * 5))
            grow(arena, map);
        IntMapEntry *entry = probe(map, key);
        is_new = entry->key == 0;
        entry->key = key;
        value = &entry->value;
    }
    if (is_new) {
        *value = 0;
        map->len++;
    }
    if (added)
        *added = is_new;
    return value;
}

void intmap_put(Arena *arena, IntMap *map, uint64_t key, uint64_t value)
{
    *intmap_slot(arena, map, key, NULL) = value;
}

bool intmap_remove(IntMap *map, uint64_t key)
{
    if (!intmap_find(map, key))
        return false;
    map->len--;
    if (key == 0) {
        map->has_zero = false;
        return true;
    }

    /* Later entries of the run move back, so that no search stops early at the hole. */
    size_t hole = (size_t)(probe(map, key) - map->slots);
    for (size_t at = (hole + 1) & map->mask; map->slots[at].key; at = (at + 1) & map->mask) {
        size_t from_home = (at - hash_u64(map->slots[at].key)) & map->mask;
        if (from_home >= ((at - hole) & map->mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].key = 0;
    return true;
}

void intmap_release(Arena *arena, IntMap *map)
{
    arena_release(arena, map->slots, (map->mask + 1) * sizeof *map->slots);
    *map = (IntMap){0};
}

bool intmap_next(const IntMap *map, size_t *position, IntMapEntry *entry)
{
    size_t slot_count = map->slots ? map->mask + 1 : 0;
    while (*position < slot_count) {
        *entry = map->slots[(*position)++];
        if (entry->key)
            return true;
    }
    *entry = (IntMapEntry){0, map->zero_value};
    return (*position)++ == slot_count && map->has_zero;
}
