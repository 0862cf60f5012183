/* Findings and frames. */
#include "analysis/explain/frame_list.h"
#include "analysis/math/quantile.h"
#include "model/schema_trace.h"
#include "serve/ui/routes.h"

static bool findings(const View *view, Error *err)
{
    HttpCall *call = view->call;
    ExplainOptions options = {
        .app = http_param(call, "app", NULL),
        .has_frame = http_param(call, "frame", NULL) != NULL,
        .thread = http_param(call, "thread", NULL),
    };
    if (!http_param_int(call, "frame", &options.frame, err) ||
        !http_param_int(call, "start", &options.start, err) ||
        !http_param_int(call, "end", &options.end, err))
        return false;

    const Explanation *explanation = explanation_find(call->arena, view->model, &options, err);
    if (explanation) {
        explanation_write_json(call->arena, explanation, &call->json);
        return true;
    }
    /* Unless something was asked for, a recording with nothing to explain just has no findings. */
    if (options.app || options.has_frame || options.thread || options.start || options.end ||
        err->kind == ERROR_LIMIT)
        return false;
    out_text(call->out, "{\"findings\":[]}");
    return true;
}
UI_VIEW_ROUTE(findings)

static void write_frame(const Model *model, const AppFrame *frame, JsonWriter *json)
{
    FrameTimelineRow entry = {0};
    if (frame->entry != NO_ROW)
        entry = frame_timeline_row(model, frame->entry);
    json_begin_object(json, NULL);
    json_put_int(json, "id", frame->id);
    json_put_int(json, "ts", frame->span.start);
    json_put_int(json, "duration_ns", wrapping_sub(frame->span.end, frame->span.start));
    json_put_bool(json, "late", frame->is_late);
    json_put_int(json, "lost_ns", frame->is_late ? frame->lost : 0);
    json_put_text(json, "jank_tag", model_text(model, entry.jank_tag));
    json_put_text(json, "jank_type", model_text(model, entry.jank_type));
    json_put_text(json, "layer", model_text(model, entry.layer_name));
    json_end_object(json);
}

static bool frames(const View *view, Error *err)
{
    HttpCall *call = view->call;
    JsonWriter *json = &call->json;
    FrameList list;
    if (!frame_list_find(call->arena, view->model, http_param(call, "app", NULL), &list, err))
        return false;
    Numbers times = {0};
    json_begin_object(json, NULL);
    json_put_string(json, "app", list.app);
    json_put_string(json, "method", list.overview.method);
    json_begin_array(json, "frames");
    for (size_t i = 0; i < list.frames.len; i++) {
        const AppFrame *frame = &list.frames.items[i];
        write_frame(view->model, frame, json);
        VEC_PUSH(call->arena, &times, (double)frame->span.end - (double)frame->span.start);
    }
    json_end_array(json);
    json_put_int(json, "late", list.overview.late);
    json_put_real(json, "p50_ns", quantile_median(&times));
    json_put_real(json, "p90_ns", quantile_of_sorted(&times, 0.9));
    json_put_real(json, "p99_ns", quantile_of_sorted(&times, 0.99));
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(frames)

const HttpRoute explain_routes[] = {
    {"GET", "/api/recordings/*/findings", findings_route},
    {"GET", "/api/recordings/*/frames", frames_route},
    {0},
};
