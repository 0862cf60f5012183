/* What a recording holds, its summary and its profile. */
#include <inttypes.h>

#include "analysis/facts/app.h"
#include "analysis/profile/annotate.h"
#include "analysis/profile/flame.h"
#include "analysis/summary/summary.h"
#include "analysis/timeline/range.h"
#include "model/companion.h"
#include "model/schema_core.h"
#include "serve/ui/routes.h"

static void put_if(JsonWriter *json, bool condition, const char *word)
{
    if (condition)
        json_put_string(json, NULL, word);
}

static void put_app(JsonWriter *json, const AppCandidate *app)
{
    json_put_string(json, "name", app->name);
    json_put_string(json, "selector", app->selector);
}

static bool put_app_choices(const View *view, Error *err)
{
    Arena *arena = view->call->arena;
    JsonWriter *json = &view->call->json;
    AppChoice choice;
    if (!app_choose(arena, view->model, NULL, NULL, &choice, err))
        return false;
    const AppCandidates *all = app_candidates(view->model);
    StrPool *listed = strpool_new(arena);
    const AppCandidate *chosen = NULL;
    json_begin_array(json, "candidates");
    for (size_t i = 0, count = 0; i < all->len; i++) {
        const AppCandidate *candidate = &all->items[i];
        if (choice.in_app && candidate->upid == choice.upid)
            chosen = candidate;
        if (strpool_intern_cstring(listed, candidate->selector).index <= count)
            continue;
        count++;
        json_begin_object(json, NULL);
        put_app(json, candidate);
        json_end_object(json);
    }
    json_end_array(json);
    if (chosen) {
        json_begin_object(json, "guessed_app");
        put_app(json, chosen);
        json_put_string(json, "reason", app_reason_name(choice.reason));
        json_end_object(json);
    }
    return true;
}

StringList ui_warnings(const View *view)
{
    Arena *arena = view->call->arena;
    StringList warnings = {0};
    if (view->entry.folder && library_is_being_made(&view->entry)) {
        VEC_PUSH(arena, &warnings,
                 "this is still being recorded, so events and names may be missing until it ends");
        return warnings;
    }
    for (RowId row = 0; row < warning_row_count(view->model); row++)
        VEC_PUSH(arena, &warnings, model_cstring(view->model, warning_message(view->model, row)));
    return warnings;
}

