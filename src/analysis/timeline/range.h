/* Adds up a selected range of the timeline. Both functions return NULL on failure. */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/timeline/timeline.h"
#include "codec/document.h"

Document *timeline_totals(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                          Error *err);

/* The samples of the tracks' threads, and the tracks' slices as stacks. */
Profile *timeline_profile(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                          Error *err);
