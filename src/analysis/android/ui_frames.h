/* The frames of Android's view system: each Choreographer#doFrame, with the RenderThread's
 * drawing of it and its entries on SurfaceFlinger's timeline.
 *
 * From Android 12 the slices carry a vsync id that ties them together. Before that, a drawing
 * belongs to its process's latest doFrame. */
#pragma once

#include "analysis/trace/lookup.h"

enum { FRAMES_WORTH_A_THREAD = 4096 };

typedef struct {
    int64_t token; /* The vsync id, or zero. */
    Upid upid;
    RowId do_frame;
    RowId first_draw, last_draw; /* Slices; NO_ROW if nothing needed drawing. */
    RowId actual, expected;      /* The first such rows of frame_timeline, or NO_ROW. */
    uint32_t draw_count, actual_count;
    /* As the timeline has it, or else from doFrame to the end of drawing. */
    int64_t ts, dur;
    RowList later_draws; /* After `first_draw`. Each window has its own. */
} UiFrame;

typedef struct {
    VEC(UiFrame) frames;     /* In order of time. */
    struct UiFrameKey *keys; /* By process, token and time. */
    size_t *key_starts;      /* For each process, and then the end. */
    size_t process_count;
    VEC(const UiFrame *) drawn; /* By process, and then by time. */
} UiFrames;

extern const Derivation ui_frames_derived;

static inline const UiFrames *ui_frames_of(const Model *model)
{
    return derived_of(model, &ui_frames_derived)->value;
}

/* For that derivation. */
UiFrames ui_frames_find(Arena *arena, Lookup *lookup);

/* The process's frame with this vsync id that starts nearest to `ts`, or NULL. */
UiFrame *ui_frames_by_token(const UiFrames *frames, Upid upid, int64_t token, int64_t ts);
/* The process's first frame with a drawing that starts at or after `ts`, or NULL. */
const UiFrame *ui_frames_first_drawn(const UiFrames *frames, const Lookup *lookup, Upid upid,
                                     int64_t ts);
/* The same, but a frame that is still on its way to the screen at `ts` counts too. */
const UiFrame *ui_frames_first_unfinished(const UiFrames *frames, const Lookup *lookup, Upid upid,
                                          int64_t ts);
