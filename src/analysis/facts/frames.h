/* sonde_frame: every finished frame of every process, found by the best method that the trace
 * allows for that process. docs/facts.md defines the methods and the measures. */
#pragma once

#include "analysis/android/ui_frames.h"
#include "analysis/facts/pacing.h"
#include "codec/json_writer.h"
#include "model/jank.h"

/* Best first. */
typedef enum {
    FRAMES_TIMELINE,
    FRAMES_CHOREOGRAPHER,
    FRAMES_FLUTTER,
    FRAMES_SWAPS,
    FRAME_METHOD_COUNT
} FrameMethod;

/* The part of an engine that made a frame late. The first two are Flutter's. */
typedef enum {
    BOUND_UNKNOWN,
    BOUND_UI,
    BOUND_RASTER,
    BOUND_GAME,
    BOUND_RENDER,
    BOUND_GPU,
    FRAME_BOUND_COUNT
} FrameBound;

typedef struct {
    RowId id;       /* Its row of sonde_frame. */
    int64_t number; /* Its vsync id, which other layers may share, or else a count from 1. */
    FrameMethod method;
    Upid upid;
    Utid utid; /* The thread that began it, or NO_ROW. */

    TimeSpan span;
    /* `span`, with any wait to begin before it, and any time that the compositor lost after it. */
    TimeSpan whole;
    int64_t app_end;  /* From here to the end of `whole`, the compositor had it. */
    int64_t overrun;  /* The app's end past its deadline. CELL_NULL if that is unknown. */
    int64_t deadline; /* For the end of `whole`. */
    JankFault fault;  /* FAULT_NOBODY unless it is late. */
    /* The last part of `whole` that is past the deadline, and past the app's earlier frames. */
    int64_t lost;
    int64_t interval; /* Since the frame before, where that shows the pace. Otherwise zero. */

    const UiFrame *ui; /* NULL if the trace has no slices for it. */
    RowId entry;       /* Its row of frame_timeline, or NO_ROW. */
    RowId slice;       /* Its slice on the timeline, its doFrame, its build or its swap. */
    FrameBound bound;
    RowId first_draw, last_draw; /* With `ui`: those of its drawings that are of this layer. */

    /* Only for FRAMES_FLUTTER. */
    RowId raster;  /* The slice that drew it. */
    int64_t built; /* When the UI thread had done with it. */
    int64_t ui_dur, render_dur;
} Frame;

typedef VEC(Frame) Frames;

extern const Derivation frames_derivation;

/* In order of time. */
static inline const Frames *frames_of(const Model *model)
{
    return derived_of(model, &frames_derivation)->value;
}

static inline bool frame_is_late(const Frame *frame)
{
    return frame->fault != FAULT_NOBODY;
}

/* A NULL pointer without a frame timeline. */
static inline Bytes frame_layer(const Model *model, const Frame *frame)
{
    return model_text(
        model, frame->entry == NO_ROW ? NO_STR : frame_timeline_layer_name(model, frame->entry));
}

/* Writes the keys that every list of frames has. `lost` may differ from the frame's own. */
void frames_write_keys(JsonWriter *json, const Model *model, const Frame *frame, int64_t lost);

/* "frame_timeline", "choreographer", "flutter" or "buffer_swaps". */
const char *frames_method_name(FrameMethod method);
/* "ui", "raster", "game", "render" or "gpu"; and "the UI thread" and so on. NULL if unknown. */
const char *frames_bound_name(FrameBound bound);
const char *frames_bound_title(FrameBound bound);

enum { FRAME_QUANTILE_COUNT = 3 };

/* The frames that an app's figures are made of, and those figures. */
typedef struct {
    FrameMethod method;
    VEC(const Frame *) frames; /* In order of time. */
    Numbers durations;         /* Sorted. */
    int64_t late, by_fault[FAULT_COUNT], by_bound[FRAME_BOUND_COUNT];
    Numbers ui_durations, raster_durations; /* Sorted. Only Flutter's frames have them. */
    struct {
        const char *key; /* "p50_ns" */
        int percent;     /* 50, 90 and 99. */
        double dur;      /* NaN without frames. */
    } quantiles[FRAME_QUANTILE_COUNT];
    Pace pace;
} FrameSet;

/* Durations from different methods do not mix. An app's set has the method of most of its frames;
 * that of the whole system, for a NULL `in_app`, is on the timeline if there is one. */
FrameSet frames_select(Arena *arena, const Model *model, const bool *in_app);
