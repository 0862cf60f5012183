#include "store/strpool.h"

#include <assert.h>

#include "base/guard.h"
#include "base/hash.h"

enum { FIRST_SLOT_COUNT = 256 };

StrPool *strpool_new(Arena *arena)
{
    StrPool *pool = ARENA_NEW(arena, StrPool);
    *pool = (StrPool){.arena = arena,
                      .slots = ARENA_ARRAY(arena, uint64_t, FIRST_SLOT_COUNT),
                      .slot_count = FIRST_SLOT_COUNT};
    VEC_PUSH(arena, &pool->texts, NULL);
    return pool;
}

StrPool *strpool_fork(Arena *arena, const StrPool *base)
{
    StrPool *pool = ARENA_NEW(arena, StrPool);
    *pool = (StrPool){.arena = arena,
                      .slots = ARENA_ARRAY(arena, uint64_t, base->slot_count),
                      .slot_count = base->slot_count};
    memcpy(pool->slots, base->slots, base->slot_count * sizeof *base->slots);
    assert(base->texts.len > 0);
    VEC_EXTEND_TO(arena, &pool->texts, base->texts.len);
    memcpy(pool->texts.items, base->texts.items, base->texts.len * sizeof *base->texts.items);
    return pool;
}

/* The slot that holds `text`, or the free one where it belongs. */
static uint64_t *probe(const StrPool *pool, Bytes text, uint32_t hash)
{
    size_t mask = pool->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = pool->slots[at];
        if (slot == 0 ||
            (slot >> 32 == hash && bytes_equal(strpool_get(pool, (StrId){(uint32_t)slot}), text)))
            return &pool->slots[at];
    }
}

static void grow(StrPool *pool)
{
    if (pool->slot_count > UINT32_MAX)
        guard_escape("the recording has more than two billion distinct strings");
    size_t count = pool->slot_count * 2;
    uint64_t *slots = ARENA_ARRAY(pool->arena, uint64_t, count);
    /* A fresh page that is read before it is written faults twice. */
    memset(slots, 0, count * sizeof *slots);
    for (size_t i = 0; i < pool->slot_count; i++) {
        if (pool->slots[i] == 0)
            continue;
        size_t at = pool->slots[i] >> 32 & (count - 1);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = pool->slots[i];
    }
    arena_release(pool->arena, pool->slots, pool->slot_count * sizeof *slots);
    pool->slots = slots;
    pool->slot_count = count;
}

uint32_t strpool_hash(Bytes text)
{
    return (uint32_t)(hash_bytes(text) >> 32);
}

StrId strpool_intern(StrPool *pool, Bytes text)
{
    return strpool_intern_hashed(pool, text, strpool_hash(text));
}

StrId strpool_intern_hashed(StrPool *pool, Bytes text, uint32_t hash)
{
    uint64_t *slot = probe(pool, text, hash);
    if (*slot)
        return (StrId){(uint32_t)*slot};
    if (text.len > STRPOOL_MAX_LENGTH)
        guard_escape("the recording has a string longer than the limit of 1 GiB");

    uint32_t len = (uint32_t)text.len;
    uint8_t *copy = arena_alloc(pool->arena, 1, sizeof len + len + 1);
    memcpy(copy, &len, sizeof len);
    if (len)
        memcpy(copy + sizeof len, text.ptr, len);

    StrId id = {(uint32_t)pool->texts.len};
    VEC_PUSH(pool->arena, &pool->texts, copy + sizeof len);
    *slot = (uint64_t)hash << 32 | id.index;
    if (pool->texts.len * 8 > pool->slot_count * 5)
        grow(pool);
    return id;
}

/* The first id with this hash, which is nearly always its only one, or zero. */
static uint32_t likely_id(const StrPool *pool, uint32_t hash)
{
    size_t mask = pool->slot_count - 1, at = hash & mask;
    while (pool->slots[at] && pool->slots[at] >> 32 != hash)
        at = (at + 1) & mask;
    return (uint32_t)pool->slots[at];
}

void strpool_prefetch_all(const StrPool *pool, const uint32_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strpool_prefetch(pool, hashes[i]);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&pool->texts.items[likely_id(pool, hashes[i])]);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(pool->texts.items[likely_id(pool, hashes[i])]);
}

StrId strpool_find(const StrPool *pool, Bytes text)
{
    return (StrId){(uint32_t)*probe(pool, text, strpool_hash(text))};
}
