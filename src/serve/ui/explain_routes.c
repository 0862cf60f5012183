/* Findings and frames. */
#include "analysis/explain/explanation.h"
#include "analysis/explain/options.h"
#include "serve/ui/routes.h"

static bool findings(const View *view, Error *err)
{
    HttpCall *call = view->call;
    bool is_row = http_param(call, "row", NULL) != NULL;
    ExplainOptions options = {
        .app = http_param(call, "app", NULL),
        .launches = http_param_flag(call, "launches"),
        .has_frame = http_param(call, "frame", NULL) || is_row,
        .is_frame_row = is_row,
        .thread = http_param(call, "thread", NULL),
    };
    if (!http_param_int(call, is_row ? "row" : "frame", &options.frame, err) ||
        !http_param_int(call, "start", &options.start, err) ||
        !http_param_int(call, "end", &options.end, err) ||
        (options.launches && !explain_options_check(&options, err)))
        return false;

    const Explanation *explanation = explanation_find(call->arena, view->model, &options, err);
    if (explanation) {
        explanation_write_json(call->arena, explanation, &call->json);
        return true;
    }
    /* Unless something was asked for, a recording with nothing to explain just has no findings. */
    if (options.app || options.launches || options.has_frame || options.thread || options.start ||
        options.end || err->kind == ERROR_LIMIT)
        return false;
    out_text(call->out, "{\"findings\":[]}");
    return true;
}
UI_VIEW_ROUTE(findings)

static bool overview(const View *view, Error *err)
{
    HttpCall *call = view->call;
    ExplainOptions options = {.app = http_param(call, "app", NULL)};
    const Explanation *explanation = explanation_find(call->arena, view->model, &options, err);
    if (!explanation)
        return false;
    Document *document = document_new(call->arena);
    explanation_add_overview(call->arena, explanation, document);
    document_write_layout(document, &call->json, NULL);
    return true;
}
UI_VIEW_ROUTE(overview)

static bool frames(const View *view, Error *err)
{
    HttpCall *call = view->call;
    JsonWriter *json = &call->json;
    AppChoice app;
    if (!app_choose(call->arena, view->model, http_param(call, "app", NULL), NULL, &app, err))
        return false;
    FrameSet set = frames_select(call->arena, view->model, app.in_app);
    json_begin_object(json, NULL);
    json_put_string(json, "app", app.name);
    json_put_string(json, "method", set.frames.len ? frames_method_name(set.method) : NULL);
    json_begin_array(json, "frames");
    for (size_t i = 0; i < set.frames.len; i++) {
        const Frame *frame = set.frames.items[i];
        json_begin_object(json, NULL);
        frames_write_keys(json, view->model, frame, frame->lost);
        json_put_bool(json, "late", frame_is_late(frame));
        json_end_object(json);
    }
    json_end_array(json);
    json_put_int(json, "late", set.late);
    for (size_t i = 0; i < FRAME_QUANTILE_COUNT; i++)
        json_put_real(json, set.quantiles[i].key, set.quantiles[i].dur);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(frames)

const HttpRoute explain_routes[] = {
    {"GET", "/api/recordings/*/findings", findings_route},
    {"GET", "/api/recordings/*/overview", overview_route},
    {"GET", "/api/recordings/*/frames", frames_route},
    {0},
};
