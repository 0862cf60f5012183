/* The part of growth.h that reads processes' memory counters. */
#pragma once

#include "analysis/heap/growth.h"

typedef struct MemoryCounters MemoryCounters;

MemoryCounters *growth_counters_read(Arena *arena, const Model *model, const bool *in_app);
/* Adds a pool for each counter that was followed for a second or more. */
void growth_counters_add_pools(Arena *arena, const MemoryCounters *counters, Growth *growth);
/* As GrowthPool.last_rss_bytes, at any time. */
int64_t growth_counters_rss(const MemoryCounters *counters, Upid upid, int64_t ts);
