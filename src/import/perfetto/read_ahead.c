#include "import/perfetto/read_ahead.h"

#include "base/file.h"
#include "import/message.h"
#include "import/perfetto/packet_stream.h"

/* Whatever passes one of these limits is left to the reader. */
enum {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    PART_SIZE = 1024,
#else
    PART_SIZE = 256 * 1024,
#endif
    MAX_OVERHANG = 2 * PART_SIZE, /* Of the last packet. */
    MAX_INFLATED = 12 * PART_SIZE,
    MAX_PACKETS = PART_SIZE / 16,
    MAX_GUESSES = 8,
    MAX_TAG_AND_SIZE = 1 + PROTO_MAX_VARINT_SIZE,
};

size_t read_ahead_part_count(const Input *input)
{
    return (size_t)((input->size + PART_SIZE - 1) / PART_SIZE);
}

/* Makes `bytes` this long, unless the file ends first. They never move. */
static bool read_up_to(ReadAhead *part, const Input *input, size_t size, Error *err)
{
    size = (size_t)MIN_OF(size, input->size - part->start);
    if (size <= part->bytes.len)
        return true;
    uint64_t offset = part->start + part->bytes.len;
    int64_t got = file_read_at(input->fd, offset, part->bytes.items + part->bytes.len,
                               size - part->bytes.len);
    if (got < 0)
        return error_errno(err, "reading at +%llu", (unsigned long long)offset);
    part->bytes.len += (size_t)got;
    return true;
}

static void add_headers(ReadAhead *part, const Envelope *envelope)
{
    for (size_t i = 0; i < envelope->data_count && part->headers.len < MAX_PACKETS; i++) {
        const ProtoField *field = &envelope->data[i];
        if (field->number != PACKET_FTRACE_EVENTS || field->type != PROTO_BYTES)
            continue;
        VEC_RESERVE(part->arena, &part->headers, 1);
        ReadyHeader *ready = &part->headers.items[part->headers.len++];
        ready->bundle = field->bytes.ptr;
        bundle_read_header(field->bytes, &ready->header);
    }
}

/* Like compress_try_inflate. */
static bool try_zstd(ReadAhead *part, Bytes packed)
{
    size_t room = part->inflated->cap - part->inflated->len;
    Arena *scratch = arena_new(part->arena);
    Inflater *inflater = inflater_new(scratch, COMPRESSION_ZSTD, room);
    Error ignored;
    part->unzipping->len = 0;
    bool ok = inflater_feed(inflater, packed, part->unzipping, &ignored) &&
              inflater_is_complete(inflater) && part->unzipping->len < room;
    arena_free(scratch);
    if (ok)
        out_bytes(part->inflated, out_contents(part->unzipping));
    return ok;
}

static Bytes inflate_ahead(ReadAhead *part, const ProtoField *field)
{
    if (part->stops_inflating)
        return (Bytes){0};
    if (part->inflated->len == 0)
        out_reserve(part->inflated, MAX_INFLATED);
    size_t start = part->inflated->len;
    part->stops_inflating = field->number == PACKET_ZSTD
                                ? !try_zstd(part, field->bytes)
                                : !compress_try_inflate(field->bytes, part->inflated);
    if (part->stops_inflating)
        return (Bytes){0};

    Bytes inflated = {part->inflated->data + start, part->inflated->len - start};
    ProtoReader packets = proto_reader(inflated);
    Envelope envelope;
    for (Bytes packet; message_next_bytes(&packets, TRACE_PACKET, &packet);) {
        if (!envelope_open(packet, &envelope))
            continue;
        add_headers(part, &envelope);
        packets.at += event_runs_add(&part->runs, &envelope, packets.end);
    }
    return inflated;
}

