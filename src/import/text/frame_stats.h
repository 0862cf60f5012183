/* The rows of `dumpsys gfxinfo PACKAGE framestats`: when each stage of a frame began. They become
 * the slices that a system trace has for the same stages. */
#pragma once

#include "base/vec.h"
#include "model/stated_figures.h"
#include "model/trackers.h"

enum { FRAME_STATS_MOST_COLUMNS = 40 };

/* All zeros but for the first two is an empty one. */
typedef struct {
    Trackers *trackers;
    StatedFigures *figures;
    uint8_t fields[FRAME_STATS_MOST_COLUMNS]; /* What each column holds. */
    size_t column_count;
    VEC(struct TimedFrame) frames;
    int64_t unusable;
} FrameStats;

void frame_stats_read_header(FrameStats *stats, Bytes line);
void frame_stats_read_row(FrameStats *stats, Upid upid, Bytes line);
void frame_stats_finish(FrameStats *stats);
