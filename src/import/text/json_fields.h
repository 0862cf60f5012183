/* Looks things up in JSON that json_scan.h walks. Text that is cut short gives its whole values,
 * and anything missing or of another type reads as empty. A lookup walks its object, so keep it out
 * of loops over large ones. */
#pragma once

#include "base/vec.h"
#include "import/format.h"
#include "import/text/json_scan.h"

typedef VEC(JsonToken) JsonTokens;

/* The input's first value, with a warning if it is cut short or if more follows. */
bool json_document(Import *import, JsonToken *document, Error *err);
/* Whether `head` starts an object, and has the key at any depth. */
bool json_head_has(Bytes head, const char *quoted_key);

/* As json_scan_value, but an unfinished object or array is a value too. */
JsonToken json_next_value(JsonScan *scan);
/* Takes an array's next item. */
bool json_next_item(JsonScan *scan, JsonToken *item);
JsonTokens json_items(Arena *arena, JsonToken array);
JsonToken json_member(JsonToken object, const char *key);

static inline JsonToken json_item_at(const JsonTokens *items, int64_t index)
{
    return index >= 0 && (uint64_t)index < items->len ? items->items[index] : (JsonToken){0};
}

/* A number may be in quotes. This one is multiplied by `scale`, then rounded. */
int64_t json_scaled(JsonToken number, int64_t scale, int64_t fallback);
int64_t json_whole(JsonToken number, int64_t fallback);
/* NO_STR unless it is a string that is not empty. */
StrId json_intern(Model *model, Out *scratch, JsonToken string);
