#include "import/text/json_scan.h"

#include "codec/utf8.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_END = 0xe000, CODE_DIGITS = 4 };

static bool fail(JsonScan *scan)
{
    scan->failed = true;
    return false;
}

/* The next byte that matters; zero at the end. */
static uint8_t peek(JsonScan *scan)
{
    while (!scan->failed && scan->rest.len) {
        uint8_t byte = scan->rest.ptr[0];
        size_t skip = byte <= ' ' || byte == ',' ? 1
                      : byte < 0x80              ? 0
                                                 : utf8_space_length(scan->rest);
        if (skip == 0)
            return byte;
        scan->rest = bytes_skip(scan->rest, skip);
    }
    return 0;
}

bool json_scan_enter(JsonScan *scan, uint8_t bracket)
{
    if (peek(scan) != bracket)
        return false;
    scan->rest = bytes_skip(scan->rest, 1);
    return true;
}

JsonScan json_scan_inside(JsonToken container)
{
    bool is_container = container.type == TOKEN_OBJECT || container.type == TOKEN_ARRAY;
    return (JsonScan){bytes_skip(container.text, 1), !is_container};
}

/* The position of the quote that ends the string opened at `at`; past the end if none does. */
static size_t end_of_string(Bytes text, size_t at)
{
    for (at++; at < text.len && text.ptr[at] != '"'; at++)
        at += text.ptr[at] == '\\';
    return at;
}

static size_t end_of_container(Bytes text)
{
    size_t depth = 0;
    size_t at = 0;
    for (; at < text.len; at++) {
        uint8_t byte = text.ptr[at];
        if (byte == '"')
            at = end_of_string(text, at);
        else if (byte == '{' || byte == '[')
            depth++;
        else if ((byte == '}' || byte == ']') && --depth == 0)
            break;
    }
    return at;
}

static bool is_bare(uint8_t byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') ||
           byte == '.' || byte == '-' || byte == '+';
}

JsonToken json_scan_value(JsonScan *scan)
{
    uint8_t first = peek(scan);
    Bytes text = scan->rest;
    JsonToken token;
    size_t end = 0;
    if (first == '"') {
        end = end_of_string(text, 0) + 1;
        token = (JsonToken){TOKEN_STRING, bytes_slice(text, 1, end - 2)};
    } else if (first == '{' || first == '[') {
        end = end_of_container(text) + 1;
        token = (JsonToken){first == '{' ? TOKEN_OBJECT : TOKEN_ARRAY, bytes_take(text, end)};
    } else {
        while (first && end < text.len && is_bare(text.ptr[end]))
            end++;
        token = (JsonToken){TOKEN_BARE, bytes_take(text, end)};
    }
    scan->rest = bytes_skip(text, end);
    if (end == 0 || end > text.len) {
        fail(scan);
        return (JsonToken){0};
    }
    return token;
}

bool json_scan_item(JsonScan *scan)
{
    return !json_scan_enter(scan, ']') && (peek(scan) != 0 || fail(scan));
}

bool json_scan_member(JsonScan *scan, Bytes *key)
{
    if (json_scan_enter(scan, '}'))
        return false;
    JsonToken token = json_scan_value(scan);
    *key = token.text;
    return (token.type == TOKEN_STRING && json_scan_enter(scan, ':')) || fail(scan);
}

static uint32_t take_code_unit(Bytes *rest)
{
    uint64_t code;
    if (rest->len < CODE_DIGITS || !bytes_to_hex(bytes_take(*rest, CODE_DIGITS), &code))
        return UTF8_REPLACEMENT;
    *rest = bytes_skip(*rest, CODE_DIGITS);
    return (uint32_t)code;
}

static uint32_t take_code_point(Bytes *rest)
{
    uint32_t code = take_code_unit(rest);
    if (code < HIGH_SURROGATE || code >= SURROGATE_END)
        return code;
    Bytes after = *rest;
    uint32_t low = bytes_eat(&after, "\\u") ? take_code_unit(&after) : 0;
    if (code >= LOW_SURROGATE || low < LOW_SURROGATE || low >= SURROGATE_END)
        return UTF8_REPLACEMENT;
    *rest = after;
    return 0x10000 + ((code - HIGH_SURROGATE) << 10 | (low - LOW_SURROGATE));
}

Bytes json_unescape(Out *scratch, Bytes escaped)
{
    if (bytes_find_byte(escaped, '\\') == BYTES_NOT_FOUND)
        return escaped;
    scratch->len = 0;
    while (out_bytes(scratch, bytes_cut(&escaped, '\\')), escaped.len) {
        uint8_t letter = escaped.ptr[0];
        size_t control = bytes_find_byte(BYTES("bfnrt"), letter);
        escaped = bytes_skip(escaped, 1);
        if (letter == 'u')
            utf8_write(scratch, take_code_point(&escaped));
        else
            out_byte(scratch,
                     control == BYTES_NOT_FOUND ? letter : (uint8_t) "\b\f\n\r\t"[control]);
    }
    return out_contents(scratch);
}
