/* The texts that a decoder has met, behind a cache that knows a short one by two words, without
 * hashing all of it. Texts that share an entry only cost a search of the pool. Looking up takes two
 * steps, so that many entries can be on their way from memory at once. */
#pragma once

#include "base/hash.h"
#include "import/perfetto/timeline.h"

enum { RECENT_TEXT_BITS = 13, RECENT_TEXT_WORD = sizeof(uint64_t) };

typedef struct {
    uint64_t head, tail; /* Its first and last word. */
    ItemText *known;     /* NULL if it is free. */
    size_t len;
} RecentText;

typedef struct {
    Arena *arena;
    StrPool *pool;
    VEC(ItemText *) by_id;
    RecentText *entries;
} RecentTexts;

typedef struct {
    Bytes text;
    uint64_t head, tail;
    RecentText *entry;
} TextSearch;

RecentTexts recent_texts_new(Arena *arena);

/* A word from the text's start must be readable. */
static inline void recent_texts_begin(const RecentTexts *texts, Bytes text, TextSearch *search)
{
    size_t in_word = MIN_OF(text.len, (size_t)RECENT_TEXT_WORD), last = text.len - in_word;
    uint64_t mask = ~(UINT64_MAX << 4 * in_word << 4 * in_word);
    uint64_t head = load_le64(text.ptr) & mask, tail = load_le64(text.ptr + last) & mask;
    uint64_t middle = load_le64(text.ptr + last / 2) & mask;
    uint64_t hash = hash_u64(head + 3 * tail + 7 * middle + text.len);
    search->text = text;
    search->head = head;
    search->tail = tail;
    search->entry = &texts->entries[hash >> (64 - RECENT_TEXT_BITS)];
    __builtin_prefetch(search->entry);
}

/* NULL unless the cache has it. */
static inline ItemText *recent_texts_end(const TextSearch *search)
{
    const size_t ends = 2 * (size_t)RECENT_TEXT_WORD;
    const RecentText *entry = search->entry;
    size_t len = search->text.len;
    if (UNLIKELY((entry->head ^ search->head) | (entry->tail ^ search->tail) | (entry->len ^ len)))
        return NULL;
    return len <= ends || memcmp(entry->known->text + RECENT_TEXT_WORD,
                                 search->text.ptr + RECENT_TEXT_WORD, len - ends) == 0
               ? entry->known
               : NULL;
}

/* Both put the text in the cache. The first gives NULL if it was never added. */
ItemText *recent_texts_recall(RecentTexts *texts, const TextSearch *search);
ItemText *recent_texts_add(RecentTexts *texts, const TextSearch *search);
