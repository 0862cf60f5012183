/* Most markers begin, end or mark a thread's slice or set a process's counter, under a name that
 * was used before. A reader can parse those on any thread, intern each name once, and give them to
 * atrace_apply_plain. Every other marker is for atrace_write. */
#pragma once

#include "model/atrace.h"

/* Whether the name is one field, is stored as it is, and has no special meaning. */
bool atrace_is_plain_name(Bytes name);
/* Moves what follows the name's last bar to the value. False unless that is a number. */
bool atrace_cut_value(AtraceMarker *marker);

/* The number in the lowest `count` bytes, each of which is a digit's value. `count` is 1 to 8. */
static inline uint32_t atrace_join_digits(uint64_t digits, size_t count)
{
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
    return (uint32_t)(digits * 10000 + (digits >> 32));
}

/* Reads "B|pid|name", "I|pid|name", "C|pid|name|value", and "E" with or without more. But for an
 * end, the result is right only if the name is plain. It may read a word past the text. */
static inline bool atrace_parse_plain(Bytes text, AtraceMarker *marker)
{
    enum { PID_AT = 2 };
    size_t len = text.len - (text.len && text.ptr[text.len - 1] == '\n');
    marker->pid = 0;
    marker->value = 0;
    if (UNLIKELY(len <= PID_AT)) {
        marker->phase = 'E';
        return len == 1 && text.ptr[0] == 'E';
    }
    uint64_t digits = load_le64(text.ptr + PID_AT) ^ 0x3030303030303030U;
    uint64_t others = ((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U;
    size_t end = MIN_OF(PID_AT + (size_t)__builtin_ctzll(others | UINT64_C(1) << 63) / 8, len);
    if (UNLIKELY(text.ptr[1] != '|' || end == PID_AT || (end < len) & (text.ptr[end] != '|')))
        return false;
    char phase = marker->phase = (char)text.ptr[0];
    marker->pid = atrace_join_digits(digits, end - PID_AT);
    if (phase == 'E')
        return true;
    if (UNLIKELY(end + 1 >= len || text.ptr[len - 1] == '\n'))
        return false;
    marker->name = (Bytes){text.ptr + end + 1, len - end - 1};
    return phase == 'B' || phase == 'I' || (phase == 'C' && atrace_cut_value(marker));
}
