/* The hangs and hitches that Instruments found, with the samples of that time. */
#include "analysis/explain/describe.h"
#include "analysis/facts/identity.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "model/schema_report.h"

typedef struct {
    const char *track_type, *noun, *plural, *advice;
    FindingKind kind;
} Trouble;

static const Trouble TROUBLES[] = {
    {TRACK_TYPE_HANGS, "hang", "hangs",
     "Move the main thread's work in these spans to another thread.", FINDING_HANG},
    {TRACK_TYPE_HITCHES, "hitch", "hitches",
     "Do less in each update of the views; Instruments' Animation Hitches names the phase.",
     FINDING_HITCH},
};

/* A hitch belongs to a process, whose main thread Instruments knows only by name. */
static bool is_main_thread_of(const Model *model, Utid utid, Upid upid)
{
    return thread_upid(model, utid) == upid &&
           bytes_starts_with(model_text(model, thread_name(model, utid)), "Main Thread");
}

/* `slices` are in order of time, as samples are. */
static void count_samples(const Model *model, RowList slices, Budget *budget)
{
    size_t at = 0;
    for (RowId sample = 0; sample < perf_sample_row_count(model); sample++) {
        int64_t ts = perf_sample_ts(model, sample);
        while (at < slices.len && wrapping_sub(ts, slice_ts(model, slices.items[at])) >=
                                      slice_dur(model, slices.items[at]))
            at++;
        RowId callsite = perf_sample_callsite_id(model, sample);
        if (at == slices.len || ts < slice_ts(model, slices.items[at]) || callsite == NO_ROW)
            continue;
        Upid upid = identity_track_process(model, slice_track_id(model, slices.items[at]));
        if (is_main_thread_of(model, perf_sample_utid(model, sample), upid))
            ++*intmap_slot(budget->arena, &budget->samples_by_frame,
                           stack_profile_callsite_frame_id(model, callsite), NULL);
    }
}

static void report(Explainer *explainer, const Trouble *trouble, RowList slices)
{
    const Model *model = explainer->model;
    Arena *arena = explainer->arena;
    Budget budget = {.arena = arena};
    count_samples(model, slices, &budget);
    Finding finding = describe_finding(explainer, trouble->kind, CAUSE_UNEXPLAINED, &budget);
    RowId worst = slices.items[0];
    for (size_t at = 0; at < slices.len; at++) {
        finding.lost = wrapping_add(finding.lost, slice_dur(model, slices.items[at]));
        worst =
            slice_dur(model, slices.items[at]) > slice_dur(model, worst) ? slices.items[at] : worst;
    }
    finding.total = finding.lost;
    VEC_PUSH(arena, &finding.budget,
             (BudgetLine){.cause = CAUSE_UNEXPLAINED, .dur = finding.total, .excess = CELL_NULL});
    finding.count = (int64_t)slices.len;
    finding.span = lookup_slice_span(explainer->lookup, worst);
    finding.utid = NO_ROW;
    finding.next_step = trouble->advice;
    finding.title = arena_printf(arena, "%zu %s, %s in all and %s at worst", slices.len,
                                 slices.len == 1 ? trouble->noun : trouble->plural,
                                 units_format(UNIT_NS, (double)finding.lost).text,
                                 units_format(UNIT_NS, (double)slice_dur(model, worst)).text);
    VEC_PUSH(arena, &finding.notes,
             arena_printf(arena, "Instruments says of the worst: %s",
                          model_cstring(model, slice_name(model, worst))));
    if (perf_sample_row_count(model) == 0)
        VEC_PUSH(arena, &finding.notes,
                 "The export has no samples to say why. `sonde instruments` exports both.");
    finding.evidence =
        arena_printf(arena,
                     "SELECT ts, dur, s.name FROM slice s JOIN track t ON track_id = "
                     "t.id WHERE t.type = '%s' ORDER BY dur DESC",
                     trouble->track_type);
    VEC_PUSH(arena, &explainer->explanation->findings, finding);
}

bool explainer_hangs(Explainer *explainer)
{
    const Model *model = explainer->model;
    bool has_any = false;
    for (const Trouble *trouble = TROUBLES; trouble < TROUBLES + COUNT_OF(TROUBLES); trouble++) {
        StrId type = model_find(model, trouble->track_type);
        if (!type.index)
            continue;
        RowList slices = {0};
        for (RowId slice = 0; slice < slice_row_count(model); slice++) {
            RowId track = slice_track_id(model, slice);
            if (str_same(track_type(model, track), type) &&
                app_has_process(explainer->in_app, identity_track_process(model, track)))
                VEC_PUSH(explainer->arena, &slices, slice);
        }
        if (slices.len)
            report(explainer, trouble, slices);
        VEC_PUSH(explainer->arena, &explainer->explanation->tested, trouble->plural);
        has_any = true;
    }
    return has_any;
}
