/* Does what can be done to one part of a trace without knowing the rest: it reads the bytes, opens
 * the packets, inflates compressed ones, drafts track events and finds the times that bundles
 * of kernel events cover.
 *
 * Where the part's first packet starts is only a guess. The reader, which goes through the file in
 * order, takes a packet from here only if it starts just where the one before ended. So a wrong
 * guess costs time and changes nothing. */
#pragma once

#include "import/perfetto/envelope.h"
#include "import/perfetto/kernel/bundle_header.h"
#include "import/perfetto/track_event/event_runs.h"

typedef struct {
    const uint8_t *bundle;
    BundleHeader header;
} ReadyHeader;

typedef struct {
    uint64_t start, offset; /* Of its tag and its contents, in the file. */
    Bytes inflated;         /* The packets in a compressed one. NULL if they were left. */
    const ReadyHeader *headers;
    size_t header_count;
    /* The run that it starts, whose other packets are not listed, or the runs inside it. */
    const EventRun *runs;
    size_t run_count;
    Envelope envelope;
} ReadyPacket;

/* All zeros at first. It can be used again for another part. */
typedef struct {
    uint64_t end; /* The part has the packets whose tags lie before this. */

    Arena *arena; /* Its own. */
    uint64_t start;
    VEC(uint8_t) bytes;
    Out *inflated, *unzipping;
    bool stops_inflating;
    VEC(ReadyPacket) packets;
    VEC(ReadyHeader) headers;
    EventRuns runs;
    size_t next_packet;
} ReadAhead;

size_t read_ahead_part_count(const Input *input);
/* Any thread may call it. Pass the same `arena` each time. */
bool read_ahead(Arena *arena, ReadAhead *part, const Input *input, size_t number, Error *err);

/* The packet whose tag is at `start`, or NULL. Ask in the order of the file. */
static inline ReadyPacket *read_ahead_packet_at(ReadAhead *part, uint64_t start)
{
    for (; part->next_packet < part->packets.len; part->next_packet++) {
        ReadyPacket *packet = &part->packets.items[part->next_packet];
        if (packet->start >= start)
            return packet->start == start ? packet : NULL;
    }
    return NULL;
}

/* The header of one of the packet's bundles, or NULL. Ask in order. `packet` may be NULL. */
const BundleHeader *read_ahead_take_header(ReadyPacket *packet, Bytes bundle);
/* The same for the run of track events that starts with `contents`. */
const EventRun *read_ahead_take_run(ReadyPacket *packet, Bytes contents);
