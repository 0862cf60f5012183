/* Reads fixed-width fields from untrusted bytes. Running off the end yields zeros and sets
 * `failed`, which stays set, so a decoder checks once per record. */
#pragma once

#include "base/bytes.h"

typedef struct {
    Bytes rest;
    bool failed;
} Cursor;

static inline Cursor cursor_of(Bytes bytes)
{
    return (Cursor){.rest = bytes};
}

static inline Bytes cursor_bytes(Cursor *cursor, uint64_t count)
{
    if (UNLIKELY(count > cursor->rest.len)) {
        *cursor = (Cursor){.failed = true};
        return (Bytes){0};
    }
    Bytes taken = {cursor->rest.ptr, count};
    cursor->rest = bytes_skip(cursor->rest, count);
    return taken;
}

/* A little-endian unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_le(Cursor *cursor, size_t width)
{
    uint64_t value = 0;
    Bytes field = cursor_bytes(cursor, width);
    if (field.len)
        memcpy(&value, field.ptr, width);
    return value;
}

/* A big-endian unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_be(Cursor *cursor, size_t width)
{
    return __builtin_bswap64(cursor_le(cursor, width)) >> (64 - 8 * width);
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    return (uint8_t)cursor_le(cursor, 1);
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    return (uint16_t)cursor_le(cursor, 2);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    return (uint32_t)cursor_le(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    return cursor_le(cursor, 8);
}

/* Text up to a NUL, which is consumed too. */
static inline Bytes cursor_cstring(Cursor *cursor)
{
    Bytes text = cursor_bytes(cursor, bytes_find_byte(cursor->rest, 0));
    cursor_bytes(cursor, 1);
    return text;
}
