/* Two recordings side by side, as `sonde diff` has them. Only one is held open at a time. */
#include "analysis/compare/comparison.h"
#include "analysis/profile/flame.h"
#include "analysis/profile/shared.h"
#include "serve/ui/routes.h"

enum { ROWS_OF_A_KIND = 15 };

typedef struct {
    Comparison comparison;
    const Profile *profiles[2]; /* Before and after. NULL where there is none. */
} Sides;

static bool read_side(const View *view, Error *err)
{
    Arena *arena = view->call->arena;
    Sides *sides = view->context;
    Comparison *comparison = &sides->comparison;
    bool is_after = comparison->before.len > 0;
    if (!comparison_add_run(arena, comparison, is_after ? &comparison->after : &comparison->before,
                            view->model, err))
        return error_wrap(err, "%s", ui_entry_title(arena, &view->entry));

    Error no_profile;
    sides->profiles[is_after] = profile_shared(view->model, comparison->app, &no_profile);
    return true;
}

static bool compare(HttpCall *call, Error *err)
{
    const char *before = http_param(call, "before", NULL);
    const char *after = http_param(call, "after", NULL);
    if (!before || !after)
        return error_set(err, ERROR_USAGE, "a comparison needs a recording before and one after");
    Sides sides = {
        {.threshold = COMPARISON_DEFAULT_THRESHOLD, .app = http_param(call, "app", NULL)}};
    sides.comparison.is_system = !sides.comparison.app && http_param_flag(call, "system");
    if (!ui_with_recording(call, before, read_side, &sides, err) ||
        !ui_with_recording(call, after, read_side, &sides, err) ||
        !comparison_run(call->arena, &sides.comparison, err))
        return false;

    JsonWriter *json = &call->json;
    json_begin_object(json, NULL);
    json_put_string(json, "app", sides.comparison.app);
    document_write_layout(comparison_document(call->arena, &sides.comparison, ROWS_OF_A_KIND), json,
                          "sections");
    if (sides.profiles[0] && sides.profiles[1]) {
        Flame flame = {sides.profiles[1], .baseline = sides.profiles[0],
                       .baseline_scale = comparison_baseline_scale(&sides.comparison)};
        flame_write_json(call->arena, &flame, json, "profile");
    }
    json_end_object(json);
    return true;
}

const HttpRoute compare_routes[] = {
    {"GET", "/api/comparison", compare},
    {0},
};
