/* Functions on text and bytes, and those that only a newer SQLite has built in. */
#include "codec/utf8.h"
#include "sql/functions/functions.h"

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum { BASE64_BITS = 6, BASE64_MASK = 63, BASE64_GROUP = 4 };

static sqlite3_str *new_text(sqlite3_context *context)
{
    return sqlite3_str_new(sqlite3_context_db_handle(context));
}

static void str_split(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes separator = functions_text(arguments[1]);
    int64_t number = sqlite3_value_int64(arguments[2]);
    if (separator.len == 0 || sqlite3_value_type(arguments[2]) != SQLITE_INTEGER || number < 0) {
        functions_fail(context, "str_split takes text, a separator, and a number from 0 up");
        return;
    }
    if (sqlite3_value_type(arguments[0]) != SQLITE_TEXT)
        return;
    Bytes rest = functions_text(arguments[0]);
    for (; number > 0; number--) {
        size_t at = bytes_find(rest, separator);
        if (at == BYTES_NOT_FOUND)
            return;
        rest = bytes_skip(rest, at + separator.len);
    }
    connection_result(context, value_text(bytes_take(rest, bytes_find(rest, separator))));
}

static void reverse(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes rest = functions_text(arguments[0]);
    size_t length = rest.len;
    char *reversed = rest.ptr ? sqlite3_malloc64(length + 1) : NULL;
    if (!reversed) {
        if (rest.ptr)
            sqlite3_result_error_nomem(context);
        return;
    }
    while (rest.len > 0) {
        Bytes before = rest;
        utf8_next(&rest);
        memcpy(reversed + rest.len, before.ptr, before.len - rest.len);
    }
    sqlite3_result_text64(context, reversed, length, sqlite3_free, SQLITE_UTF8);
}

/* 64-bit FNV-1a, which gives the numbers that Perfetto does. */
static void hash(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    uint64_t state = 0xcbf29ce484222325U;
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(arguments[i]);
        int64_t integer = sqlite3_value_int64(arguments[i]);
        if (type != SQLITE_INTEGER && type != SQLITE_TEXT) {
            functions_fail(context, "hash takes integers and text, which argument %d is not",
                           i + 1);
            return;
        }
        Bytes bytes = type == SQLITE_TEXT ? functions_text(arguments[i])
                                          : (Bytes){(const uint8_t *)&integer, sizeof integer};
        for (size_t at = 0; at < bytes.len; at++)
            state = (state ^ bytes.ptr[at]) * 0x100000001b3U;
    }
    sqlite3_result_int64(context, (int64_t)state);
}

static void unhex(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes text = functions_text(arguments[0]);
    uint64_t number;
    if (bytes_to_hex(bytes_trim(text), &number))
        sqlite3_result_int64(context, (int64_t)number);
    else if (text.ptr)
        functions_fail(context, "unhex: '%.*s' is no hexadecimal number of 64 bits",
                       BYTES_ARG(text));
}

static void base64_encode(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    const uint8_t *bytes = sqlite3_value_blob(arguments[0]);
    size_t bit_count = (size_t)sqlite3_value_bytes(arguments[0]) * 8;
    sqlite3_str *text = new_text(context);
    for (size_t bit = 0; bit < bit_count; bit += BASE64_BITS) {
        size_t at = bit / 8;
        unsigned pair = (unsigned)bytes[at] << 8 | (at + 1 < bit_count / 8 ? bytes[at + 1] : 0);
        sqlite3_str_appendchar(text, 1,
                               base64_digits[pair >> (16 - BASE64_BITS - bit % 8) & BASE64_MASK]);
    }
    sqlite3_str_appendchar(text, -sqlite3_str_length(text) & (BASE64_GROUP - 1), '=');
    functions_give_text(context, text);
}

static void base64_decode(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes text = functions_text(arguments[0]);
    if (!text.ptr)
        return;
    text = bytes_cut(&text, '=');
    if (strspn((const char *)text.ptr, base64_digits) < text.len) {
        functions_fail(context, "base64_decode: the text is not base64");
        return;
    }
    uint8_t *bytes = sqlite3_malloc64(text.len + 1);
    size_t length = 0;
    for (size_t at = 0, held = 0, bits = 0; bytes && at < text.len; at++) {
        held = held << BASE64_BITS | (size_t)(strchr(base64_digits, text.ptr[at]) - base64_digits);
        bits += BASE64_BITS;
        if (bits >= 8) {
            bits -= 8;
            bytes[length++] = (uint8_t)(held >> bits);
        }
    }
    if (bytes)
        sqlite3_result_blob64(context, bytes, length, sqlite3_free);
    else
        sqlite3_result_error_nomem(context);
}

static void join_texts(sqlite3_context *context, Bytes separator, int count, sqlite3_value **parts)
{
    sqlite3_str *text = new_text(context);
    bool is_first = true;
    for (int i = 0; i < count; i++) {
        Bytes part = functions_text(parts[i]);
        if (!part.ptr)
            continue;
        sqlite3_str_append(text, (const char *)separator.ptr, is_first ? 0 : (int)separator.len);
        sqlite3_str_append(text, (const char *)part.ptr, (int)part.len);
        is_first = false;
    }
    functions_give_text(context, text);
}

static void concat(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    join_texts(context, BYTES(""), count, arguments);
}

static void concat_with_separator(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    if (count > 0 && sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        join_texts(context, functions_text(arguments[0]), count - 1, arguments + 1);
}

static void octet_length(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        sqlite3_result_int(context, sqlite3_value_bytes(arguments[0]));
}

static void choose(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    int at = 0;
    while (at + 1 < count && sqlite3_value_double(arguments[at]) == 0)
        at += 2;
    if (at < count)
        sqlite3_result_value(context, arguments[MIN_OF(at + 1, count - 1)]);
}

const SqlFunction text_functions[] = {
    {"str_split", 3, 3, "text, separator, number", "One part of the text, counting from 0",
     str_split},
    {"reverse", 1, 1, "text", "The characters from last to first", reverse},
    {"hash", FUNCTION_ANY_COUNT, FUNCTION_ANY_COUNT, "value, ...",
     "A 64-bit hash of integers and text", hash},
    {"unhex", 1, 1, "text", "The integer that hexadecimal digits spell", unhex},
    {"base64_encode", 1, 1, "bytes", "Bytes as base64", base64_encode},
    {"base64_decode", 1, 1, "text", "Base64 as bytes", base64_decode},
    {"concat", FUNCTION_ANY_COUNT, FUNCTION_ANY_COUNT, "value, ...",
     "The values that are not null, joined", concat, .in_sqlite_since = 3044000},
    {"concat_ws", FUNCTION_ANY_COUNT, FUNCTION_ANY_COUNT, "separator, value, ...",
     "The same, with a separator", concat_with_separator, .in_sqlite_since = 3044000},
    {"octet_length", 1, 1, "text", "The length in bytes", octet_length, .in_sqlite_since = 3043000},
    {"if", FUNCTION_ANY_COUNT, FUNCTION_ANY_COUNT, "condition, value, ..., otherwise",
     "The value after the first condition that holds", choose, .in_sqlite_since = 3049000},
    {"iif", 2, 2, "condition, value", "The value if the condition holds, or else null", choose,
     .in_sqlite_since = 3048000},
    {0},
};