static bool describe(const View *view, Error *err)
{
    const Model *model = view->model;
    JsonWriter *json = &view->call->json;
    json_begin_object(json, NULL);
    ui_put_entry(view->call, &view->entry);
    json_put_text(json, "format", notes_text(model, METADATA_FORMAT_TITLE));
    TimeSpan bounds = notes_bounds(model);
    json_put_int(json, "origin", bounds.start);
    json_put_string(json, "exact_origin",
                    arena_printf(view->call->arena, "%" PRId64, bounds.start));
    json_put_int(json, "duration", wrapping_sub(bounds.end, bounds.start));

    StringList apps = app_list_drawing(view->call->arena, model);
    json_begin_array(json, "apps");
    for (size_t i = 0; i < apps.len; i++)
        json_put_string(json, NULL, apps.items[i]);
    json_end_array(json);

    if (!put_app_choices(view, err))
        return false;

    json_put_bool(json, "takes_companions", companion_is_welcome(model));
    json_begin_array(json, "views");
    put_if(json, true, "summary");
    put_if(json, timeline_is_in(model), "timeline");
    put_if(json, apps.len > 0, "frames");
    put_if(json, profile_is_in(model), "flame");
    put_if(json, ui_has_java_heap(model), "classes");
    put_if(json, true, "sql");
    json_end_array(json);

    bool has_file = strcmp(view->entry.path, "-") != 0;
    bool is_instruments = ui_instruments_trace(view->call->arena, &view->entry) != NULL;
    json_begin_array(json, "opens_in");
    /* Perfetto would be given the whole archive. */
    bool is_in_archive = strchr(view->entry.id, '#') && !ui_is_set(&view->entry);
    put_if(json, has_file && !is_instruments && !is_in_archive, "perfetto");
    put_if(json, is_instruments, "instruments");
    put_if(json, has_file, "folder");
    json_end_array(json);

    json_begin_array(json, "warnings");
    StringList warnings = ui_warnings(view);
    for (size_t i = 0; i < warnings.len; i++)
        json_put_string(json, NULL, warnings.items[i]);
    json_end_array(json);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(describe)

static bool summary(const View *view, Error *err)
{
    HttpCall *call = view->call;
    SummaryOptions options = {.app = http_param(call, "app", NULL)};
    const Document *document = summary_of(call->arena, view->model, &options, err);
    if (document)
        document_write_layout(document, &call->json, NULL);
    return document != NULL;
}
UI_VIEW_ROUTE(summary)

static const Profile *read_profile(const View *view, Error *err)
{
    HttpCall *call = view->call;
    if (!http_param(call, "tracks", NULL) && !http_param(call, "start", NULL) &&
        !http_param(call, "end", NULL))
        return profile_read(call->arena, view->model, &(ProfileOptions){.for_page = true}, err);
    TimelineRange range;
    if (!ui_read_range(view, &range, err))
        return NULL;
    return timeline_profile(call->arena, timeline_of(view->model), &range, err);
}

static bool profile(const View *view, Error *err)
{
    HttpCall *call = view->call;
    Flame flame = {read_profile(view, err), .title = ui_entry_title(call->arena, &view->entry)};
    if (flame.profile)
        flame_write_json(call->arena, &flame, &call->json, NULL);
    return flame.profile != NULL;
}
UI_VIEW_ROUTE(profile)

static bool folded(const View *view, Error *err)
{
    HttpCall *call = view->call;
    ProfileOptions options = {.measure = http_param(call, "measure", NULL)};
    if (!http_param_int(call, "dump", &options.dump, err))
        return false;
    Flame flame = {profile_read(call->arena, view->model, &options, err)};
    if (!flame.profile)
        return false;
    call->content_type = "text/plain; charset=utf-8";
    call->download_name =
        arena_printf(call->arena, "%s.folded", ui_entry_title(call->arena, &view->entry));
    flame_write_folded(call->arena, &flame, call->out);
    return true;
}
UI_VIEW_ROUTE(folded)

static bool annotations(const View *view, Error *err)
{
    enum { MOST_NAMESAKES = 20 };
    HttpCall *call = view->call;
    const Ui *ui = call->context;
    const char *function = http_param(call, "function", NULL);
    if (!function)
        return error_set(err, ERROR_USAGE, "the parameter function is missing");
    ProfileOptions options = {.by_line = true, .by_address = true};
    VEC_PUSH(call->arena, &options.symbols, function);
    if (!http_param_int(call, "dump", &options.dump, err))
        return false;
    AnnotateRequest request = {.profile = profile_read(call->arena, view->model, &options, err),
                               .model = view->model,
                               .symbols = recording_symbol_options(view->model),
                               .sources = ui->sources,
                               .most = MOST_NAMESAKES};
    const Annotations *found = request.profile ? annotate(call->arena, &request, err) : NULL;
    if (found)
        annotations_write_json(found, &call->json, NULL);
    return found != NULL;
}

static bool annotations_route(HttpCall *call, Error *err)
{
    return ui_with_lines(call, call->wildcards[0], annotations, err);
}

const HttpRoute view_routes[] = {
    {"GET", "/api/recordings/*", describe_route},
    {"GET", "/api/recordings/*/summary", summary_route},
    {"GET", "/api/recordings/*/profile", profile_route},
    {"GET", "/api/recordings/*/folded", folded_route},
    {"GET", "/api/recordings/*/annotations", annotations_route},
    {0},
};
