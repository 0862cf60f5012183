#include "import/perfetto/track_event/event_runs.h"

#include "codec/varints.h"

/* What passes these is left to the reader. */
enum { MAX_EVENTS = 1 << 17, MAX_PARTS = 1 << 17, MAX_EVENT_SIZE = 1 << 16 };

void event_runs_clear(EventRuns *runs)
{
    runs->runs.len = runs->times.len = runs->heads.len = runs->parts.len = 0;
}

/* All that a packet in a run says. */
typedef struct {
    int64_t time;
    Bytes event;
    uint64_t flags;
} RunPacket;

/* A leaner envelope_open. False unless the packet is of the same writer and clock as `first`, and
 * has a time, an event and nothing more. */
static inline bool open_follower(ProtoReader reader, const Envelope *first, const uint8_t *limit,
                                 RunPacket *packet)
{
    uint64_t sequence_id = 0, clock = 0, machine = 0;
    bool has_time = false;
    *packet = (RunPacket){0};
    while (reader.at != reader.end) {
        uint64_t tag = proto_varint(&reader);
        if (tag == PACKET_TIMESTAMP << 3) {
            packet->time = (int64_t)varints_next(&reader, limit);
            has_time = true;
            continue;
        }
        uint64_t value = proto_varint(&reader);
        if (tag == (PACKET_TRACK_EVENT << 3 | PROTO_BYTES)) {
            if (packet->event.ptr || value > (size_t)(reader.end - reader.at))
                return false;
            packet->event = (Bytes){reader.at, (size_t)value};
            reader.at += value;
        } else if (tag == PACKET_SEQUENCE_ID << 3) {
            sequence_id = value;
        } else if (tag == PACKET_SEQUENCE_FLAGS << 3) {
            packet->flags |= value;
        } else if (tag == PACKET_TRUSTED_UID << 3 || tag == PACKET_TRUSTED_PID << 3) {
            continue;
        } else if (tag == PACKET_CLOCK_ID << 3) {
            clock = value;
        } else if (tag == PACKET_MACHINE_ID << 3) {
            machine = value;
        } else {
            return false;
        }
    }
    return !reader.failed && has_time && packet->event.ptr &&
           !(packet->flags & SEQUENCE_STATE_CLEARED) && sequence_id == first->sequence_id &&
           clock == first->clock && machine == first->machine;
}

static inline bool has_room(const EventRuns *runs, Bytes event)
{
    return event.len <= MAX_EVENT_SIZE && runs->heads.len < MAX_EVENTS &&
           runs->parts.len < MAX_PARTS;
}

size_t event_runs_add(Arena *arena, EventRuns *runs, const Envelope *first, const uint8_t *limit)
{
    const ProtoField *data = first->data;
    if (first->data_count != 1 || data->number != PACKET_TRACK_EVENT || data->type != PROTO_BYTES ||
        !first->has_timestamp || first->follows_loss || !has_room(runs, data->bytes))
        return 0;
    const uint8_t *first_end = first->bytes.ptr + first->bytes.len, *end = first_end;
    limit = MAX_OF(limit, end);
    size_t earlier_heads = runs->heads.len, earlier_parts = runs->parts.len;
    uint64_t flags = 0;
    for (RunPacket packet = {first->timestamp, data->bytes, first->flags};;) {
        flags |= packet.flags;
        VEC_PUSH(arena, &runs->times, packet.time);
        VEC_RESERVE(arena, &runs->heads, 1);
        event_fields_read(arena, packet.event, limit, &runs->heads.items[runs->heads.len++],
                          &runs->parts);

        ProtoReader next = {.at = end, .end = limit};
        bool is_packet = proto_varint(&next) == (TRACE_PACKET << 3 | PROTO_BYTES);
        uint64_t size = proto_varint(&next);
        if (!is_packet || size > (size_t)(limit - next.at) ||
            !open_follower((ProtoReader){.at = next.at, .end = next.at + size}, first, limit,
                           &packet) ||
            !has_room(runs, packet.event))
            break;
        end = next.at + size;
    }
    EventRun run = {.first_packet = first->bytes.ptr,
                    .end = end,
                    .needs_state = flags & SEQUENCE_NEEDS_STATE,
                    .count = runs->heads.len - earlier_heads,
                    .part_count = runs->parts.len - earlier_parts};
    VEC_PUSH(arena, &runs->runs, run);
    return (size_t)(end - first_end);
}

void event_runs_finish(EventRuns *runs)
{
    static const EventPart no_parts[1];
    for (size_t i = 0, first = 0, first_part = 0; i < runs->runs.len; i++) {
        EventRun *run = &runs->runs.items[i];
        run->times = runs->times.items + first;
        run->heads = runs->heads.items + first;
        run->parts = run->part_count ? runs->parts.items + first_part : no_parts;
        first += run->count;
        first_part += run->part_count;
    }
}
