/* A quick way through the kernel's commonest events other than compact ones: the edges of threads'
 * slices, and counters' values. It takes an event only if that adds no thread, track or string. */
#pragma once

#include "import/kernel/kernel_event.h"
#include "import/perfetto/timeline.h"

typedef struct RoutineEvents RoutineEvents;

/* Lives as long as the trackers. */
RoutineEvents *routine_events_new(const Trackers *trackers, const KernelRoute *routes);

/* Returns the first item that it left. Every event must count, and no system call be under way. It
 * reads ITEM_PREFETCH_DISTANCE items past `end`. */
const Item *routine_events_replay(RoutineEvents *routine, const Item *item, const Item *end);
/* Call it after an item that was left has been replayed, and has added one counter's value. Others
 * like it may then be routine. */
void routine_events_learn_counter(RoutineEvents *routine, const Item *item);
