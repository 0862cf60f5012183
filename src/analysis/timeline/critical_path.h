/* What a thread was really waiting for. While it is blocked, its time belongs to the thread that
 * later woke it, and so on down the chain of wakers. A wait that an interrupt ended, or whose waker
 * is not certain, stays with the thread that waited. */
#pragma once

#include "analysis/timeline/details.h"

enum { CRITICAL_PATH_MOST_STEPS = 5000 };

typedef struct {
    VEC(ItemPlace) steps; /* Thread states in order of time, cut to their part in the path. */
    bool is_cut_short;
} CriticalPath;

/* Fails if the thread has no states. */
bool timeline_critical_path(Arena *arena, const Timeline *timeline, int64_t utid, int64_t start,
                            int64_t end, CriticalPath *path, Error *err);
