/* The names that a decoder has met. Looking up takes three steps, so that a caller with many names
 * can have all their entries on the way from memory at once. */
#pragma once

#include "base/hash.h"
#include "import/perfetto/timeline.h"

/* A text of up to two words is told by its first and its last. */
enum { KNOWN_TEXT_WORD = sizeof(uint64_t), KNOWN_TEXT_SHORT = 2 * KNOWN_TEXT_WORD };

typedef struct {
    Arena *arena;
    ItemText **slots; /* Each text is followed by zeros, up to a word from its start. */
    size_t mask, count;
} KnownTexts;

typedef struct {
    Bytes text;
    uint64_t head, tail, hash;
} TextSearch;

KnownTexts known_texts_new(Arena *arena);

/* A word from the text's start must be readable. */
static inline void known_texts_begin(const KnownTexts *texts, Bytes text, TextSearch *search)
{
    size_t in_word = MIN_OF(text.len, (size_t)KNOWN_TEXT_WORD);
    uint64_t mask = ~(UINT64_MAX << 4 * in_word << 4 * in_word);
    search->text = text;
    search->head = load_le64(text.ptr) & mask;
    search->tail = load_le64(text.ptr + text.len - in_word) & mask;
    search->hash = text.len <= KNOWN_TEXT_SHORT
                       ? hash_combine(search->head, search->tail + text.len)
                       : hash_bytes(text);
    __builtin_prefetch(&texts->slots[search->hash & texts->mask]);
}

static inline void known_texts_prefetch(const KnownTexts *texts, const TextSearch *search)
{
    __builtin_prefetch(texts->slots[search->hash & texts->mask]);
}

static inline bool known_texts_match(const ItemText *known, const TextSearch *search)
{
    size_t len = search->text.len;
    if (known->len != len)
        return false;
    if (len > KNOWN_TEXT_SHORT)
        return memcmp(known->text, search->text.ptr, len) == 0;
    size_t tail_at = len - MIN_OF(len, (size_t)KNOWN_TEXT_WORD);
    return load_le64(known->text) == search->head &&
           load_le64(known->text + tail_at) == search->tail;
}

/* NULL if the text was never added. */
static inline ItemText *known_texts_end(const KnownTexts *texts, const TextSearch *search)
{
    for (size_t at = search->hash;; at++) {
        ItemText *known = texts->slots[at & texts->mask];
        if (!known || LIKELY(known_texts_match(known, search)))
            return known;
    }
}

/* For a text that known_texts_end has just not found. Other searches may be under way. */
ItemText *known_texts_add(KnownTexts *texts, Bytes text);
