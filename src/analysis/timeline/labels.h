/* Names for people. They live in `arena` or in the model. */
#pragma once

#include "analysis/timeline/timeline.h"

const char *label_thread(Arena *arena, const Model *model, Utid utid);
const char *label_process(Arena *arena, const Model *model, Upid upid);
const char *label_state(const Model *model, StrId state);
const char *label_log_level(int64_t priority);
const char *label_item(Arena *arena, const Model *model, TimelineKind kind, RowId row);
/* "RenderThread 12 in com.example 10" */
const char *label_track(Arena *arena, const Timeline *timeline, uint32_t track);
