/* Two sets of runs side by side, as `sonde diff` has them. Only one is held open at a time. */
#include "analysis/compare/comparison.h"
#include "analysis/profile/flame.h"
#include "model/schema_core.h"
#include "serve/ui/routes.h"

enum { ROWS_OF_A_KIND = 15 };

typedef struct {
    Comparison *comparison;
    Runs *runs;
    StringList *warnings;
    Profile *profile; /* All its runs. NULL once one of them could not be added. */
} Side;

static bool add_run(const View *view, Error *err)
{
    Arena *arena = view->call->arena;
    Side *side = view->context;
    const char *title = ui_entry_title(arena, &view->entry);
    if (!comparison_add_run(arena, side->comparison, side->runs, view->model, err))
        return error_wrap(err, "%s", title);
    for (RowId row = 0; row < warning_row_count(view->model); row++) {
        const char *warning = model_cstring(view->model, warning_message(view->model, row));
        VEC_PUSH(arena, side->warnings, arena_printf(arena, "%s: %s", title, warning));
    }

    Error no_profile;
    ProfileOptions options = {.app = side->comparison->app};
    if (side->profile &&
        !(profile_is_in(view->model) &&
          profile_add_recording(side->profile, view->model, &options, &no_profile)))
        side->profile = NULL;
    return true;
}

/* The parameter `name` lists ids, with commas. */
static bool read_side(HttpCall *call, const char *name, Side *side, Error *err)
{
    Bytes ids = bytes_of(http_param(call, name, ""));
    if (ids.len == 0)
        return error_set(err, ERROR_USAGE, "a comparison needs a recording before and one after");
    side->profile = profile_new(call->arena);
    while (ids.len > 0) {
        if (!ui_with_recording(call, arena_cstring(call->arena, bytes_cut(&ids, ',')), add_run,
                               side, err))
            return false;
    }
    if (side->profile && !profile_main_measure(side->profile))
        side->profile = NULL;
    return true;
}

static bool read_basis(const HttpCall *call, FigureBasis *basis, Error *err)
{
    static const char *const NAMES[] = {
        [PER_RUN] = "run", [PER_SECOND] = "second", [PER_FRAME] = "frame"};
    const char *per = http_param(call, "per", NAMES[PER_RUN]);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcmp(per, NAMES[i]) == 0) {
            *basis = (FigureBasis)i;
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, "per is run, second or frame");
}

static bool compare(HttpCall *call, Error *err)
{
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD,
                             .app = http_param(call, "app", NULL)};
    comparison.is_system = !comparison.app && http_param_flag(call, "system");
    StringList warnings = {0};
    Side before = {.comparison = &comparison, .runs = &comparison.before, .warnings = &warnings};
    Side after = {.comparison = &comparison, .runs = &comparison.after, .warnings = &warnings};
    if (!read_basis(call, &comparison.basis, err) || !read_side(call, "before", &before, err) ||
        !read_side(call, "after", &after, err) || !comparison_run(call->arena, &comparison, err))
        return false;

    JsonWriter *json = &call->json;
    json_begin_object(json, NULL);
    json_put_string(json, "app", comparison.app);
    json_begin_array(json, "warnings");
    for (size_t i = 0; i < warnings.len; i++)
        json_put_string(json, NULL, warnings.items[i]);
    json_end_array(json);
    document_write_layout(comparison_document(call->arena, &comparison, ROWS_OF_A_KIND), json,
                          "sections");
    if (before.profile && after.profile) {
        Flame flame = {.profile = after.profile,
                       .baseline = before.profile,
                       .baseline_scale = comparison_baseline_scale(&comparison)};
        flame_write_json(call->arena, &flame, json, "profile");
    }
    json_end_object(json);
    return true;
}

const HttpRoute compare_routes[] = {
    {"GET", "/api/comparison", compare},
    {0},
};
