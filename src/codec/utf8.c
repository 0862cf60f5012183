#include "codec/utf8.h"

#include <utf8proc.h>

#include "base/os/utf16.h"

enum { BYTE_ORDER_MARK = 0xfeff, LONGEST_CHARACTER = 4 };

typedef struct {
    uint32_t first, last;
} Range;

static bool is_in(uint32_t code, const Range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return true;
    return false;
}

uint32_t utf8_next(Bytes *rest)
{
    utf8proc_int32_t code = rest->ptr[0];
    utf8proc_ssize_t length =
        code < 0x80 ? 1 : utf8proc_iterate(rest->ptr, (utf8proc_ssize_t)rest->len, &code);
    *rest = bytes_skip(*rest, length > 0 ? (size_t)length : 1);
    return length > 0 ? (uint32_t)code : UTF8_REPLACEMENT;
}

void utf8_write(Out *out, uint32_t code)
{
    bool is_valid = utf8proc_codepoint_valid((utf8proc_int32_t)code);
    uint8_t *end = out_reserve(out, LONGEST_CHARACTER);
    out->len +=
        (size_t)utf8proc_encode_char(is_valid ? (utf8proc_int32_t)code : UTF8_REPLACEMENT, end);
}

/* A control character counts as one column, as the tab in a line of SQL does. */
static size_t width_of(uint32_t code)
{
    return code < 0x80 ? 1 : (size_t)utf8proc_charwidth((utf8proc_int32_t)code);
}

size_t utf8_width(Bytes text)
{
    size_t width = 0;
    while (text.len)
        width += width_of(utf8_next(&text));
    return width;
}

Bytes utf8_take_width(Bytes text, size_t width)
{
    size_t used = 0;
    for (Bytes rest = text; rest.len;) {
        size_t len = text.len - rest.len;
        used += width_of(utf8_next(&rest));
        if (used > width)
            return bytes_take(text, len);
    }
    return text;
}

size_t utf8_space_length(Bytes text)
{
    static const Range spaces[] = {
        {'\t', '\r'},     {' ', ' '},       {0xa0, 0xa0},     {0x2000, 0x200b},
        {0x202f, 0x202f}, {0x2060, 0x2060}, {0x3000, 0x3000}, {BYTE_ORDER_MARK, BYTE_ORDER_MARK},
    };
    Bytes rest = text;
    return text.len && is_in(utf8_next(&rest), spaces, COUNT_OF(spaces)) ? text.len - rest.len : 0;
}

bool utf8_is_utf16(Bytes head)
{
    return bytes_starts_with(head, "\xff\xfe") || bytes_starts_with(head, "\xfe\xff");
}

void utf8_write_from_utf16(Out *out, Bytes text)
{
    os_write_from_utf16(out, text);
}

Bytes utf8_from_saved_text(Arena *arena, Bytes text)
{
    if (!utf8_is_utf16(text)) {
        bytes_eat(&text, UTF8_BYTE_ORDER_MARK);
        return text;
    }
    Out *out = out_to_memory(arena);
    utf8_write_from_utf16(out, text);
    return out_contents(out);
}
