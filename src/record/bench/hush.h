/* Keeps dozens of recordings from each telling their own story. Until the arena is freed, the
 * monitor shows one step as its progress, passes each warning on once, and drops other notices.
 * It is the same monitor throughout, so a stop still reaches everything. */
#pragma once

#include "base/intmap.h"
#include "base/monitor.h"

typedef struct {
    Arena *arena;
    Monitor *monitor;
    Monitor listener; /* The monitor as it was. */
    IntMap warned;
    const char *step;
} Hush;

/* `monitor` is not NULL. */
void hush_begin(Hush *hush, Arena *arena, Monitor *monitor);
/* `step` is borrowed until the next call. */
void hush_show(Hush *hush, const char *step);
/* A notice that does get through. */
void hush_say(Hush *hush, const char *text);
