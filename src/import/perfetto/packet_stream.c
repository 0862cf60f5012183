#include "import/perfetto/packet_stream.h"

#include "base/file.h"
#include "codec/proto.h"

enum {
    WINDOW_SIZE = 256 * 1024,
    PACKET_TAG = TRACE_PACKET << 3 | PROTO_BYTES,
    MAX_HEADER_SIZE = 1 + PROTO_MAX_VARINT_SIZE,
    /* What a packet must keep within to be recognised after damage. */
    MAX_FOUND_SIZE = 64 * 1024,
    MAX_FOUND_FIELDS = 16,
    MAX_REREADINGS = 4,
};

PacketStream packet_stream_open(Arena *arena, const Input *input)
{
    return (PacketStream){.arena = arena, .input = input};
}

static bool refill(PacketStream *stream, uint64_t offset, size_t size, Error *err)
{
    size = MAX_OF(size, WINDOW_SIZE);
    stream->window.len = 0;
    VEC_RESERVE(stream->arena, &stream->window, size);
    int64_t got = file_read_at(stream->input->fd, offset, stream->window.items,
                               MIN_OF(size, stream->input->size - offset));
    if (got < 0)
        return error_errno(err, "reading at +%llu", (unsigned long long)offset);
    stream->window_offset = offset;
    stream->window.len = (size_t)got;
    return true;
}

/* The bytes from `offset` on: at least `size`, unless the input ends first. */
static inline bool look_at(PacketStream *stream, uint64_t offset, size_t size, Bytes *view,
                           Error *err)
{
    uint64_t end = MIN_OF(offset + size, stream->input->size);
    if (UNLIKELY(offset < stream->window_offset ||
                 end > stream->window_offset + stream->window.len) &&
        !refill(stream, offset, size, err))
        return false;
    *view = bytes_skip((Bytes){stream->window.items, stream->window.len},
                       offset - stream->window_offset);
    return true;
}

/* The service stamps each packet with two fields that nested messages hardly ever both have.
 * Other writers leave out the uid, and a packet of compressed ones has neither. */
static bool starts_with_packet(Bytes view, bool needs_uid)
{
    ProtoReader outer = proto_reader(view);
    ProtoField packet;
    if (!proto_next(&outer, &packet) || packet.bytes.len > MAX_FOUND_SIZE ||
        (outer.at != outer.end && *outer.at != PACKET_TAG))
        return false;
    bool has_uid = !needs_uid, has_sequence = false, has_data = false;
    ProtoReader reader = proto_reader(packet.bytes);
    ProtoField field;
    for (size_t count = 0; count < MAX_FOUND_FIELDS && proto_next(&reader, &field); count++) {
        has_uid |= field.number == PACKET_TRUSTED_UID && field.type == PROTO_VARINT;
        has_sequence |= field.number == PACKET_SEQUENCE_ID && field.type == PROTO_VARINT;
        has_data |= field.type == PROTO_BYTES;
        has_sequence |= count == 0 && reader.at == reader.end &&
                        (field.number == PACKET_DEFLATED || field.number == PACKET_ZSTD);
    }
    return has_uid && has_sequence && has_data && !reader.failed && reader.at == reader.end;
}

size_t packet_stream_guess_start(Bytes view)
{
    for (size_t at = 0; at < view.len; at++) {
        size_t distance = bytes_find_byte(bytes_skip(view, at), PACKET_TAG);
        if (distance == BYTES_NOT_FOUND)
            break;
        at += distance;
        if (starts_with_packet(bytes_skip(view, at), false))
            return at;
    }
    return BYTES_NOT_FOUND;
}

static bool skip_damage(PacketStream *stream, uint64_t start, Error *err)
{
    for (uint64_t at = start + 1; at < stream->input->size; at++) {
        Bytes view;
        if (!look_at(stream, at, MAX_HEADER_SIZE + MAX_FOUND_SIZE + 1, &view, err))
            return false;
        if (!view.ptr || view.len == 0)
            break;
        if (view.ptr[0] == PACKET_TAG && starts_with_packet(view, true)) {
            stream->first_skip = stream->skipped_bytes ? stream->first_skip : start;
            stream->skipped_bytes += at - start;
            stream->next = at;
            return true;
        }
        /* A crash can leave gigabytes of zeros. */
        Bytes rest = bytes_skip(view, 1);
        at += MIN_OF(bytes_find_byte(rest, PACKET_TAG), rest.len);
    }
    stream->truncated_bytes = stream->input->size - start;
    stream->next = stream->input->size;
    return true;
}

bool packet_stream_reject(PacketStream *stream, Error *err)
{
    /* Searching inside every long false packet could read the file again and again. */
    stream->rejected_bytes += stream->next - stream->start;
    if (stream->rejected_bytes <= MAX_REREADINGS * stream->input->size)
        return skip_damage(stream, stream->start, err);
    stream->skipped_bytes += stream->next - stream->start;
    return true;
}

bool packet_stream_next(PacketStream *stream, Bytes *packet, Error *err)
{
    err->kind = ERROR_NONE;
    while (stream->next < stream->input->size) {
        Bytes view;
        stream->start = stream->next;
        if (!look_at(stream, stream->start, MAX_HEADER_SIZE, &view, err))
            return false;
        ProtoReader header = proto_reader(view);
        bool is_packet = proto_varint(&header) == PACKET_TAG;
        uint64_t size = proto_varint(&header);
        stream->offset = stream->start + (uint64_t)(header.at - view.ptr);
        if (LIKELY(is_packet && !header.failed && size <= PACKET_MAX_SIZE &&
                   stream->offset + size <= stream->input->size)) {
            if (!look_at(stream, stream->offset, size, &view, err))
                return false;
            *packet = bytes_take(view, size);
            stream->next = stream->offset + size;
            return true;
        }
        if (!skip_damage(stream, stream->start, err))
            return false;
    }
    return false;
}
