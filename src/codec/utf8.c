#include "codec/utf8.h"

#include "base/cursor.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATES_END = 0xe000,
    LAST_CODE = 0x10ffff,
    BYTE_ORDER_MARK = 0xfeff,
};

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

static bool is_character(uint32_t code)
{
    return code <= LAST_CODE && (code < HIGH_SURROGATE || code >= SURROGATES_END);
}

uint32_t utf8_next(Bytes *rest)
{
    static const uint32_t least_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
    Bytes text = *rest;
    uint8_t lead = text.ptr[0];
    *rest = bytes_skip(text, 1);
    if (lead < 0x80)
        return lead;

    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > text.len)
        return UTF8_REPLACEMENT;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.ptr[i] & 0xc0) != 0x80)
            return UTF8_REPLACEMENT;
        code = code << 6 | (text.ptr[i] & 0x3fU);
    }
    if (code < least_by_length[length] || !is_character(code))
        return UTF8_REPLACEMENT;
    *rest = bytes_skip(text, length);
    return code;
}

void utf8_write(Out *out, uint32_t code)
{
    static const uint8_t lead_by_followers[] = {0, 0xc0, 0xe0, 0xf0};
    if (!is_character(code))
        code = UTF8_REPLACEMENT;
    int followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    out_byte(out, (uint8_t)(lead_by_followers[followers] | code >> 6 * followers));
    while (followers-- > 0)
        out_byte(out, (uint8_t)(0x80 | (code >> 6 * followers & 0x3f)));
}

/* wcwidth would make the layout depend on the locale. */
static size_t width_of(uint32_t code)
{
    static const Range unseen[] = {{0x300, 0x36f}, {0x200b, 0x200f}, {0xfe00, 0xfe0f}};
    static const Range wide[] = {{0x1100, 0x115f},   {0x2e80, 0xa4cf},  {0xac00, 0xd7a3},
                                 {0xf900, 0xfaff},   {0xfe30, 0xfe6f},  {0xff00, 0xff60},
                                 {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};
    if (code < unseen[0].first)
        return 1;
    return is_in(code, unseen, COUNT_OF(unseen)) ? 0 : is_in(code, wide, COUNT_OF(wide)) ? 2 : 1;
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
    uint64_t (*read)(Cursor *, size_t) = text.ptr[0] == 0xff ? cursor_le : cursor_be;
    for (Cursor cursor = cursor_of(bytes_skip(text, 2)); cursor.rest.len >= 2;) {
        uint32_t code = (uint32_t)read(&cursor, 2);
        Cursor ahead = cursor;
        uint32_t low = (uint32_t)read(&ahead, 2);
        if (code >= HIGH_SURROGATE && code < LOW_SURROGATE && low >= LOW_SURROGATE &&
            low < SURROGATES_END) {
            code = 0x10000 + ((code - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
            cursor = ahead;
        }
        utf8_write(out, code);
    }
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
