/* Decodes what the first pass indexed, and merges it with what that queued, in windows of time. */
#pragma once

#include "base/stages.h"
#include "import/perfetto/window_items.h"

/* Stages that follow the merge's own. Their batches are the windows. */
typedef struct {
    /* The first, which is ordered. The items last through the other stages, but what they point to
     * only through this one. */
    bool (*replay)(const StageWork *work, const WindowItems *items, double progress, Error *err);
    const Stage *later_stages;
    size_t later_count, batch_size;
    void *context;
} WindowSink;

bool merge_run(Timeline *timeline, const WindowSink *sink, Error *err);
