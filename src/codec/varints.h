/* Faster ways through protobuf's varints, for lists that hold millions. */
#pragma once

#include "codec/proto.h"

/* Joins the low seven bits of each byte. */
static inline uint64_t varints_squeeze(uint64_t word)
{
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
    return (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4;
}

/* For varints of unpredictable length, where proto_varint's loop mispredicts. `limit` is the end
 * of the readable memory that holds the reader's bytes. */
static inline uint64_t varints_next(ProtoReader *reader, const uint8_t *limit)
{
    if (LIKELY(limit - reader->at >= (ptrdiff_t)sizeof(uint64_t))) {
        uint64_t word = load_le64(reader->at), stops = ~word & 0x8080808080808080U;
        if (LIKELY(stops)) {
            ptrdiff_t size = __builtin_ctzll(stops) / 8 + 1;
            if (LIKELY(size <= reader->end - reader->at)) {
                reader->at += size;
                return varints_squeeze(word & (stops ^ (stops - 1)));
            }
        }
    }
    return proto_varint(reader);
}

/* These check no bounds, and do not branch on a varint's length. They read as many bytes as their
 * name says, and give false if it does not end within them. */
static inline bool varints_take_8(const uint8_t **at, uint64_t *value)
{
    uint64_t word = load_le64(*at), stops = ~word & 0x8080808080808080U;
    if (UNLIKELY(!stops))
        return false;
    *at += (size_t)__builtin_ctzll(stops) / 8 + 1;
    *value = varints_squeeze(word & (stops ^ (stops - 1)));
    return true;
}

static inline bool varints_take_4(const uint8_t **at, uint32_t *value)
{
    uint32_t word = load_le32(*at), stops = ~word & 0x80808080U;
    if (UNLIKELY(!stops))
        return false;
    *at += (size_t)(unsigned)__builtin_ctz(stops) / 8 + 1;
    word &= stops ^ (stops - 1);
    word = (word & 0x007f007fU) | (word & 0x7f007f00U) >> 1;
    *value = (word & 0x3fffU) | (word & 0x3fff0000U) >> 2;
    return true;
}

static inline bool varints_take_2(const uint8_t **at, uint32_t *value)
{
    uint32_t first = (*at)[0], goes_on = first >> 7, second = (*at)[1] & -goes_on;
    *at += (size_t)goes_on + 1;
    *value = (first & 0x7f) | second << 7;
    return LIKELY(second < 0x80);
}

/* Adds up a packed list without taking it apart; the sum is below 2^63. False if the list is cut
 * short or longer than 512 MiB, or a value takes more than five bytes. */
bool varints_sum_short(Bytes list, uint64_t *sum);
