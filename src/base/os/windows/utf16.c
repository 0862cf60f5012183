#include "base/os/utf16.h"

#include "base/os/windows/win32.h"

enum { PIECE_UNITS = 4096, MOST_BYTES_A_UNIT = 3 };

void os_write_from_utf16(Out *out, Bytes text)
{
    bool is_big_endian = bytes_starts_with(text, "\xfe\xff");
    wchar_t piece[PIECE_UNITS];
    for (text = bytes_skip(text, sizeof *piece); text.len >= sizeof *piece;) {
        size_t count = MIN_OF(text.len / sizeof *piece, (size_t)PIECE_UNITS);
        memcpy(piece, text.ptr, count * sizeof *piece);
        for (size_t i = 0; is_big_endian && i < count; i++)
            piece[i] = __builtin_bswap16(piece[i]);
        if (count == PIECE_UNITS && IS_HIGH_SURROGATE(piece[count - 1]))
            count--; /* Its other half is in the next piece. */
        size_t room = count * MOST_BYTES_A_UNIT;
        char *to = (char *)out_reserve(out, room);
        out->len +=
            (size_t)WideCharToMultiByte(CP_UTF8, 0, piece, (int)count, to, (int)room, NULL, NULL);
        text = bytes_skip(text, count * sizeof *piece);
    }
}
