#include "import/perfetto/track_event/event_runs.h"

/* What passes these is left to the reader. */
enum { MAX_EVENTS = 1 << 17, MAX_PARTS = 1 << 17, MAX_EVENT_SIZE = 1 << 16 };

void event_runs_clear(EventRuns *runs)
{
    runs->runs.len = runs->times.len = runs->heads.len = runs->parts.len = 0;
    runs->is_open = false;
}

static bool can_start(const EventRuns *runs, const Envelope *envelope)
{
    const ProtoField *data = envelope->data;
    return envelope->data_count == 1 && data->number == PACKET_TRACK_EVENT &&
           data->type == PROTO_BYTES && envelope->has_timestamp && !envelope->follows_loss &&
           data->bytes.len <= MAX_EVENT_SIZE && runs->heads.len < MAX_EVENTS &&
           runs->parts.len < MAX_PARTS;
}

static bool can_follow(const EventRuns *runs, const Envelope *envelope, const uint8_t *tag)
{
    return runs->is_open && VEC_LAST(&runs->runs).end == tag &&
           envelope->sequence_id == runs->sequence_id && envelope->clock == runs->clock &&
           envelope->machine == runs->machine && !(envelope->flags & SEQUENCE_STATE_CLEARED) &&
           !envelope->interned.len && !envelope->has_defaults && !envelope->is_first;
}

bool event_runs_add(Arena *arena, EventRuns *runs, const Envelope *envelope, const uint8_t *tag)
{
    if (!can_start(runs, envelope))
        return false;
    bool follows = can_follow(runs, envelope, tag);
    if (!follows) {
        VEC_PUSH(arena, &runs->runs, (EventRun){.first_packet = envelope->bytes.ptr});
        runs->is_open = true;
        runs->sequence_id = envelope->sequence_id;
        runs->clock = envelope->clock;
        runs->machine = envelope->machine;
    }
    VEC_PUSH(arena, &runs->times, envelope->timestamp);
    VEC_RESERVE(arena, &runs->heads, 1);
    EventHead *head = &runs->heads.items[runs->heads.len++];
    event_fields_read(arena, envelope->data[0].bytes, head, &runs->parts);

    EventRun *run = &VEC_LAST(&runs->runs);
    run->end = envelope->bytes.ptr + envelope->bytes.len;
    run->needs_state |= (envelope->flags & SEQUENCE_NEEDS_STATE) != 0;
    run->count++;
    run->part_count += head->part_count;
    return follows;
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
