#include "codec/proto_writer.h"
#include "support/test.h"

static void what_is_written_reads_back(void **state)
{
    Out *out = out_to_memory(*state);
    proto_put_int(out, 1, -2);
    size_t outer = proto_begin(out, 500);
    size_t inner = proto_begin(out, 1);
    out_repeat(out, 'x', 20000);
    proto_end(out, inner);
    proto_put_double(out, 2, 1.5);
    proto_end(out, outer);

    Bytes message = out_contents(out), nested = proto_find(message, 500).bytes;
    assert_int_equal((int64_t)proto_find(message, 1).value, -2);
    assert_int_equal(proto_find(nested, 1).bytes.len, 20000);
    ProtoField real = proto_find(nested, 2);
    assert_true(proto_real(&real) == 1.5);
}

static void lists_may_be_packed_or_not_and_varints_padded(void **state)
{
    (void)state;
    uint64_t sum = 0, value;
    ProtoReader reader = proto_reader(BYTES("\x08\x81\x80\x80\x00\x0a\x03\x02\x80\x01\x08\x04"));
    for (ProtoField field; proto_next(&reader, &field);)
        for (ProtoList list = proto_list(&field, PROTO_VARINT); proto_list_next(&list, &value);)
            sum += value;
    assert_false(reader.failed);
    assert_int_equal(sum, 1 + 2 + 128 + 4);
}

static void malformed_fields_end_the_walk(void **state)
{
    (void)state;
    const Bytes broken[] = {
        BYTES("\x08"),
        BYTES("\x80"),
        BYTES("\x0a\x05xy"),
        BYTES("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
        BYTES("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"),
        BYTES("\x09\x01\x02"),
        BYTES("\x0b"),
    };
    for (size_t i = 0; i < COUNT_OF(broken); i++) {
        ProtoReader reader = proto_reader(broken[i]);
        assert_false(proto_next(&reader, &(ProtoField){0}));
        assert_true(reader.failed);
    }
}

static void an_absent_message_is_empty_at_a_real_address(void **state)
{
    (void)state;
    ProtoReader reader = proto_reader((Bytes){0});
    assert_non_null(reader.at);
    assert_false(proto_next(&reader, &(ProtoField){0}) || reader.failed);
}

TEST_MAIN(TEST(an_absent_message_is_empty_at_a_real_address), TEST(what_is_written_reads_back),
          TEST(lists_may_be_packed_or_not_and_varints_padded), TEST(malformed_fields_end_the_walk))
