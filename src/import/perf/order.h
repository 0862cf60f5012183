/* Puts records in order of time. A recorder empties one CPU's ring buffer after another, so a
 * sample can come before the mapping it needs; but no record is older than one that came two
 * rounds over the buffers earlier. All zeros but for the arena is an empty queue. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint64_t time;
    const uint8_t *header;
} TimedRecord;

typedef struct {
    Arena *arena;
    VEC(TimedRecord) queue;
    VEC(TimedRecord) spare;
    size_t released; /* The start of the queue, which the caller has been given. */
    uint64_t latest, latest_of_last_round;
} RecordOrder;

typedef struct {
    const TimedRecord *items; /* Valid until the next call on the queue. */
    size_t len;
} RecordBatch;

/* Records of equal time keep their order. */
static inline void order_add(RecordOrder *order, uint64_t time, const uint8_t *header)
{
    order->latest = MAX_OF(order->latest, time);
    VEC_PUSH(order->arena, &order->queue, (TimedRecord){time, header});
}

/* The records that nothing in a later round can precede. */
RecordBatch order_end_round(RecordOrder *order);
RecordBatch order_drain(RecordOrder *order);
