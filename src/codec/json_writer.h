/* Streams compact JSON: exact integers, reals that round-trip, valid UTF-8. It places the commas.
 * Inside an object every call takes a key; elsewhere pass NULL. To read JSON, use jansson. */
#pragma once

#include "base/out.h"
#include "codec/value.h"

typedef struct {
    Out *out;
    bool needs_comma;
} JsonWriter;

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);

/* NaN is written as null, infinity as 1e999, and a blob as hex text. */
void json_put(JsonWriter *json, const char *key, Value value);
void json_put_int(JsonWriter *json, const char *key, int64_t value);
void json_put_real(JsonWriter *json, const char *key, double value);
void json_put_bool(JsonWriter *json, const char *key, bool value);
void json_put_text(JsonWriter *json, const char *key, Bytes text);
void json_put_string(JsonWriter *json, const char *key, const char *text);
