/* Stores each distinct string once, under ids that count up from 1 and stay valid in the cache.
 * Any bytes may be stored, so a pool also numbers composite keys.
 * One writer; any number of readers while nobody writes. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint32_t index; /* Zero is SQL NULL. */
} StrId;

#define NO_STR ((StrId){0})
#define STRPOOL_MAX_LENGTH ((size_t)1 << 30)

typedef struct {
    Arena *arena;
    VEC(const uint8_t *) texts; /* Each follows its 32-bit length and is followed by a NUL. */
    uint64_t *slots;            /* The upper half of the hash, then the id. */
    size_t slot_count;
    size_t appended_count; /* Of the texts that have no slot. */
} StrPool;

/* Lives as long as `arena`. */
StrPool *strpool_new(Arena *arena);

/* Starts with the strings of `base`, under the same ids. It borrows their text. */
StrPool *strpool_fork(Arena *arena, const StrPool *base);

/* Makes room for `extra` more texts at once, which costs less than growing step by step. */
void strpool_reserve(StrPool *pool, size_t extra);

/* Copies `text`. The empty string has an id like any other. */
StrId strpool_intern(StrPool *pool, Bytes text);

/* Any thread may call it. */
uint32_t strpool_hash(Bytes text);

typedef struct {
    Bytes text;
    uint32_t hash; /* Its strpool_hash. */
    StrId id;
} StrRequest;

/* Sets each `id`. The cache misses of the texts overlap. */
void strpool_intern_all(StrPool *pool, StrRequest *requests, size_t count);

/* Gives the texts of `other` the next ids, without looking at them. So they may repeat the pool's
 * own, and no search finds them. It borrows their bytes, and `other` is of no further use. */
void strpool_append(StrPool *pool, StrPool *other);

/* NULL gives NO_STR. */
static inline StrId strpool_intern_cstring(StrPool *pool, const char *text)
{
    return text ? strpool_intern(pool, bytes_of(text)) : NO_STR;
}

/* NO_STR if `text` was never interned. */
StrId strpool_find(const StrPool *pool, Bytes text);

/* One more than the highest id: the size of an array indexed by StrId. */
static inline size_t strpool_id_limit(const StrPool *pool)
{
    return pool->texts.len;
}

/* Borrowed from the pool; it never moves, and a NUL follows. NO_STR gives a NULL pointer. */
static inline Bytes strpool_get(const StrPool *pool, StrId id)
{
    const uint8_t *text = pool->texts.items[id.index];
    return (Bytes){text, text ? load_le32(text - sizeof(uint32_t)) : 0};
}

static inline bool str_same(StrId a, StrId b)
{
    return a.index == b.index;
}
