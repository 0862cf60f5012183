/* Walks JSON of any size in place, without allocating or recursing. It is lenient about commas,
 * as the writers of traces are. Bad or unfinished text sets `failed`, which stays set.
 *
 *     JsonScan scan = json_scan_inside(object);
 *     for (Bytes key; json_scan_member(&scan, &key);)
 *         JsonToken value = json_scan_value(&scan); */
#pragma once

#include "base/out.h"

typedef struct {
    Bytes rest;
    bool failed;
} JsonScan;

typedef enum { TOKEN_NONE, TOKEN_STRING, TOKEN_OBJECT, TOKEN_ARRAY, TOKEN_BARE } JsonTokenType;

typedef struct {
    JsonTokenType type;
    /* What is between the quotes, still escaped; a whole object or array; or a number, true,
     * false or null. */
    Bytes text;
} JsonToken;

/* Steps into the object or array that `bracket` opens, if that comes next. */
bool json_scan_enter(JsonScan *scan, uint8_t bracket);
JsonScan json_scan_inside(JsonToken container);

/* Whether another value follows in an array or object. If not, each steps out of it. */
bool json_scan_item(JsonScan *scan);
bool json_scan_member(JsonScan *scan, Bytes *key);
/* Steps over a value of any depth. */
JsonToken json_scan_value(JsonScan *scan);

/* The text of a string's token. It may point into `scratch`, which is emptied first. */
Bytes json_unescape(Out *scratch, Bytes escaped);
