/* Interns texts that mostly repeat, for a handler that runs now and then among other work. Each
 * time, the pool would miss the cache three times in a row. All zeros is an empty one. */
#pragma once

#include "model/model.h"

enum { RECENT_TEXT_COUNT = 256, RECENT_TEXT_MAX_LENGTH = 184 };

typedef struct {
    StrId id;
    uint32_t len;
    uint8_t text[RECENT_TEXT_MAX_LENGTH];
} RecentText;

typedef struct {
    RecentText texts[RECENT_TEXT_COUNT];
} RecentTexts;

static inline StrId recent_texts_intern(RecentTexts *recent, Model *model, Bytes text)
{
    uint32_t hash = strpool_hash(text);
    RecentText *known = &recent->texts[hash % RECENT_TEXT_COUNT];
    if (known->id.index && bytes_equal((Bytes){known->text, known->len}, text))
        return known->id;
    StrId id = strpool_intern_hashed(model->store.strings, text, hash);
    if (text.len > 0 && text.len <= RECENT_TEXT_MAX_LENGTH) {
        known->id = id;
        known->len = (uint32_t)text.len;
        memcpy(known->text, text.ptr, text.len);
    }
    return id;
}
