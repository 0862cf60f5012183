/* The three ways to find one process's frames, for frames_derived.c. Each appends them in order of
 * time, and leaves `id` and `lost` unset. */
#pragma once

#include "analysis/facts/frames.h"
#include "base/clock.h"

#define SIXTY_HZ (NS_PER_SECOND / 60.0)

typedef VEC(const UiFrame *) UiFrameList;

/* `entries` are the process's finished actual frames in frame_timeline. */
void frames_from_timeline(Lookup *lookup, RowList entries, UiFrameList ui, Frames *frames);
void frames_from_choreographer(Lookup *lookup, UiFrameList ui, bool only_drawn, Frames *frames);
/* `swaps` are the outermost ones of one thread. */
void frames_from_swaps(Lookup *lookup, RowList swaps, Frames *frames);
