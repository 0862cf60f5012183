#include "codec/varints.h"

enum {
    LONGEST_VALUE = 5,
    LONGEST_LIST = 1 << 29,
    /* Of the bytes that one step of the sum takes. Its sums fit 16 bits. */
    STEP = 64,
};

/* A byte's place in its value is how many bytes before it, without a break, have their top bit
 * set. Adds to `sums[n]` the digits whose place is n or higher, and says whether a place was too
 * high. This reads LONGEST_VALUE bytes before `at`, and compilers turn it into vector code. */
static bool add_step(const uint8_t *at, uint64_t sums[LONGEST_VALUE])
{
    uint16_t from_0 = 0, from_1 = 0, from_2 = 0, from_3 = 0, from_4 = 0;
    uint8_t too_high = 0;
    for (int i = 0; i < STEP; i++) {
        uint8_t digit = at[i] & 0x7f;
        uint8_t past_1 = at[i - 1] & 0x80 ? 0xff : 0;
        uint8_t past_2 = at[i - 2] & 0x80 ? past_1 : 0;
        uint8_t past_3 = at[i - 3] & 0x80 ? past_2 : 0;
        uint8_t past_4 = at[i - 4] & 0x80 ? past_3 : 0;
        too_high |= past_4 & at[i - 5];
        from_0 += digit;
        from_1 += (uint8_t)(digit & past_1);
        from_2 += (uint8_t)(digit & past_2);
        from_3 += (uint8_t)(digit & past_3);
        from_4 += (uint8_t)(digit & past_4);
    }
    sums[0] += from_0;
    sums[1] += from_1;
    sums[2] += from_2;
    sums[3] += from_3;
    sums[4] += from_4;
    return too_high < 0x80;
}

bool varints_sum_short(Bytes list, uint64_t *sum)
{
    if (list.len > LONGEST_LIST || (list.len && list.ptr[list.len - 1] >= 0x80))
        return false;
    uint64_t sums[LONGEST_VALUE + 1] = {0};
    for (size_t at = 0; at < list.len; at += STEP) {
        const uint8_t *step = list.ptr + at;
        uint8_t padded[LONGEST_VALUE + STEP];
        if (at == 0 || list.len - at < STEP) {
            size_t lead = at ? LONGEST_VALUE : 0;
            memset(padded, 0, sizeof padded);
            memcpy(padded + LONGEST_VALUE - lead, step - lead, lead + MIN_OF(list.len - at, STEP));
            step = padded + LONGEST_VALUE;
        }
        if (!add_step(step, sums))
            return false;
    }
    *sum = 0;
    for (size_t place = 0; place < LONGEST_VALUE; place++)
        *sum += (sums[place] - sums[place + 1]) << 7 * place;
    return true;
}
