#include "codec/varints.h"
#include "support/test.h"

enum { MOST_VALUES = 300 };

/* In a block of its own size, so that a sanitizer sees a read past either end. */
static Bytes exactly(Arena *arena, const uint8_t *bytes, size_t len)
{
    return (Bytes){memcpy(arena_alloc(arena, 1, len), bytes, len), len};
}

static void lists_of_any_length_add_up(void **state)
{
    uint64_t seed = 1;
    uint8_t bytes[MOST_VALUES * PROTO_MAX_VARINT_SIZE];
    uint64_t expected = 0, sum;
    for (size_t count = 0, len = 0; count < MOST_VALUES; count++) {
        Bytes list = exactly(*state, bytes, len);
        assert_true(varints_sum_short(list, &sum));
        assert_int_equal(sum, expected);
        sum = 0;
        for (ProtoReader reader = proto_reader(list); reader.at != reader.end;)
            sum += varints_next(&reader, reader.end);
        assert_int_equal(sum, expected);

        unsigned bits = 1 + test_random(&seed) % 35;
        uint64_t value = test_random(&seed) >> (64 - bits);
        len += proto_encode_varint(bytes + len, value);
        expected += value;
    }
}

static void a_long_or_cut_value_is_refused_wherever_it_lies(void **state)
{
    uint8_t bytes[MOST_VALUES];
    uint64_t sum;
    for (size_t at = 0; at + PROTO_MAX_VARINT_SIZE < sizeof bytes; at++) {
        memset(bytes, 1, sizeof bytes);
        proto_encode_varint(bytes + at, UINT64_C(1) << 35);
        assert_false(varints_sum_short(exactly(*state, bytes, sizeof bytes), &sum));
        assert_false(varints_sum_short(exactly(*state, bytes, at + 1), &sum));
    }
}

TEST_MAIN(TEST(lists_of_any_length_add_up), TEST(a_long_or_cut_value_is_refused_wherever_it_lies))
