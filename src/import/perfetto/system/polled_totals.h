/* Counters whose polls leave out what has not changed. Each gets a sample when it changes, and one
 * at the poll before, so that a gain does not seem to have taken all the time since the last. */
#pragma once

#include "import/perfetto/module.h"

/* What is queued. */
typedef struct {
    TrackKey track;
    double value;
} Total;

/* Starts zeroed. */
typedef struct {
    IntMap values, times; /* Of each counter's latest sample. */
    int64_t previous_poll;
} PolledTotals;

/* `id` tells the counter from the others. */
void polled_totals_report(Arena *arena, PolledTotals *totals, const Packet *packet, uint64_t id,
                          Total total);
/* For every poll, even an empty one. */
void polled_totals_end_poll(PolledTotals *totals, const Packet *packet);
