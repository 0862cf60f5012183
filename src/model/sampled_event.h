/* Rows of perf_event for formats that know an event by its name alone. */
#pragma once

#include "model/schema_profile.h"

/* Time that threads spent waiting, in nanoseconds. */
#define EVENT_NAME_OFF_CPU "off-cpu"

enum { SAMPLED_EVENTS_MAX = 4096 };

/* Adds a row whose unit and kind follow from a name such as "cpu-clock:u" or "cpu_core/cycles/". */
RowId sampled_event_add(Model *model, Bytes name);
/* Also counts them in `stats`. Call it once for an event. */
void sampled_event_set_lost(Model *model, RowId event, int64_t count);
