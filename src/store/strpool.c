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
                      .slot_count = base->slot_count,
                      .appended_count = base->appended_count};
    memcpy(pool->slots, base->slots, base->slot_count * sizeof *base->slots);
    assert(base->texts.len > 0);
    VEC_EXTEND_TO(arena, &pool->texts, base->texts.len);
    memcpy(pool->texts.items, base->texts.items, base->texts.len * sizeof *base->texts.items);
    return pool;
}

/* The slot that holds `text`, or the free one where it belongs. */
static inline uint64_t *probe(const StrPool *pool, Bytes text, uint32_t hash)
{
    size_t mask = pool->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = pool->slots[at];
        if (slot == 0 ||
            (slot >> 32 == hash && bytes_equal(strpool_get(pool, (StrId){(uint32_t)slot}), text)))
            return &pool->slots[at];
    }
}

static bool is_crowded(size_t text_count, size_t slot_count)
{
    return text_count * 8 > slot_count * 5;
}

static void grow(StrPool *pool, size_t count)
{
    if (count / 2 > UINT32_MAX)
        guard_escape("the recording has more than two billion distinct strings");
    uint64_t *slots = arena_alloc_touched(pool->arena, count, sizeof *slots);
    /* Which slots are in use cannot be predicted, so they are first gathered without a branch. */
    for (size_t first = 0; first < pool->slot_count; first += FIRST_SLOT_COUNT) {
        uint64_t used[FIRST_SLOT_COUNT];
        size_t used_count = 0;
        for (size_t i = first; i < MIN_OF(first + FIRST_SLOT_COUNT, pool->slot_count); i++) {
            used[used_count] = pool->slots[i];
            used_count += pool->slots[i] != 0;
        }
        for (size_t i = 0; i < used_count; i++) {
            size_t at = used[i] >> 32 & (count - 1);
            while (slots[at])
                at = (at + 1) & (count - 1);
            slots[at] = used[i];
        }
    }
    arena_release(pool->arena, pool->slots, pool->slot_count * sizeof *slots);
    pool->slots = slots;
    pool->slot_count = count;
}

void strpool_reserve(StrPool *pool, size_t extra)
{
    size_t count = pool->slot_count;
    while (count <= UINT32_MAX && is_crowded(pool->texts.len - pool->appended_count + extra, count))
        count *= 2;
    if (count > pool->slot_count)
        grow(pool, count);
    VEC_RESERVE(pool->arena, &pool->texts, extra);
}

uint32_t strpool_hash(Bytes text)
{
    return (uint32_t)(hash_bytes(text) >> 32);
}

static inline StrId add(StrPool *pool, Bytes text, uint32_t hash, uint64_t *slot)
{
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
    if (is_crowded(pool->texts.len - pool->appended_count, pool->slot_count))
        grow(pool, 2 * pool->slot_count);
    return id;
}

static inline StrId intern_hashed(StrPool *pool, Bytes text, uint32_t hash)
{
    uint64_t *slot = probe(pool, text, hash);
    return *slot ? (StrId){(uint32_t)*slot} : add(pool, text, hash, slot);
}

StrId strpool_intern(StrPool *pool, Bytes text)
{
    return intern_hashed(pool, text, strpool_hash(text));
}

/* The id in one of the first two slots for this hash, or zero. It takes no branch. */
static inline uint32_t likely_id(const StrPool *pool, uint32_t hash)
{
    size_t mask = pool->slot_count - 1;
    uint64_t first = pool->slots[hash & mask], second = pool->slots[(hash + 1) & mask];
    uint64_t slot = first >> 32 == hash ? first : second;
    return (uint32_t)slot & -(uint32_t)(slot >> 32 == hash);
}

/* A slot leads to an id and that to a text. Each is asked for some requests ahead of the next. */
void strpool_intern_all(StrPool *pool, StrRequest *requests, size_t count)
{
    enum { LONGEST_STEP = 16, USUAL_PROBES = 2 };
    size_t step = MIN_OF(count / 4, (size_t)LONGEST_STEP);
    for (size_t slot = 0; slot < count + 4 * step; slot++) {
        size_t id = slot - 2 * step, text = id - step, last = text - step;
        if (slot < count) {
            size_t mask = pool->slot_count - 1;
            __builtin_prefetch(&pool->slots[requests[slot].hash & mask]);
            __builtin_prefetch(&pool->slots[(requests[slot].hash + USUAL_PROBES) & mask]);
            __builtin_prefetch(requests[slot].text.ptr);
        }
        if (id < count) {
            requests[id].id.index = likely_id(pool, requests[id].hash);
            __builtin_prefetch(&pool->texts.items[requests[id].id.index]);
        }
        if (text < count && requests[text].id.index) {
            uintptr_t start = (uintptr_t)pool->texts.items[requests[text].id.index];
            __builtin_prefetch((const void *)(start - sizeof(uint32_t)));
            __builtin_prefetch((const void *)(start + requests[text].text.len));
        }
        if (last < count)
            requests[last].id = intern_hashed(pool, requests[last].text, requests[last].hash);
    }
}

void strpool_append(StrPool *pool, StrPool *other)
{
    size_t count = other->texts.len - 1;
    if (count > UINT32_MAX - pool->texts.len)
        guard_escape("the recording has more than four billion distinct strings");
    arena_release(other->arena, other->slots, other->slot_count * sizeof *other->slots);
    VEC_RESERVE(pool->arena, &pool->texts, count);
    memcpy(pool->texts.items + pool->texts.len, other->texts.items + 1,
           count * sizeof *other->texts.items);
    pool->texts.len += count;
    pool->appended_count += count;
    VEC_RELEASE(other->arena, &other->texts);
}

StrId strpool_find(const StrPool *pool, Bytes text)
{
    return (StrId){(uint32_t)*probe(pool, text, strpool_hash(text))};
}
