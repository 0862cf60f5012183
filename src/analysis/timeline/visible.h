/* What a track shows at a resolution. The time taken follows the number of steps, not the number
 * of rows in the window. */
#pragma once

#include "analysis/timeline/timeline.h"

enum { TIMELINE_MOST_STEPS = 16384 };

typedef struct {
    int64_t start, end, step;
} TimelineWindow;

/* Fits a window into the recording. Fails if its step is too fine for it. */
bool timeline_fit_window(const Timeline *timeline, TimelineWindow *window, Error *err);

typedef struct {
    int64_t row, start, dur, depth;
    int64_t name, tag; /* Positions in `names`. */
    /* For an item shorter than a step: the percentage of that step which such items fill. */
    int64_t busy;
} VisibleItem;

typedef struct {
    VEC(VisibleItem) items; /* By depth and then time. */
    StringList names;
    bool has_tags, has_busy;
} VisibleItems;

/* Every item that is at least a step long, and one more for each step that has shorter ones. */
VisibleItems timeline_visible_items(Arena *arena, const Timeline *timeline,
                                    const TimelineTrack *track, TimelineWindow window);

/* From `start` on a counter is `last`, which `row` set, after ranging from `min` to `max`. */
typedef struct {
    int64_t row, start;
    double min, max, last;
} VisibleLevel;

typedef struct {
    VEC(VisibleLevel) steps;
    double lowest, highest; /* Over the whole recording. */
} VisibleLevels;

VisibleLevels timeline_visible_levels(Arena *arena, const Timeline *timeline,
                                      const TimelineTrack *track, TimelineWindow window);
