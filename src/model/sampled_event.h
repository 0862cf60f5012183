/* Rows of perf_event for formats that know an event by its name alone. */
#pragma once

#include "base/units.h"
#include "model/schema_profile.h"

/* Time that threads spent waiting, in nanoseconds. */
#define EVENT_NAME_OFF_CPU "off-cpu"
/* Nanoseconds that a runtime measured itself: on a CPU, and on the clock. */
#define EVENT_NAME_CPU_TIME "cpu-time"
#define EVENT_NAME_WALL_TIME "wall-time"

enum { SAMPLED_EVENTS_MAX = 4096 };

/* Adds a row whose unit and kind follow from a name such as "cpu-clock:u" or "cpu_core/cycles/". */
RowId sampled_event_add(Model *model, Bytes name);
/* Finds or adds an event that has stacks. At the limit, the last one stands for any others. */
RowId sampled_event_get(Model *model, Bytes name, Unit unit);
/* What a hybrid CPU's kinds of core have in common: "cycles:P" for "cpu_atom/cycles/P". An event
 * keeps its own name unless another kind of core has it too. */
Bytes sampled_event_shared_name(Arena *arena, const Model *model, RowId event);
/* What the event counts, in Perfetto's words: "ns", "cycles" and so on. Empty if unknown. */
Bytes sampled_event_timebase(const Model *model, RowId event);
/* Whether its samples say where a CPU's time went, rather than waits, faults or bytes. */
bool sampled_event_profiles_cpu(const Model *model, RowId event);
/* Also counts them in `stats`. Call it once for an event. */
void sampled_event_set_lost(Model *model, RowId event, int64_t count);
