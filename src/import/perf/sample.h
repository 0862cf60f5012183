/* Takes a sample record apart. */
#pragma once

#include "import/perf/events.h"

/* Lists are of 64-bit words, borrowed from the record. A field that the event lacks is zero. */
typedef struct {
    CpuMode mode;
    uint64_t ip, time, period;
    int32_t pid, tid;
    int64_t cpu;            /* CELL_NULL if not recorded. */
    uint32_t unwind_result; /* See UNWIND_RESULT_TAG. */

    /* Readings of the event's group, `counter_size` bytes each, with the value first. */
    Bytes counters;
    size_t counter_size, counter_id_at;

    Bytes chain;
    Bytes branches; /* From, to and flags of each. */
    uint64_t register_abi;
    Bytes registers, stack;
} PerfSample;

enum { BRANCH_ENTRY_SIZE = 24 };

/* False if the record is too short for its fields. */
bool sample_parse(const PerfEvent *event, const uint8_t *header, PerfSample *sample);
