/* The kernel's ring buffers, and a thread that does nothing but empty them into a backlog, so that
 * a slow moment in the rest of the recorder loses nothing. Each CPU has one ring for samples, and
 * one for the news of threads and mappings. News is passed on at once, while the files that it
 * names are still there, and a flood of samples cannot crowd it out. */
#pragma once

#include "record/host/linux/perf/counters.h"

typedef struct Rings Rings;

/* Records in the kernel's layout, each ring's in order. A copy of a stack has been cut down to its
 * valid part; the sample's last word still gives that size. */
typedef struct {
    Bytes records;      /* The news that a sample depends on is never in a later batch. */
    uint64_t lost_news; /* So far. PERF_RECORD_LOST in `records` is only about samples. */
} RingBatch;

/* A ring for samples has up to `bytes`; fewer if this user may not lock as much memory. Freeing
 * `arena` stops the thread. NULL on failure. */
Rings *rings_open(Arena *arena, IdList cpus, uint64_t bytes, Error *err);
size_t rings_size(const Rings *rings);

/* All of `sampled` must copy the same amount of stack. */
bool rings_start(Rings *rings, Events sampled, const Event *news, Error *err);
/* Waits up to `timeout` ns for records. The result is valid until the next call. */
RingBatch rings_take(Rings *rings, int64_t timeout);
/* Ends the thread. rings_take then gives what is left, and at last nothing. */
void rings_stop(Rings *rings);
