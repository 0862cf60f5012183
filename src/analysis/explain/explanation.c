#include "analysis/explain/explainer.h"
#include "analysis/facts/cores.h"
#include "analysis/facts/outcome.h"
#include "analysis/facts/process_names.h"
#include "analysis/heap/dumps.h"
#include "analysis/heap/leaks.h"
#include "analysis/power/wakelocks.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_report.h"

const char *explanation_kind_name(FindingKind kind)
{
    static const char *const names[] = {
        [FINDING_LATE_FRAMES] = "late_frames",
        [FINDING_SLOW_START] = "slow_start",
        [FINDING_STALL] = "stall",
        [FINDING_CONTENTION] = "lock_contention",
        [FINDING_MEMORY_GROWTH] = "memory_growth",
        [FINDING_INTERVAL] = "interval",
        [FINDING_LAUNCH] = "launch",
        [FINDING_ANR] = "anr",
        [FINDING_REPEATED_WORK] = "repeated_work",
        [FINDING_MAIN_THREAD_IO] = "main_thread_io",
        [FINDING_PERIODIC_WORK] = "periodic_work",
        [FINDING_THREAD_CHURN] = "thread_churn",
        [FINDING_BACKGROUND_CPU] = "background_cpu",
        [FINDING_GC_CHURN] = "gc_churn",
        [FINDING_IDLE_WAKELOCK] = "idle_wakelock",
        [FINDING_SLOW_INPUT] = "slow_input",
        [FINDING_LEAK] = "leak",
        [FINDING_MAIN_THREAD_STACK] = "main_thread_stack",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_HANG] = "hang",
        [FINDING_HITCH] = "hitch",
    };
    return names[kind];
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    if (a->lost != b->lost)
        return COMPARE(b->lost, a->lost);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : strcmp(a->title, b->title);
}

/* Finding nothing must not read as good health where there was nothing to look at. */
static void list_tested(const Explainer *explainer, bool tested_leaks, bool tested_growth)
{
    Explanation *explanation = explainer->explanation;
    Utid main = explainer->main_thread;
    bool has_main = main != NO_ROW && !thread_is_idle(explainer->model, main);
    bool has_slices = has_main && lookup_thread_slices(explainer->lookup, main).len;
    bool has_states = has_main && lookup_states(explainer->lookup, main).len;
    const bool *has = explanation->evidence.has;
    const struct {
        bool was_tested;
        const char *what;
    } kinds[] = {
        {explanation->launches.len > 0, "launches"},
        {explanation->frames.frames.len > 0, "frames"},
        {explanation->input.count > 0, "input"},
        {explainer->in_app && has[EVIDENCE_WAKELOCKS] && has[EVIDENCE_SCHEDULING], "wakelocks"},
        {has_slices || has_states, "the main thread"},
        {explainer->upid != NO_ROW && has[EVIDENCE_RUNTIME], "Java locks"},
        {explanation->cpu.total > 0, "the use of CPU time"},
        {tested_leaks, "leaks"},
        {tested_growth, "memory growth"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].was_tested)
            VEC_PUSH(explainer->arena, &explanation->tested, kinds[i].what);
    if (!explanation->findings.len && !explanation->frames.frames.len && !has_slices &&
        !has_states && !heap_is_in(explainer->model, HEAP_JAVA))
        VEC_PUSH(
            explainer->arena, &explanation->notes,
            "The recording shows no frames and no main thread here, so this is no proof of "
            "health. `sonde summary` shows what it holds; --thread or --slice looks elsewhere.");
}

/* Like a Looper, these threads must keep answering the user. Other programs' main threads may
 * compute for as long as they like. */
static bool has_chromiums_loop(const Explainer *explainer)
{
    if (explainer->main_thread == NO_ROW)
        return false;
    Bytes name =
        model_text(explainer->model, thread_name(explainer->model, explainer->main_thread));
    return bytes_is(name, "CrRendererMain") || bytes_is(name, "CrBrowserMain");
}

static void look_at_everything(Explainer *explainer)
{
    Explanation *explanation = explainer->explanation;
    if (dumped_thread_row_count(explainer->model)) {
        explainer_dumped_threads(explainer);
        return;
    }
    if (explainer_hangs(explainer))
        return;
    bool is_android = explanation->evidence.is_android;
    if (is_android)
        explainer_anrs(explainer);
    explainer_slow_starts(explainer);
    explainer_late_frames(explainer);
    if (is_android || has_chromiums_loop(explainer))
        explainer_stalls(explainer);
    explainer_slow_input(explainer);
    explainer_contention(explainer);
    explainer_waste(explainer);
    if (!is_android && !explanation->frames.frames.len &&
        (sched_row_count(explainer->model) || slice_row_count(explainer->model)))
        explainer_main_thread(explainer);
    VEC_SORT(&explanation->findings, compare_findings);
    /* Memory has no time lost to rank by, so it keeps its own order, after the rest. */
    bool tested_leaks = explainer_leaks(explainer);
    list_tested(explainer, tested_leaks, explainer_memory_growth(explainer));
}

