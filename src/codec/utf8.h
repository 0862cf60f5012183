/* UTF-8, as far as output and typed input need it. utf8proc and iconv do the work, and neither
 * depends on the locale. */
#pragma once

#include "base/out.h"

enum { UTF8_REPLACEMENT = 0xfffd };

/* Takes one character from a non-empty `rest`. An invalid byte gives UTF8_REPLACEMENT. */
uint32_t utf8_next(Bytes *rest);
void utf8_write(Out *out, uint32_t code);
/* Terminal columns: two for East Asian characters and emoji, none for combining marks. */
size_t utf8_width(Bytes text);
/* The longest prefix that is at most `width` columns wide. */
Bytes utf8_take_width(Bytes text, size_t width);
/* The length of the space that starts `text`, or zero. It may be ASCII or one that comes from
 * pasting: non-breaking, typographic or zero-width, or a byte-order mark. */
size_t utf8_space_length(Bytes text);
/* Converts UTF-16 that starts with a byte-order mark and drops a UTF-8 one. Otherwise, `text`. */
Bytes utf8_from_saved_text(Arena *arena, Bytes text);

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Whether a UTF-16 byte-order mark starts `head`. Only such text may be converted. */
bool utf8_is_utf16(Bytes head);
void utf8_write_from_utf16(Out *out, Bytes text);
