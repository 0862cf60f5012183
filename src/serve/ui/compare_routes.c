/* Two sets of runs side by side, as `sonde diff` has them. Only one is held open at a time. */
#include "analysis/compare/comparison.h"
#include "analysis/profile/flame.h"
#include "model/schema_core.h"
#include "record/bench/set_comparison.h"
#include "serve/ui/routes.h"

enum { ROWS_OF_A_KIND = 15 };

typedef struct {
    Comparison *comparison;
    Runs *runs;
    StringList *warnings;
    Profile *profile; /* All its runs. NULL once one of them could not be added. */
    size_t profile_count;
    const RunSet *set; /* The last that it took runs from, or NULL. */
} Side;

static void add_stacks(Side *side, const Model *model, const char *app)
{
    Error no_profile;
    ProfileOptions options = {.app = app};
    if (side->profile && !(profile_is_in(model) &&
                           profile_add_recording(side->profile, model, &options, &no_profile)))
        side->profile = NULL;
    side->profile_count++;
}

static bool add_run(const View *view, Error *err)
{
    Arena *arena = view->call->arena;
    Side *side = view->context;
    const char *title = ui_entry_title(arena, &view->entry);
    if (!comparison_add_run(arena, side->comparison, side->runs, view->model, err))
        return error_wrap(err, "%s", title);
    StringList warnings = ui_warnings(view);
    for (size_t i = 0; i < warnings.len; i++)
        VEC_PUSH(arena, side->warnings, arena_printf(arena, "%s: %s", title, warnings.items[i]));
    add_stacks(side, view->model, side->comparison->app);
    return true;
}

static bool add_set(HttpCall *call, Side *side, SetChoice choice, const RunSet *other, Error *err)
{
    const Ui *ui = call->context;
    OpenOptions open = ui->recordings.options;
    open.monitor = NULL;
    if (!set_comparison_add_side(call->arena, side->comparison, side->runs, choice, other, &open,
                                 err))
        return false;
    side->set = choice.set;
    for (size_t i = 0; i < choice.side->runs.len; i++) {
        const char *path = choice.side->runs.items[i].profile;
        if (!path)
            continue;
        Arena *scratch = arena_new(call->arena);
        const Model *model = recording_open(scratch, path, &open, err);
        if (!model)
            return false;
        add_stacks(side, model, NULL);
        arena_free(scratch);
    }
    return true;
}

/* `list` has ids, with commas. */
static bool read_side(HttpCall *call, const char *list, Side *side, const RunSet *other, Error *err)
{
    Bytes ids = bytes_of(list);
    if (ids.len == 0)
        return error_set(err, ERROR_USAGE, "a comparison needs a recording before and one after");
    side->profile = profile_new(call->arena);
    while (ids.len > 0) {
        const char *id = arena_cstring(call->arena, bytes_cut(&ids, ','));
        SetChoice choice;
        if (!run_set_choose(call->arena, id, &choice, err) ||
            !(choice.set ? add_set(call, side, choice, other, err)
                         : ui_with_recording(call, id, add_run, side, err)))
            return false;
    }
    if (side->profile && !(side->profile_count && profile_main_measure(side->profile)))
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

static void put_result(HttpCall *call, StringList warnings, const Document *document,
                       const Flame *flame)
{
    JsonWriter *json = &call->json;
    json_begin_array(json, "warnings");
    for (size_t i = 0; i < warnings.len; i++)
        json_put_string(json, NULL, warnings.items[i]);
    json_end_array(json);
    document_write_layout(document, json, "sections");
    if (flame->profile)
        flame_write_json(call->arena, flame, json, "profile");
}

/* Begins an object, and leaves it open. */
static bool put_comparison(HttpCall *call, const char *before_ids, const char *after_ids,
                           Error *err)
{
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD,
                             .app = http_param(call, "app", NULL)};
    comparison.is_system = !comparison.app && http_param_flag(call, "system");
    StringList warnings = {0};
    Side before = {.comparison = &comparison, .runs = &comparison.before, .warnings = &warnings};
    Side after = {.comparison = &comparison, .runs = &comparison.after, .warnings = &warnings};
    if (!read_basis(call, &comparison.basis, err) ||
        !read_side(call, before_ids, &before, NULL, err) ||
        !read_side(call, after_ids, &after, before.set, err) ||
        !comparison_run(call->arena, &comparison, err))
        return false;

    Flame flame = {.profile = before.profile ? after.profile : NULL,
                   .baseline = before.profile,
                   .baseline_scale = set_comparison_baseline_scale(
                       &comparison, before.profile_count, after.profile_count)};
    json_begin_object(&call->json, NULL);
    json_put_string(&call->json, "app", comparison.app);
    put_result(call, warnings, comparison_document(call->arena, &comparison, ROWS_OF_A_KIND),
               &flame);
    return true;
}

/* The same for a set that has only one side. */
static bool put_estimates(HttpCall *call, const RunSet *set, Error *err)
{
    Comparison comparison = {0};
    StringList warnings = {0};
    Side side = {.comparison = &comparison, .runs = &comparison.before, .warnings = &warnings};
    if (!read_side(call, set->id, &side, NULL, err))
        return false;
    json_begin_object(&call->json, NULL);
    put_result(call, warnings, set_figures_document(call->arena, set, *side.runs, ROWS_OF_A_KIND),
               &(Flame){.profile = side.profile});
    return true;
}

static bool compare(HttpCall *call, Error *err)
{
    if (!put_comparison(call, http_param(call, "before", ""), http_param(call, "after", ""), err))
        return false;
    json_end_object(&call->json);
    return true;
}

static bool runs(HttpCall *call, Error *err)
{
    Arena *arena = call->arena;
    LibraryEntry entry;
    SetChoice choice;
    if (!ui_find(call, call->wildcards[0], &entry, err) ||
        !run_set_choose(arena, entry.id, &choice, err))
        return false;
    const RunSet *set = choice.set;
    if (!set)
        return error_set(err, ERROR_NOT_FOUND, "%s is not a set of runs", entry.id);
    if (set->side_count == 1 ? !put_estimates(call, set, err)
                             : !put_comparison(call, ui_side_id(arena, set, &set->sides[0]),
                                               ui_side_id(arena, set, &set->sides[1]), err))
        return false;

    JsonWriter *json = &call->json;
    json_put_string(json, "title", ui_entry_title(arena, &entry));
    json_begin_array(json, "sides");
    for (const SetSide *side = set->sides; side < set->sides + set->side_count; side++) {
        json_begin_object(json, NULL);
        json_put_string(json, "id", ui_side_id(arena, set, side));
        json_put_string(json, "label", side->label);
        json_put_int(json, "runs", (int64_t)side->runs.len);
        json_put_bool(json, "has_recording", ui_typical_recording(side) != NULL);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}

const HttpRoute compare_routes[] = {
    {"GET", "/api/comparison", compare},
    {"GET", "/api/recordings/*/runs", runs},
    {0},
};