/* Moves `*at` from the packet's tag to its end, or to the end of the run that it starts. */
static bool add_packet(ReadAhead *part, size_t *at, size_t contents_at, size_t size)
{
    VEC_RESERVE(part->arena, &part->packets, 1);
    ReadyPacket *packet = &part->packets.items[part->packets.len];
    if (!envelope_open((Bytes){part->bytes.items + contents_at, size}, &packet->envelope))
        return false;
    size_t earlier_headers = part->headers.len, earlier_runs = part->runs.runs.len;
    packet->start = part->start + *at;
    const uint8_t *limit = part->bytes.items + MIN_OF(part->bytes.len, (size_t)PART_SIZE);
    *at = contents_at + size + event_runs_add(&part->runs, &packet->envelope, limit);
    packet->offset = part->start + contents_at;
    packet->inflated = (Bytes){0};
    if (envelope_is_compressed(&packet->envelope))
        packet->inflated = inflate_ahead(part, &packet->envelope.data[0]);
    else
        add_headers(part, &packet->envelope);
    packet->header_count = part->headers.len - earlier_headers;
    packet->run_count = part->runs.runs.len - earlier_runs;
    part->packets.len++;
    return true;
}

/* Adds the packets that follow one another from `*at`, and leaves it where they stop. */
static bool add_packets(ReadAhead *part, const Input *input, size_t *at, Error *err)
{
    while (*at < MIN_OF(part->bytes.len, (size_t)PART_SIZE) && part->packets.len < MAX_PACKETS) {
        ProtoReader reader = proto_reader((Bytes){part->bytes.items + *at, part->bytes.len - *at});
        bool is_packet = proto_varint(&reader) == (TRACE_PACKET << 3 | PROTO_BYTES);
        uint64_t size = proto_varint(&reader);
        size_t contents_at = (size_t)(reader.at - part->bytes.items);
        if (!is_packet || reader.failed || size > PART_SIZE + MAX_OVERHANG - contents_at)
            break;
        size_t end = contents_at + (size_t)size;
        if (UNLIKELY(end > part->bytes.len) && !read_up_to(part, input, end, err))
            return false;
        if (end > part->bytes.len || !add_packet(part, at, contents_at, (size_t)size))
            break;
    }
    return true;
}

static void link_headers(ReadAhead *part)
{
    for (size_t i = 0, first = 0; first < part->headers.len; i++) {
        part->packets.items[i].headers = part->headers.items + first;
        first += part->packets.items[i].header_count;
    }
}

static void link_runs(ReadAhead *part)
{
    for (size_t i = 0, first = 0; first < part->runs.runs.len; i++) {
        part->packets.items[i].runs = part->runs.runs.items + first;
        first += part->packets.items[i].run_count;
    }
}

bool read_ahead(Arena *arena, ReadAhead *part, const Input *input, size_t number, Error *err)
{
    if (!part->arena) {
        part->arena = part->runs.drafts.arena = arena_new(arena);
        part->inflated = out_to_memory(part->arena);
        part->unzipping = out_to_memory(part->arena);
        VEC_RESERVE(part->arena, &part->bytes, MIN_OF(input->size, PART_SIZE + MAX_OVERHANG));
    }
    part->start = (uint64_t)number * PART_SIZE;
    part->end = MIN_OF(part->start + PART_SIZE, input->size);
    part->bytes.len = part->packets.len = part->headers.len = part->inflated->len = 0;
    part->next_packet = 0;
    event_runs_clear(&part->runs);
    part->stops_inflating = false;
    if (!read_up_to(part, input, PART_SIZE + MAX_TAG_AND_SIZE, err))
        return false;

    for (size_t guess = 0, at = 0; guess < MAX_GUESSES && at < PART_SIZE; guess++, at++) {
        Bytes rest = bytes_skip((Bytes){part->bytes.items, part->bytes.len}, at);
        size_t distance = number == 0 && at == 0 ? 0 : packet_stream_guess_start(rest);
        if (distance == BYTES_NOT_FOUND)
            break;
        at += distance;
        if (!add_packets(part, input, &at, err))
            return false;
    }
    link_headers(part);
    link_runs(part);
    return true;
}

const EventRun *read_ahead_take_run(ReadyPacket *packet, Bytes contents)
{
    while (packet && packet->run_count && packet->runs->first_packet <= contents.ptr) {
        const EventRun *run = packet->runs++;
        packet->run_count--;
        if (run->first_packet == contents.ptr)
            return run;
    }
    return NULL;
}

const BundleHeader *read_ahead_take_header(ReadyPacket *packet, Bytes bundle)
{
    while (packet && packet->header_count && packet->headers->bundle <= bundle.ptr) {
        const ReadyHeader *ready = packet->headers++;
        packet->header_count--;
        if (ready->bundle == bundle.ptr)
            return &ready->header;
    }
    return NULL;
}