static bool has_anything_to_explain(const Model *model, Error *err)
{
    if (bytes_is(notes_text(model, METADATA_FORMAT), "strace"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "strace does not tell whether a call worked or waited\n"
                         "`sonde summary` ranks the calls; `sonde record` makes a trace.");
    if (slice_row_count(model) || sched_row_count(model) || counter_row_count(model) ||
        dumped_thread_row_count(model) || heap_dump_row_count(model) > 1 ||
        heap_is_in(model, HEAP_JAVA))
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "this recording (%.*s) has no slices, scheduling or memory over time",
              BYTES_ARG(notes_text(model, METADATA_FORMAT_TITLE)));
    if (stated_figure_row_count(model))
        return error_hint(err,
                          "`sonde summary` shows its figures, and `sonde diff` compares them.");
    if (heap_dump_row_count(model))
        return error_hint(err, "`sonde summary` shows what fills its one heap dump.");
    return error_hint(
        err, "For a profile use `sonde report` or `sonde flame`; `sonde record` makes a trace.");
}

static size_t events_of(const Explainer *explainer, Utid utid)
{
    return lookup_thread_slices(explainer->lookup, utid).len +
           lookup_states(explainer->lookup, utid).len;
}

/* The busiest of the main process's threads with a name that ends so, or NO_ROW. */
static Utid find_thread(const Explainer *explainer, const char *ending)
{
    const Model *model = explainer->model;
    Utid best = NO_ROW;
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        if (thread_upid(model, utid) == explainer->upid &&
            bytes_ends_with(model_text(model, thread_name(model, utid)), ending) &&
            events_of(explainer, utid) > events_of(explainer, best))
            best = utid;
    return best;
}

static bool choose_app(Explainer *explainer, Error *err)
{
    const ExplainOptions *options = explainer->options;
    const bool *among = options->has_frame                  ? explainer_frame_owners(explainer)
                        : options->slice || options->thread ? explainer_interval_owners(explainer)
                                                            : NULL;
    AppChoice *app = &explainer->explanation->app;
    if (!app_choose(explainer->arena, explainer->model, options->app, among, app, err))
        return false;
    explainer->in_app = app->in_app;
    explainer->upid = app->upid;
    explainer->main_thread = explainer->render_thread = NO_ROW;
    if (app->upid == NO_ROW)
        return true;
    explainer->render_thread = find_thread(explainer, "RenderThread");
    explainer->main_thread = process_names_main_thread(explainer->model, app->upid);
    /* Chromium's main threads, such as CrRendererMain, need not be their process's first. */
    bool is_silent = events_of(explainer, explainer->main_thread) == 0;
    Utid named = find_thread(explainer, is_silent ? "Main" : "CrRendererMain");
    if (events_of(explainer, named) > events_of(explainer, explainer->main_thread))
        explainer->main_thread = named;
    return true;
}

static Explanation *explain(Arena *arena, const Model *model, const ExplainOptions *options,
                            Error *err)
{
    if (!has_anything_to_explain(model, err))
        return NULL;
    Explainer explainer = {.arena = arena,
                           .model = model,
                           .options = options,
                           .lookup = lookup_new(arena, model),
                           .startups = *startups_of(model),
                           .reported.arena = arena,
                           .explanation = ARENA_NEW(arena, Explanation)};
    *explainer.explanation = (Explanation){.model = model, .evidence = evidence_find(model)};
    if (!choose_app(&explainer, err))
        return NULL;
    explainer.accountant = accountant_new(explainer.lookup);

    Explanation *explanation = explainer.explanation;
    explanation->failure = outcome_of(arena, model, explanation->app.selector).failure;
    if (options->launches)
        return explainer_launches(&explainer, err) ? explanation : NULL;
    if (options->has_frame)
        return explainer_one_frame(&explainer, err) ? explanation : NULL;
    if (options->slice || options->thread || options->start || options->end)
        return explainer_interval(&explainer, err) ? explanation : NULL;
    look_at_everything(&explainer);
    return explanation;
}

static bool explain_app(DerivedBuild *build, Error *err)
{
    ExplainOptions options = {.app = build->key.len ? (const char *)build->key.ptr : NULL};
    build->result.value = explain(build->arena, build->model, &options, err);
    return build->result.value != NULL;
}

const Derivation app_explanation = {.build = explain_app,
                                    .needs = {&app_derived, &thread_states_derived, &cores_derived,
                                              &inputs_derived, &wakelocks_derived, &java_leaks}};

const Explanation *explanation_find(Arena *arena, const Model *model, const ExplainOptions *options,
                                    Error *err)
{
    if (options->launches || options->has_frame || options->slice || options->thread ||
        options->start || options->end)
        return explain(arena, model, options, err);
    DerivedRequest request = {.derivation = &app_explanation, .key = bytes_of(options->app)};
    const Derived *derived = derived_get(model, request, err);
    return derived ? derived->value : NULL;
}
