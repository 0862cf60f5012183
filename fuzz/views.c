#include "views.h"

#include "analysis/compare/comparison.h"
#include "analysis/derived.h"
#include "analysis/explain/explanation.h"
#include "analysis/heap/histogram.h"
#include "analysis/heap/paths.h"
#include "analysis/profile/flame.h"
#include "analysis/profile/report.h"
#include "analysis/summary/summary.h"
#include "analysis/timeline/critical_path.h"
#include "analysis/timeline/logs.h"
#include "analysis/timeline/range.h"
#include "analysis/timeline/visible.h"
#include "base/file.h"
#include "export/exporter.h"
#include "fuzz.h"

enum { TIMELINE_STEPS = 100, ITEMS_SHOWN = 4, MOST_TRACKS = 50 };

typedef struct {
    Arena *arena;
    const Model *model;
    uint64_t choice; /* Among a view's own variants. */
    Out *out;
    JsonWriter json;
    Error err;
} View;

static bool choose(View *view)
{
    bool yes = view->choice & 1;
    view->choice >>= 1;
    return yes;
}

static void summarize(View *view)
{
    const Document *summary = summary_of(
        view->arena, view->model, &(SummaryOptions){.rows = SUMMARY_DEFAULT_ROWS}, &view->err);
    if (summary && choose(view))
        document_write(summary, view->out, (OutputStyle){.width = 80});
    else if (summary)
        document_write_layout(summary, &view->json, NULL);
}

static void explain(View *view)
{
    ExplainOptions options = {0};
    options.slice = choose(view) ? "*" : NULL;
    options.app = choose(view) ? "*" : NULL;
    const Explanation *explanation =
        explanation_find(view->arena, view->model, &options, &view->err);
    if (explanation) {
        explanation_write_json(view->arena, explanation, &view->json);
        document_write(explanation_document(view->arena, explanation, 2), view->out,
                       (OutputStyle){0});
    }
    app_list_drawing(view->arena, view->model);
}

static void compare(View *view)
{
    const Figures *figures = figures_measure(view->arena, view->model, NULL, &view->err);
    if (!figures)
        return;
    Comparison comparison = {.threshold = COMPARISON_DEFAULT_THRESHOLD};
    VEC_PUSH(view->arena, &comparison.before, figures);
    VEC_PUSH(view->arena, &comparison.after, figures);
    if (comparison_run(view->arena, &comparison, &view->err))
        comparison_document(view->arena, &comparison, ITEMS_SHOWN);
}

static void draw_flame(View *view)
{
    ProfileOptions options = {.for_page = true, .raw = choose(view)};
    StringList *filter = choose(view) ? &options.comms : &options.symbols;
    if (choose(view))
        VEC_PUSH(view->arena, filter, "*a*");
    const Profile *profile = profile_read(view->arena, view->model, &options, &view->err);
    if (!profile)
        return;
    Flame flame = {profile, .title = "", .baseline = choose(view) ? profile : NULL};
    flame_write_json(view->arena, &flame, &view->json, NULL);
    flame_write_svg(view->arena, &flame, view->out);
    report_rows(view->arena, profile, profile_main_measure(profile),
                &(ReportKeys){{REPORT_COMM, REPORT_SYMBOL}, 2}, REPORT_BY_TOTAL);
}

static void walk_java_heap(View *view)
{
    RowId dump = java_heap_choose(view->arena, view->model, NULL, 0, &view->err);
    if (dump == NO_ROW)
        return;
    const JavaHeap *heap = java_heap_of(view->model, dump);
    histogram_of_heap(view->arena, heap, BY_RETAINED);
    HeapHolders holders;
    if (!heap_find_holders(view->arena, heap, "*", &holders, &view->err))
        return;
    for (size_t i = 0; i < MIN_OF(holders.groups.len, (size_t)ITEMS_SHOWN); i++) {
        Value values[PATH_COLUMN_COUNT];
        HeapPath path =
            heap_path_to(view->arena, heap, &holders.paths, holders.groups.items[i].largest);
        for (size_t step = 0; step < path.len; step++)
            heap_path_values(view->arena, heap, path.items[step], values);
    }
}

static void draw_timeline(View *view)
{
    Arena *arena = view->arena;
    const Timeline *timeline = timeline_of(view->model);
    TimelineRange range = {.end = timeline->duration};
    TimelineWindow window = {.end = range.end, .step = range.end / TIMELINE_STEPS + 1};
    for (uint32_t id = 0; id < MIN_OF(timeline->tracks.len, (size_t)MOST_TRACKS); id++) {
        const TimelineTrack *track = &timeline->tracks.items[id];
        ItemDetails details;
        VEC_PUSH(arena, &range.tracks, id);
        timeline_details(arena, timeline, id, (int64_t)(view->choice % ITEMS_SHOWN), &details,
                         &view->err);
        CriticalPath path;
        timeline_critical_path(arena, timeline, track->utid, 0, range.end, &path, &view->err);
        if (track->kind == TIMELINE_COUNTER)
            timeline_visible_levels(arena, timeline, track, window);
        else
            timeline_visible_items(arena, timeline, track, window);
    }
    timeline_logs(arena, timeline,
                  &(LogFilter){.end = range.end, .process = "", .thread = "a", .text = ""});
    timeline_search(arena, timeline, BYTES("a"), 1);
    timeline_totals(arena, timeline, &range, &view->err);
    timeline_profile(arena, timeline, &range, &view->err);
}

static const Model *lend_model(void *model, Arena *arena, const char *recording, Error *err)
{
    (void)arena, (void)recording, (void)err;
    return model;
}

static void export_file(View *view)
{
    static const char *const FORMATS[] = {"chrome",      "firefox", "folded",    "sqlite",
                                          "perf-script", "pprof",   "speedscope"};
    const char *folder = fuzz_folder(view->arena, &view->err);
    if (!folder)
        return;
    Export export = {view->arena, .destination = file_join(view->arena, folder, "export"),
                     .open = lend_model, .open_context = (void *)view->model};
    VEC_PUSH(view->arena, &export.recordings, "recording");
    export_run(&export, FORMATS[view->choice % COUNT_OF(FORMATS)], &view->err);
}

static void derive_tables(View *view)
{
    for (const Derivation *const *derivation = all_derivations; *derivation; derivation++)
        derived_get(view->model, (DerivedRequest){.derivation = *derivation}, &view->err);
}

void views_run_one(Arena *arena, const Model *model, uint64_t choice)
{
    static void (*const VIEWS[])(View *) = {summarize,   explain,        compare,
                                            draw_flame,  walk_java_heap, draw_timeline,
                                            export_file, derive_tables};
    Out *out = out_to_memory(arena);
    VIEWS[choice % COUNT_OF(VIEWS)](&(View){arena, model, choice / COUNT_OF(VIEWS), out, {out}});
}
