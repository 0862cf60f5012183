/* What a counter's values mean. Recorders put the unit in a name's ending, a track's type or a
 * column, and often count in thousandths or millionths of it. */
#pragma once

#include "analysis/timeline/idle_names.h"
#include "base/units.h"
#include "model/schema_trace.h"

typedef struct {
    Unit unit;
    double scale; /* Turns a recorded value into the unit or the symbol. */
    /* For UNIT_COUNT: "Hz", "%" and so on, COUNTER_IDLE, or "" for a plain number. */
    const char *symbol;
    /* A power rail counts the energy used since boot, which would draw as a flat line. So its level
     * is the rise in a second, up to its next value. */
    bool is_rate;
    const IdleNames *idle_names; /* Or NULL. */
} CounterUnit;

/* The symbol of a CPU's idle state: 0 is the shallowest, and -1 is active. */
#define COUNTER_IDLE "idle"

CounterUnit counter_unit_of(const Model *model, const TrackRow *track);

/* A recorded value as it is drawn: finite, and with the kernel's unsigned "not idle" as -1. */
double counter_unit_level(CounterUnit unit, double value);

/* "1.80 GHz". The result lives in `arena`. */
const char *counter_unit_format(Arena *arena, CounterUnit unit, double level);
