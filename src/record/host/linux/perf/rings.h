/* One ring buffer for each CPU, shared by all counters on it, and the thread that copies their
 * records to the file. */
#pragma once

#include "record/host/linux/perf/data_file.h"

typedef struct Rings Rings;

typedef struct {
    uint64_t samples;
    uint64_t lost;
    bool write_failed;
} RingTotals;

/* Each ring has up to `bytes`; fewer if this user may not lock as much memory. Freeing `arena`
 * stops the thread. NULL on failure. */
Rings *rings_open(Arena *arena, const Scope *scope, Events events, uint64_t bytes, Error *err);

/* `file` belongs to the thread from here until rings_stop. */
bool rings_start(Rings *rings, DataFile *file, Error *err);
/* May be called while the thread runs. */
RingTotals rings_totals(const Rings *rings);
/* Copies what is left, and ends the thread. */
void rings_stop(Rings *rings);
