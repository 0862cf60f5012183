/* Reads the JSON of the trend API. A field that is absent, or of another type, reads as empty. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"

/* An object that lives as long as `arena`. NULL, with ERROR_USAGE, on failure. */
json_t *message_parse(Arena *arena, Bytes text, Error *err);
/* An empty object that lives as long as `arena`. */
json_t *message_new(Arena *arena);
/* Does nothing if `text` is NULL or empty. Invalid UTF-8 is replaced. */
void message_set(Arena *arena, json_t *object, const char *key, const char *text);

static inline const char *message_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double message_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool message_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

static inline bool message_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(message_text(object, key), text) == 0;
}

static inline size_t message_count(const json_t *object, const char *key)
{
    return json_array_size(json_object_get(object, key));
}

static inline const json_t *message_item(const json_t *object, const char *key, size_t position)
{
    return json_array_get(json_object_get(object, key), position);
}
