#include "base/os/utf16.h"

#include <errno.h>
#include <iconv.h>

#include "base/guard.h"

enum { UTF16_UNIT = 2, PIECE_SIZE = 16 * 1024 };

static void close_converter(void *converter)
{
    iconv_close(converter);
}

void os_write_from_utf16(Out *out, Bytes text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        guard_escape("cannot convert UTF-16: %s", strerror(errno));
    arena_on_free(out->arena, close_converter, converter);
    char *from = (char *)text.ptr;
    for (size_t left = text.len; left >= UTF16_UNIT;) {
        char *to = (char *)out_reserve(out, PIECE_SIZE);
        size_t room = PIECE_SIZE;
        bool is_stuck = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG;
        out->len += PIECE_SIZE - room;
        if (is_stuck && left >= UTF16_UNIT) { /* At half of a surrogate pair. */
            out_text(out, "\uFFFD");
            from += UTF16_UNIT;
            left -= UTF16_UNIT;
        }
    }
}
