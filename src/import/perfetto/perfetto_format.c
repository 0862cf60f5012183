#include "codec/perfetto/packet_fields.h"
#include "codec/proto.h"
#include "import/perfetto/packet_stream.h"
#include "import/perfetto/reader.h"

/* After this many good packets, what follows may be damage. */
enum { CONVINCING_PACKETS = 3, MAX_PACKETS_JUDGED = 64 };

/* A pprof profile also starts with messages in field 1, but those hold only two small numbers. */
static bool could_be_packet(Bytes packet, bool *has_substance)
{
    ProtoReader reader = proto_reader(packet);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == 0 || field.number >= PACKET_FIELD_LIMIT ||
            field.type == PROTO_FIXED32 || field.type == PROTO_FIXED64)
            return false;
        *has_substance |= field.type == PROTO_BYTES || field.number == PACKET_TIMESTAMP ||
                          field.number == PACKET_SEQUENCE_ID;
    }
    return !reader.failed;
}

/* Whether `rest` starts like a packet too long for the head: numbers, then data that fits it. */
static bool could_be_long_packet(Bytes rest, uint64_t size)
{
    ProtoReader reader = proto_reader(rest);
    while (reader.at != reader.end) {
        uint64_t tag = proto_varint(&reader), value = proto_varint(&reader);
        if (tag >> 3 == 0 || tag >> 3 >= PACKET_FIELD_LIMIT)
            return false;
        if ((tag & 7) != PROTO_VARINT)
            return (tag & 7) == PROTO_BYTES && value <= size;
    }
    return false;
}

static Match match(Bytes head)
{
    ProtoReader reader = proto_reader(head);
    size_t count = 0;
    bool has_substance = false, broken = false;
    while (count < MAX_PACKETS_JUDGED && reader.at != reader.end && !broken) {
        broken = proto_varint(&reader) != (TRACE_PACKET << 3 | PROTO_BYTES);
        uint64_t size = proto_varint(&reader);
        Bytes rest = {reader.at, (size_t)(reader.end - reader.at)};
        if (broken || reader.failed)
            break;
        if (size > rest.len) {
            if (!has_substance && head.len >= INPUT_HEAD_SIZE && could_be_long_packet(rest, size))
                return MATCH_LIKELY;
            break;
        }
        broken = !could_be_packet(bytes_take(rest, size), &has_substance);
        count += !broken;
        reader.at += size;
    }
    if (!has_substance || count == 0)
        return MATCH_NONE;
    return count >= CONVINCING_PACKETS || !broken ? MATCH_LIKELY : MATCH_WEAK;
}

static bool read_trace(Import *import, Error *err)
{
    return reader_run(import, NULL, err);
}

/* A raw event names its thread by utid, which only reading everything again can tell. */
static bool read_raw_events(Import *import, Error *err)
{
    Import again = *import;
    again.model = model_new(import->scratch);
    return reader_run(&again, import->model, err);
}

const Format perfetto_format = {"proto", "Perfetto trace", match, read_trace, read_raw_events};
