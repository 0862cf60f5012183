#include "codec/json_writer.h"

#include <math.h>

#include "codec/escape.h"

static void begin_value(JsonWriter *json, const char *key)
{
    if (json->needs_comma)
        out_byte(json->out, ',');
    json->needs_comma = true;
    if (key) {
        escape_json(json->out, bytes_of(key));
        out_byte(json->out, ':');
    }
}

static void open_container(JsonWriter *json, const char *key, uint8_t bracket)
{
    begin_value(json, key);
    out_byte(json->out, bracket);
    json->needs_comma = false;
}

static void close_container(JsonWriter *json, uint8_t bracket)
{
    out_byte(json->out, bracket);
    json->needs_comma = true;
}

void json_begin_object(JsonWriter *json, const char *key)
{
    open_container(json, key, '{');
}

void json_end_object(JsonWriter *json)
{
    close_container(json, '}');
}

void json_begin_array(JsonWriter *json, const char *key)
{
    open_container(json, key, '[');
}

void json_end_array(JsonWriter *json)
{
    close_container(json, ']');
}

void json_put(JsonWriter *json, const char *key, Value value)
{
    Out *out = json->out;
    begin_value(json, key);
    switch (value.type) {
    case VALUE_NULL:
        out_text(out, "null");
        break;
    case VALUE_INT:
        out_int(out, value.integer);
        break;
    case VALUE_REAL:
        if (isfinite(value.real))
            out_real(out, value.real);
        else
            out_text(out, isnan(value.real) ? "null" : value.real > 0 ? "1e999" : "-1e999");
        break;
    case VALUE_BOOL:
        out_text(out, value.integer ? "true" : "false");
        break;
    case VALUE_TEXT:
        escape_json(out, value.bytes);
        break;
    case VALUE_BLOB:
        out_byte(out, '"');
        out_hex(out, value.bytes);
        out_byte(out, '"');
        break;
    }
}

void json_put_int(JsonWriter *json, const char *key, int64_t value)
{
    json_put(json, key, value_int(value));
}

void json_put_real(JsonWriter *json, const char *key, double value)
{
    json_put(json, key, value_real(value));
}

void json_put_bool(JsonWriter *json, const char *key, bool value)
{
    json_put(json, key, value_bool(value));
}

void json_put_text(JsonWriter *json, const char *key, Bytes text)
{
    json_put(json, key, value_text(text));
}

void json_put_string(JsonWriter *json, const char *key, const char *text)
{
    json_put(json, key, value_string(text));
}
