/* The app's frames, by the best method that the trace allows: SurfaceFlinger's timeline, then
 * Choreographer's slices, then the intervals between buffer swaps. */
#pragma once

#include "analysis/explain/inquiry.h"

typedef struct {
    int64_t id;
    TimeSpan span;
    int64_t app_end; /* From here to the span's end, the compositor had it. */
    bool is_late, by_compositor;
    int64_t lost;
    const UiFrame *ui; /* NULL if the trace has no slices for it. */
    Utid thread;       /* To account for when there is no `ui`. */
    Cause work;
    RowId entry; /* Its row of frame_timeline, or NO_ROW. */
} AppFrame;

typedef VEC(AppFrame) AppFrames;

/* Also fills the explanation's overview of frames. */
AppFrames app_frames_find(const Inquiry *inquiry);

/* Whether a slice of this name hands a finished buffer to the compositor. */
bool app_frames_is_swap(Bytes name);
