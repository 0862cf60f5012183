/* Converts times from a recording's other clocks to its own, by the snapshots added so far:
 * along the shortest chain of clocks, each by the last snapshot before that time. */
#pragma once

#include "codec/perfetto/packet_fields.h"
#include "model/schema_trace.h"

enum { CLOCKS_MAX_IN_SNAPSHOT = 16, CLOCKS_MAX_UNSCOPED = 64 };

/* A TraceClock or other number, above which is the sequence that a scoped clock belongs to. */
typedef uint64_t ClockId;

static inline ClockId clocks_id(uint32_t number, uint32_t sequence_id)
{
    bool scoped = number >= TRACE_CLOCK_FIRST_SCOPED && number <= TRACE_CLOCK_LAST_SCOPED;
    return scoped ? (uint64_t)sequence_id << 32 | number : number;
}

typedef struct {
    ClockId clock;
    int64_t value;
    int64_t unit_ns;     /* Zero means one. */
    bool is_incremental; /* Each time on the clock counts from the one before. */
} ClockReading;

typedef struct Clocks Clocks;

/* Lives as long as `arena`. The recording's own clock starts as TRACE_CLOCK_BOOTTIME. */
Clocks *clocks_new(Arena *arena, Model *model);

/* Has no effect once a time has been converted. */
void clocks_set_own(Clocks *clocks, ClockId clock);
/* Also fills clock_snapshot. */
void clocks_add_snapshot(Clocks *clocks, const ClockReading *readings, size_t count);

/* False if no chain of snapshots leads from the clock; an incremental one then stays as it was. */
bool clocks_convert(Clocks *clocks, ClockId clock, int64_t value, int64_t *ts);

/* What there is to know of some times in a row without looking at each. */
typedef struct {
    size_t count;
    int64_t least, most, last, sum;
} ClockValues;

/* There is at least one. */
ClockValues clock_values_of(const int64_t *times, size_t count);

/* Converts times in a row, on any thread. */
typedef struct {
    int64_t offset, unit_ns;
    bool is_incremental;
} ClockScale;

#define CLOCK_SCALE_NONE ((ClockScale){.unit_ns = 1})

static inline int64_t clock_scale_next(ClockScale *scale, int64_t value)
{
    int64_t ts = scale->offset + value * scale->unit_ns;
    scale->offset = scale->is_incremental ? ts : scale->offset;
    return ts;
}

/* Finds the scale that converts `times`, which mostly takes no look at them. Where no one scale
 * fits, they are converted in place. Either way `least`, `most` and `last` are then on the
 * recording's clock, though `least` may be too low. It fails for all or for none. */
bool clocks_convert_all(Clocks *clocks, ClockId clock, int64_t *times, ClockValues *values,
                        ClockScale *scale);

/* What to add to times on a clock, from `ns` up to but not including `until`. */
typedef struct {
    int64_t offset, until;
} ClockShift;

bool clocks_shift(Clocks *clocks, ClockId clock, int64_t ns, ClockShift *shift);
