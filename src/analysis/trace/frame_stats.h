/* The apps' frames on SurfaceFlinger's timeline, and their totals. */
#pragma once

#include "analysis/math/quantile.h"
#include "model/jank.h"
#include "model/model.h"

typedef struct {
    VEC(RowId) frames; /* Rows of frame_timeline: the actual frames of apps. */
    Numbers times;     /* The durations of the finished ones, sorted. */
    int64_t late, by_fault[FAULT_COUNT];
} FrameStats;

/* `in_app` narrows it; see analysis/facts/app.h. */
FrameStats frame_stats_measure(Arena *arena, const Model *model, const bool *in_app);
