/* The ways to find frames, for frames_find.c. Each appends them in order of time, and leaves `id`
 * and `lost` unset. All but the first are for one process. */
#pragma once

#include "analysis/facts/frames.h"
#include "base/clock.h"

#define SIXTY_HZ (NS_PER_SECOND / 60.0)

typedef VEC(const UiFrame *) UiFrameList;

/* `entries` are finished actual frames in frame_timeline, and `ui` is by process. `frames` must
 * have room for them. */
void frames_from_timeline(Lookup *lookup, RowList entries, const UiFrameList *ui, Frames *frames);
void frames_from_choreographer(Lookup *lookup, UiFrameList ui, bool only_drawn, Frames *frames);
/* `swaps` are the outermost ones of one thread. */
void frames_from_swaps(Lookup *lookup, RowList swaps, Frames *frames);

/* For each of these slices, the interval at which those around it begin. */
const double *frames_pace_of(Lookup *lookup, RowList slices);
/* Sets the frame's interval, unless the app paused after the one before. */
void frames_follow(const Frame *before, Frame *frame, int64_t period);

bool frames_was_dropped(const Model *model, const Frame *frame);
/* When the compositor's frame that held it was on screen. CELL_NULL if the trace does not say. */
int64_t frames_shown_at(Lookup *lookup, const Frame *frame);
