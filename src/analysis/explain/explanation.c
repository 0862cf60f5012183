#include "analysis/explain/inquiry.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"

const char *explanation_kind_name(FindingKind kind)
{
    static const char *const names[] = {"late_frames",     "slow_start",    "stall",
                                        "lock_contention", "memory_growth", "interval"};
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

/* Finding nothing must not read as good health when there was nothing to look at. */
static void note_blind_spot(const Inquiry *inquiry)
{
    Utid utid = inquiry->main_thread;
    if (inquiry->explanation->findings.len || inquiry->explanation->frames.method)
        return;
    if (utid != NO_ROW && !thread_is_idle(inquiry->model, utid) &&
        (lookup_thread_slices(inquiry->lookup, utid).len ||
         lookup_states(inquiry->lookup, utid).len))
        return;
    VEC_PUSH(inquiry->arena, &inquiry->explanation->notes,
             "The recording shows no frames and no main thread here, so this is no proof of "
             "health. `sonde summary` shows what it holds; --thread or --slice looks elsewhere.");
}

static void look_at_everything(Inquiry *inquiry)
{
    Explanation *explanation = inquiry->explanation;
    inquiry_slow_starts(inquiry);
    inquiry_late_frames(inquiry);
    inquiry_contention(inquiry);
    if (explanation->evidence.is_android)
        inquiry_stalls(inquiry);
    else if (!explanation->frames.method &&
             (sched_row_count(inquiry->model) || slice_row_count(inquiry->model)))
        inquiry_main_thread(inquiry);
    VEC_SORT(&explanation->findings, compare_findings);
    /* Growth has no time lost to rank by, so it keeps its own order, after the rest. */
    inquiry_memory_growth(inquiry);
    note_blind_spot(inquiry);
}

static bool has_anything_to_explain(const Model *model, Error *err)
{
    if (slice_row_count(model) || sched_row_count(model) || counter_row_count(model) ||
        heap_dump_row_count(model) > 1)
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "this recording (%.*s) has no slices, scheduling or memory over time",
              BYTES_ARG(notes_text(model, METADATA_FORMAT_TITLE)));
    if (heap_dump_row_count(model))
        return error_hint(err,
                          "`sonde summary` shows what fills its one heap dump, and any leaks.");
    return error_hint(
        err, "For a profile use `sonde report` or `sonde flame`; `sonde record` makes a trace.");
}

Inquiry inquiry_begin(Arena *arena, const Model *model, const ExplainOptions *options)
{
    Inquiry inquiry = {arena, model, options, lookup_new(arena, model),
                       .explanation = ARENA_NEW(arena, Explanation)};
    *inquiry.explanation = (Explanation){model, .evidence = evidence_survey(model)};
    inquiry.ui_frames = ui_frames_find(inquiry.lookup);
    inquiry.startups = startups_find(inquiry.lookup, &inquiry.ui_frames);
    return inquiry;
}

static Explanation *explain(Arena *arena, const Model *model, const ExplainOptions *options,
                            Error *err)
{
    if (!has_anything_to_explain(model, err))
        return NULL;
    Inquiry inquiry = inquiry_begin(arena, model, options);
    if (!inquiry_choose_app(&inquiry, err))
        return NULL;
    inquiry.accountant = accountant_new(inquiry.lookup);

    Explanation *explanation = inquiry.explanation;
    if (options->has_frame)
        return inquiry_one_frame(&inquiry, err) ? explanation : NULL;
    if (options->slice || options->thread || options->start || options->end)
        return inquiry_interval(&inquiry, err) ? explanation : NULL;
    look_at_everything(&inquiry);
    return explanation;
}

static bool explain_app(DerivedBuild *build, Error *err)
{
    ExplainOptions options = {.app = build->key.len ? (const char *)build->key.ptr : NULL};
    build->result.value = explain(build->arena, build->model, &options, err);
    return build->result.value != NULL;
}

const Derivation app_explanation = {.build = explain_app};

const Explanation *explanation_find(Arena *arena, const Model *model, const ExplainOptions *options,
                                    Error *err)
{
    if (options->has_frame || options->slice || options->thread || options->start || options->end)
        return explain(arena, model, options, err);
    DerivedRequest request = {.derivation = &app_explanation, .key = bytes_of(options->app)};
    const Derived *derived = derived_get(model, request, err);
    return derived ? derived->value : NULL;
}
