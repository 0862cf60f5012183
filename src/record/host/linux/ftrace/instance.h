/* A tracefs instance of Sonde's own: its buffers, clock and events are apart from other tracers'.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    Arena *arena;
    int root;   /* Of tracefs. */
    int folder; /* Of the instance, which has the same layout. */
    const char *path;
} Instance;

/* Makes one with tracing off. Freeing `arena` removes it. If Sonde is killed the kernel stops it
 * and frees its buffers, and the next call removes its folder. NULL on failure. */
Instance *instance_new(Arena *arena, Error *err);

/* Writes to one of its files. */
bool instance_set(const Instance *instance, const char *file, const char *value, Error *err);
/* A descriptor that lasts as long as the instance, or -1. */
int instance_open(const Instance *instance, const char *file, int flags, Error *err);
