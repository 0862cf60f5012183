#include "analysis/explain/inquiry.h"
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
}

static bool has_anything_to_explain(const Model *model, Error *err)
{
    if (slice_row_count(model) || sched_row_count(model) || counter_row_count(model) ||
        heap_dump_row_count(model))
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "this recording (%.*s) has no slices, scheduling or memory over time",
              BYTES_ARG(notes_text(model, METADATA_FORMAT_TITLE)));
    return error_hint(
        err, "For a profile use `sonde report` or `sonde flame`; `sonde record` makes a trace.");
}

Explanation *explanation_find(Arena *arena, const Model *model, const ExplainOptions *options,
                              Error *err)
{
    if (!has_anything_to_explain(model, err))
        return NULL;
    Explanation *explanation = ARENA_NEW(arena, Explanation);
    *explanation = (Explanation){model, .evidence = evidence_survey(model)};
    Inquiry inquiry = {arena, model, options, lookup_new(arena, model), .explanation = explanation};
    inquiry.accountant = accountant_new(inquiry.lookup);
    inquiry.ui_frames = ui_frames_find(inquiry.lookup);
    inquiry.startups = startups_find(inquiry.lookup, &inquiry.ui_frames);
    if (!inquiry_choose_app(&inquiry, err))
        return NULL;

    if (options->has_frame)
        return inquiry_one_frame(&inquiry, err) ? explanation : NULL;
    if (options->slice || options->thread || options->start || options->end)
        return inquiry_interval(&inquiry, err) ? explanation : NULL;
    look_at_everything(&inquiry);
    return explanation;
}
