#include "analysis/facts/frames.h"

#include "analysis/facts/app.h"

const char *frames_method_name(FrameMethod method)
{
    static const char *const names[] = {"frame_timeline", "choreographer", "flutter",
                                        "buffer_swaps"};
    return names[method];
}

static const struct {
    const char *name, *title;
} bounds[FRAME_BOUND_COUNT] = {
    [BOUND_UI] = {"ui", "the UI thread"},       [BOUND_RASTER] = {"raster", "the raster thread"},
    [BOUND_GAME] = {"game", "the game thread"}, [BOUND_RENDER] = {"render", "the render thread"},
    [BOUND_GPU] = {"gpu", "the GPU"},
};

const char *frames_bound_name(FrameBound bound)
{
    return bounds[bound].name;
}

const char *frames_bound_title(FrameBound bound)
{
    return bounds[bound].title;
}

void frames_write_keys(JsonWriter *json, const Model *model, const Frame *frame, int64_t lost)
{
    FrameTimelineRow entry = {0};
    if (frame->entry != NO_ROW)
        entry = frame_timeline_row(model, frame->entry);
    json_put_int(json, "id", frame->number);
    json_put_int(json, "row", frame->id);
    json_put_int(json, "ts", frame->span.start);
    json_put_int(json, "duration_ns", span_length(frame->span));
    json_put(json, "overrun_ns", value_optional(frame->overrun));
    json_put_int(json, "lost_ns", lost);
    json_put(json, "bound_by", value_string(frames_bound_name(frame->bound)));
    json_put_text(json, "jank_tag", model_text(model, entry.jank_tag));
    json_put_text(json, "jank_type", model_text(model, entry.jank_type));
    json_put_text(json, "layer", model_text(model, entry.layer_name));
}

static FrameMethod choose_method(const Frames *all, const bool *in_app)
{
    size_t counts[FRAME_METHOD_COUNT] = {0};
    for (size_t i = 0; i < all->len; i++)
        counts[all->items[i].method] += app_has_process(in_app, all->items[i].upid);
    FrameMethod best = FRAMES_TIMELINE;
    for (FrameMethod method = best; method < FRAME_METHOD_COUNT; method++)
        if (counts[method] > counts[best] && (in_app || counts[FRAMES_TIMELINE] == 0))
            best = method;
    return best;
}

FrameSet frames_select(Arena *arena, const Model *model, const bool *in_app)
{
    const Frames *all = frames_of(model);
    FrameSet set = {.method = choose_method(all, in_app),
                    .quantiles = {{"p50_ns", 50}, {"p90_ns", 90}, {"p99_ns", 99}}};
    Numbers durations = {0}, intervals = {0};
    for (size_t i = 0; i < all->len; i++) {
        const Frame *frame = &all->items[i];
        if (frame->method != set.method || !app_has_process(in_app, frame->upid))
            continue;
        VEC_PUSH(arena, &set.frames, frame);
        VEC_PUSH(arena, &durations, (double)span_length(frame->span));
        set.by_fault[frame->fault]++;
        set.by_bound[frame->bound]++;
        if (frame->method == FRAMES_FLUTTER) {
            VEC_PUSH(arena, &set.ui_durations, (double)frame->ui_dur);
            VEC_PUSH(arena, &set.raster_durations, (double)frame->render_dur);
        }
        set.late += frame_is_late(frame);
        if (in_app && frame->interval) /* Several apps together keep no pace. */
            VEC_PUSH(arena, &intervals, (double)frame->interval);
    }
    quantile_sort(&durations);
    set.durations = durations;
    quantile_sort(&set.ui_durations);
    quantile_sort(&set.raster_durations);
    for (size_t i = 0; i < FRAME_QUANTILE_COUNT; i++)
        set.quantiles[i].dur = quantile_of_sorted(&durations, set.quantiles[i].percent / 100.0);
    set.pace = pacing_describe(arena, &intervals);
    return set;
}
