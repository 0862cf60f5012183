/* Adds up a selected range of the timeline. Both functions return NULL on failure. */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/timeline/timeline.h"
#include "codec/document.h"

Document *timeline_totals(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                          Error *err);

/* The tracks' slices as stacks, and the samples of their threads. Without a thread's track, it
 * takes the samples of their CPUs, or else of their processes. */
Profile *timeline_profile(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                          Error *err);
