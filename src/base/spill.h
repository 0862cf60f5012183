/* Decides whether a large block of an arena is ordinary memory or is spilled.
 *
 * A spilled block is the mapping of a private, nameless file in the cache's folder. The system
 * keeps as much of it in memory as there is room for, and it counts against no limit on memory.
 * Blocks are spilled only once the process holds much of what it may have, which is the least of
 * `ulimit -d`, its cgroup's or job's limit, and the free memory. SONDE_MEMORY stands in for all. */
#pragma once

#include "base/error.h"

/* Counts the ordinary memory that arenas hold. Any thread may call these. */
void spill_count_taken(size_t size);
void spill_count_returned(size_t size);

/* Whether a block of `size` should be spilled, if it would add `growth` to ordinary memory. */
bool spill_is_wanted(size_t size, size_t growth);
/* Whether ordinary memory can still grow by so much, for a block that could not be spilled. */
bool spill_can_do_without(size_t growth);

/* Zeroed, with its room on the disk set aside. NULL on failure. */
void *spill_allocate(size_t size, Error *err);
void spill_free(void *block, size_t size);
