/* Every frame of an app, as `explain` finds and judges them. */
#pragma once

#include "analysis/explain/app_frames.h"

typedef struct {
    const char *app;
    FrameOverview overview;
    AppFrames frames;
} FrameList;

/* `app` is as in ExplainOptions, and may be NULL. */
bool frame_list_find(Arena *arena, const Model *model, const char *app, FrameList *list,
                     Error *err);

/* The names of the processes that seem to draw, found quickly. */
StringList frame_list_apps(Arena *arena, const Model *model);
