/* The outer fields of a TracePacket. Any thread may read them. */
#pragma once

#include "codec/perfetto/packet_fields.h"
#include "codec/proto.h"

enum { ENVELOPE_MAX_DATA_FIELDS = 4 };

/* The fields that say how to read a packet, and then those with its data. */
typedef struct {
    Bytes bytes, interned, defaults;
    int64_t timestamp, trusted_pid;
    uint32_t sequence_id, clock, flags, machine;
    bool has_timestamp, has_defaults, follows_loss, is_first;
    size_t data_count;
    ProtoField data[ENVELOPE_MAX_DATA_FIELDS];
} Envelope;

/* Borrows from `packet`. False if that is malformed. */
bool envelope_open(Bytes packet, Envelope *envelope);

/* Whether its first data field holds other packets. */
static inline bool envelope_is_compressed(const Envelope *envelope)
{
    return envelope->data_count &&
           (envelope->data[0].number == PACKET_DEFLATED || envelope->data[0].number == PACKET_ZSTD);
}
