#include "codec/proto_writer.h"

#include <assert.h>

void proto_write_varint(Out *out, uint64_t value)
{
    size_t size = proto_encode_varint(out_reserve(out, PROTO_MAX_VARINT_SIZE), value);
    out->len += size;
}

static void write_tag(Out *out, uint32_t number, ProtoType type)
{
    proto_write_varint(out, (uint64_t)number << 3 | type);
}

void proto_put_int(Out *out, uint32_t number, int64_t value)
{
    write_tag(out, number, PROTO_VARINT);
    proto_write_varint(out, (uint64_t)value);
}

void proto_put_fixed64(Out *out, uint32_t number, uint64_t value)
{
    write_tag(out, number, PROTO_FIXED64);
    out_write(out, &value, sizeof value);
}

void proto_put_fixed32(Out *out, uint32_t number, uint32_t value)
{
    write_tag(out, number, PROTO_FIXED32);
    out_write(out, &value, sizeof value);
}

void proto_put_double(Out *out, uint32_t number, double value)
{
    write_tag(out, number, PROTO_FIXED64);
    out_write(out, &value, sizeof value);
}

void proto_put_bytes(Out *out, uint32_t number, Bytes value)
{
    write_tag(out, number, PROTO_BYTES);
    proto_write_varint(out, value.len);
    out_bytes(out, value);
}

void proto_put_text(Out *out, uint32_t number, const char *value)
{
    proto_put_bytes(out, number, bytes_of(value));
}

size_t proto_begin(Out *out, uint32_t number)
{
    assert(out->fd < 0);
    write_tag(out, number, PROTO_BYTES);
    out_byte(out, 0); /* Most messages are short enough for a length of one byte. */
    return out->len;
}

void proto_end(Out *out, size_t start)
{
    size_t body_size = out->len - start;
    uint8_t length[PROTO_MAX_VARINT_SIZE];
    size_t extra = proto_encode_varint(length, body_size) - 1;
    if (extra) {
        out_reserve(out, extra);
        memmove(out->data + start + extra, out->data + start, body_size);
        out->len += extra;
    }
    memcpy(out->data + start - 1, length, extra + 1);
}
