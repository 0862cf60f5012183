/* Linear probing, at most half full. */
#include "model/track_keys.h"

enum { FIRST_SLOT_COUNT = 64 };

static bool is_same_key(const TrackKey *a, const TrackKey *b)
{
    return a->kind == b->kind && a->owner == b->owner && str_same(a->label, b->label) &&
           a->number == b->number;
}

static inline uint32_t *probe(const TrackKeys *keys, const TrackKey *key)
{
    uint64_t hash = hash_combine((uintptr_t)key->kind + intmap_pair(key->owner, key->label.index),
                                 (uint64_t)key->number);
    size_t mask = keys->slot_count - 1, at = hash & mask;
    while (keys->slots[at] && !is_same_key(&keys->entries.items[keys->slots[at] - 1].key, key))
        at = (at + 1) & mask;
    return &keys->slots[at];
}

static void grow(Arena *arena, TrackKeys *keys)
{
    size_t count = MAX_OF(keys->slot_count * 2, (size_t)FIRST_SLOT_COUNT);
    uint32_t *slots = arena_alloc_touched(arena, count, sizeof *slots);
    arena_release(arena, keys->slots, keys->slot_count * sizeof *slots);
    keys->slots = slots;
    keys->slot_count = count;
    for (size_t i = 0; i < keys->entries.len; i++)
        *probe(keys, &keys->entries.items[i].key) = (uint32_t)i + 1;
}

TrackEntry *track_keys_entry(Arena *arena, TrackKeys *keys, const TrackKey *key)
{
    if (UNLIKELY(keys->entries.len * 2 >= keys->slot_count))
        grow(arena, keys);
    uint32_t *slot = probe(keys, key);
    if (UNLIKELY(*slot == 0)) {
        VEC_PUSH(arena, &keys->entries, (TrackEntry){.key = *key});
        *slot = (uint32_t)keys->entries.len;
    }
    return &keys->entries.items[*slot - 1];
}
