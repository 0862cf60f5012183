#include "import/perfetto/track_event/event_runs.h"

#include "codec/varints.h"

/* What passes these is left to the reader. */
enum {
    MAX_DRAFTS = 1 << 17,
    MAX_OPEN_FIELDS = 1 << 15,
    MAX_RUNS = 1 << 14,
    MAX_EVENT_SIZE = 1 << 16,
};

void event_runs_clear(EventRuns *runs)
{
    runs->runs.len = 0;
    event_drafts_clear(&runs->drafts);
}

/* All that a packet in a run says. */
typedef struct {
    int64_t time;
    Bytes event;
    uint64_t flags;
} RunPacket;

/* A few bytes to compare at once. */
typedef struct {
    uint64_t words[2], masks[2];
    size_t len;
} Pattern;

/* All of a packet but its time and its event, which one writer's packets mostly have in common. */
typedef struct {
    bool is_known;
    Pattern lead, middle, tail;
} Frame;

enum { PATTERN_SIZE = 2 * sizeof(uint64_t) };

static bool set_pattern(Pattern *pattern, const uint8_t *start, const uint8_t *end)
{
    if (end < start || end - start > PATTERN_SIZE)
        return false;
    *pattern = (Pattern){.len = (size_t)(end - start)};
    memcpy(pattern->words, start, pattern->len);
    memset(pattern->masks, UINT8_MAX, pattern->len);
    return true;
}

/* It reads PATTERN_SIZE bytes. */
static inline bool take_pattern(const uint8_t **at, const Pattern *pattern)
{
    uint64_t words[2];
    memcpy(words, *at, sizeof words);
    *at += pattern->len;
    return (((words[0] & pattern->masks[0]) ^ pattern->words[0]) |
            ((words[1] & pattern->masks[1]) ^ pattern->words[1])) == 0;
}

/* False unless the packet has this frame. The memory up to `limit` is readable. */
static inline bool open_framed(ProtoReader reader, const Frame *frame, const uint8_t *limit,
                               RunPacket *packet)
{
    enum { MOST_READ = 2 * PATTERN_SIZE + sizeof(uint64_t) };
    uint64_t time;
    if (!frame->is_known || limit - reader.end < MOST_READ ||
        !take_pattern(&reader.at, &frame->lead) || !varints_take_8(&reader.at, &time) ||
        !take_pattern(&reader.at, &frame->middle) || reader.at >= reader.end)
        return false;
    uint64_t size = proto_varint(&reader);
    size_t room = (size_t)(reader.end - reader.at);
    if (reader.failed || room < frame->tail.len || size != room - frame->tail.len)
        return false;
    packet->time = (int64_t)time;
    packet->event = (Bytes){reader.at, (size_t)size};
    reader.at += size;
    return take_pattern(&reader.at, &frame->tail);
}

/* A leaner envelope_open. False unless the packet is of the same writer and clock as `first`, and
 * has a time, an event and nothing more. It notes the frame. */
static bool open_follower(ProtoReader reader, const Envelope *first, Frame *frame,
                          RunPacket *packet)
{
    const uint8_t *start = reader.at, *time_start = NULL, *time_end = NULL, *size_start = NULL;
    uint64_t sequence_id = 0, clock = 0, machine = 0;
    *packet = (RunPacket){0};
    while (reader.at != reader.end) {
        uint64_t tag = proto_varint(&reader);
        const uint8_t *value_start = reader.at;
        uint64_t value = proto_varint(&reader);
        if (tag == PACKET_TIMESTAMP << 3) {
            packet->time = (int64_t)value;
            time_start = value_start;
            time_end = reader.at;
        } else if (tag == (PACKET_TRACK_EVENT << 3 | PROTO_BYTES)) {
            if (packet->event.ptr || value > (size_t)(reader.end - reader.at))
                return false;
            packet->event = (Bytes){reader.at, (size_t)value};
            size_start = value_start;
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
    frame->is_known = time_start && size_start && set_pattern(&frame->lead, start, time_start) &&
                      set_pattern(&frame->middle, time_end, size_start) &&
                      set_pattern(&frame->tail, packet->event.ptr + packet->event.len, reader.end);
    return !reader.failed && time_start && size_start &&
           !(packet->flags & SEQUENCE_STATE_CLEARED) && sequence_id == first->sequence_id &&
           clock == first->clock && machine == first->machine;
}

static inline bool has_room(const EventDrafts *drafts, Bytes event)
{
    return event.len <= MAX_EVENT_SIZE && drafts->open_fields.len < MAX_OPEN_FIELDS &&
           (drafts->times.len | drafts->args.len | drafts->counters.len | drafts->flows.len) <
               MAX_DRAFTS;
}

size_t event_runs_add(EventRuns *runs, const Envelope *first, const uint8_t *limit)
{
    EventDrafts *drafts = &runs->drafts;
    const ProtoField *data = first->data;
    if (first->data_count != 1 || data->number != PACKET_TRACK_EVENT || data->type != PROTO_BYTES ||
        !first->has_timestamp || first->follows_loss || runs->runs.len == MAX_RUNS ||
        !has_room(drafts, data->bytes))
        return 0;
    const uint8_t *first_end = first->bytes.ptr + first->bytes.len, *end = first_end;
    limit = MAX_OF(limit, end);
    DraftMarks start = event_drafts_mark(drafts);
    uint64_t flags = 0;
    size_t packed_size = 0;
    Frame frame = {0};
    for (RunPacket packet = {first->timestamp, data->bytes, first->flags};;) {
        flags |= packet.flags;
        packed_size += event_drafts_add(drafts, packet.time, packet.event, limit);

        ProtoReader next = {.at = end, .end = limit};
        bool is_packet = proto_varint(&next) == (TRACE_PACKET << 3 | PROTO_BYTES);
        uint64_t size = proto_varint(&next);
        if (!is_packet || size > (size_t)(limit - next.at))
            break;
        next.end = next.at + size;
        if (!(open_framed(next, &frame, limit, &packet) ||
              open_follower(next, first, &frame, &packet)) ||
            !has_room(drafts, packet.event))
            break;
        end = next.end;
    }
    EventRun run = {.first_packet = first->bytes.ptr,
                    .end = end,
                    .needs_state = flags & SEQUENCE_NEEDS_STATE,
                    .draft = {start, event_drafts_mark(drafts), packed_size},
                    .times = clock_values_of(drafts->times.items + start.events,
                                             drafts->times.len - start.events)};
    VEC_PUSH(drafts->arena, &runs->runs, run);
    return (size_t)(end - first_end);
}
