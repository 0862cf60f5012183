/* Splits a trace into its packets, through a window of bounded size. After damage it looks for
 * the next packet that the tracing service wrote, and goes on from there. */
#pragma once

#include "base/vec.h"
#include "codec/input.h"
#include "codec/perfetto/packet_fields.h"

/* The service itself refuses packets of more than 256 MiB. */
#define PACKET_MAX_SIZE (UINT64_C(1) << 29)

typedef struct {
    uint64_t offset;          /* Of the packet last returned. */
    uint64_t next;            /* Where the next one's tag should be. */
    uint64_t skipped_bytes;   /* Between good packets. */
    uint64_t first_skip;      /* Where the first of those are. */
    uint64_t truncated_bytes; /* After the last good packet. */

    Arena *arena;
    const Input *input;
    VEC(uint8_t) window;
    uint64_t window_offset, start, rejected_bytes;
} PacketStream;

PacketStream packet_stream_open(Arena *arena, const Input *input);
/* `packet` lasts until the next call. False at the end, where `err->kind` is ERROR_NONE, and on
 * failure. */
bool packet_stream_next(PacketStream *stream, Bytes *packet, Error *err);
/* Moves past the next packet, which the caller has read by other means. */
static inline void packet_stream_pass(PacketStream *stream, uint64_t offset, size_t size)
{
    stream->offset = offset;
    stream->next = offset + size;
}

/* Where a packet probably starts in `view`, or BYTES_NOT_FOUND. */
size_t packet_stream_guess_start(Bytes view);
/* The packet last returned was malformed, so its length is not to be trusted either. */
bool packet_stream_reject(PacketStream *stream, Error *err);
