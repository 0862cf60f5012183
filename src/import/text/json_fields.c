#include "import/text/json_fields.h"

#include "model/notes.h"

bool json_document(Import *import, JsonToken *document, Error *err)
{
    Bytes text;
    if (!input_map(import->scratch, &import->input, &text, err))
        return false;
    JsonScan scan = {.rest = text};
    *document = json_next_value(&scan);
    if (scan.failed) {
        notes_warn_cut_short(import->model,
                             "the JSON is truncated, so some of its data may be missing");
        /* The last number may have lost digits. */
        while (document->text.len > 1 &&
               bytes_find_byte(BYTES(",]}\""), document->text.ptr[document->text.len - 1]) ==
                   BYTES_NOT_FOUND)
            document->text.len--;
    } else {
        json_scan_enter(&scan, ' '); /* Only steps over white space. */
        notes_warn_unread(import->model, scan.rest.len);
    }
    return true;
}

bool json_head_has(Bytes head, const char *quoted_key)
{
    JsonScan scan = {.rest = head};
    return json_scan_enter(&scan, '{') && bytes_contains(head, quoted_key);
}

JsonToken json_next_value(JsonScan *scan)
{
    JsonScan start = *scan;
    JsonToken token = json_scan_value(scan);
    if (LIKELY(!scan->failed))
        return token;
    JsonTokenType type = json_scan_enter(&start, '{')   ? TOKEN_OBJECT
                         : json_scan_enter(&start, '[') ? TOKEN_ARRAY
                                                        : TOKEN_NONE;
    return type ? (JsonToken){type, {start.rest.ptr - 1, start.rest.len + 1}} : token;
}

bool json_next_item(JsonScan *scan, JsonToken *item)
{
    return json_scan_item(scan) && (*item = json_next_value(scan)).type != TOKEN_NONE;
}

JsonTokens json_items(Arena *arena, JsonToken array)
{
    JsonTokens items = {0};
    JsonScan scan = json_scan_inside(array);
    for (JsonToken item; array.type == TOKEN_ARRAY && json_next_item(&scan, &item);)
        VEC_PUSH(arena, &items, item);
    return items;
}

JsonToken json_member(JsonToken object, const char *key)
{
    JsonScan scan = json_scan_inside(object);
    for (Bytes name; json_scan_member(&scan, &name);) {
        JsonToken value = json_next_value(&scan);
        if (bytes_is(name, key))
            return value;
    }
    return (JsonToken){0};
}

int64_t json_scaled(JsonToken number, int64_t scale, int64_t fallback)
{
    int64_t whole;
    double real;
    if (bytes_to_int(number.text, &whole))
        return __builtin_mul_overflow(whole, scale, &whole) ? fallback : whole;
    if (!bytes_to_real(number.text, &real))
        return fallback;
    real *= (double)scale;
    return __builtin_fabs(real) < (double)(INT64_MAX / 2) ? (int64_t)__builtin_llround(real)
                                                          : fallback;
}

int64_t json_whole(JsonToken number, int64_t fallback)
{
    return json_scaled(number, 1, fallback);
}

StrId json_intern(Model *model, Out *scratch, JsonToken string)
{
    return string.type == TOKEN_STRING && string.text.len
               ? model_intern(model, json_unescape(scratch, string.text))
               : NO_STR;
}
