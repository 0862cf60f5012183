/* Finds the touches and keys that took long to show, for reasons that no late frame, stall or
 * launch has told. */
#include <inttypes.h>

#include "analysis/android/startup_phases.h"
#include "analysis/explain/describe.h"
#include "base/clock.h"

#define SLOW_FROM (100 * NS_PER_MS) /* A response within this long feels immediate. */
/* Moves wait for the next frame on purpose. */
#define BATCHED_FOR (17 * NS_PER_MS)

static void account_thread(const Explainer *explainer, Budget *budget, Utid utid, Cause idle,
                           TimeSpan span)
{
    Subject subject = subject_of(utid, CAUSE_WORK);
    subject.idle = idle;
    if (span_length(span))
        accountant_account(explainer->accountant, budget, subject, span);
}

/* Accounts for the part of the input's time that lies in `part`. */
static void account_input(const Explainer *explainer, Budget *budget, const InputEvent *input,
                          TimeSpan part)
{
    const Frame *frame = input->frame;
    int64_t frame_start = frame ? slice_ts(explainer->model, frame->ui->do_frame) : input->drawn;
    frame_start = MIN_OF(MAX_OF(frame_start, input->span.start), input->drawn);
    /* While the thread was idle before this, the event had not reached it. */
    int64_t arrival = frame && input->is_in_frame ? wrapping_sub(frame_start, BATCHED_FOR)
                                                  : MIN_OF(input->handling.start, frame_start);
    account_thread(explainer, budget, input->utid, CAUSE_INPUT_DISPATCH,
                   span_overlap(part, (TimeSpan){input->span.start, arrival}));
    account_thread(explainer, budget, input->utid, frame ? CAUSE_VSYNC : CAUSE_SLEEP,
                   span_overlap(part, (TimeSpan){arrival, frame_start}));
    if (!frame)
        return;
    int64_t frame_end = MAX_OF(frame_start, MIN_OF(frame->app_end, input->drawn));
    TimeSpan drawing = span_overlap(part, (TimeSpan){frame_start, frame_end});
    if (span_length(drawing))
        explainer_account_frame(explainer, budget, frame, drawing);
    account_thread(explainer, budget, input->utid, CAUSE_SLEEP,
                   span_overlap(part, (TimeSpan){frame_end, input->drawn}));
    TimeSpan showing = span_overlap(part, input_stage(input, STAGE_DISPLAY));
    if (span_length(showing))
        budget_charge(
            budget, BUDGET_TOP,
            &(Charge){CAUSE_COMPOSITOR, .peer = NO_ROW, .thread = NO_ROW, .other = NO_ROW},
            showing);
}

typedef struct {
    Budget budget;
    const InputEvent *worst;
    int64_t count;
} Group;

static void report(const Explainer *explainer, const Group *group, Cause cause)
{
    Finding finding = describe_finding(explainer, FINDING_SLOW_INPUT, cause, &group->budget);
    finding.count = group->count;
    finding.lost = finding.total;
    finding.span = group->worst->span;
    finding.utid = group->worst->utid;
    finding.evidence = describe_thread_evidence(explainer, &finding);
    finding.title =
        arena_printf(explainer->arena, "%s: %" PRId64 " slow input event%s, the worst %s %s",
                     cause_label(cause), finding.count, finding.count == 1 ? "" : "s",
                     units_format(UNIT_NS, (double)span_length(finding.span)).text,
                     group->worst->to == INPUT_TO_DISPLAY ? "to display"
                     : group->worst->frame                ? "to the end of its frame"
                                                          : "to be handled");
    VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
}

/* A stall or a late frame matters more if the user was waiting on it. */
static void note_waiting_input(const Explainer *explainer, Finding *finding)
{
    const InputSet *set = &explainer->explanation->input;
    int64_t worst = 0;
    for (size_t i = 0; i < set->all.len && set->all.items[i]->span.start < finding->span.end; i++) {
        TimeSpan span = set->all.items[i]->span;
        if (span_length(span_overlap(span, finding->span)) > span_length(span) / 2)
            worst = MAX_OF(worst, span_length(span));
    }
    if (worst >= SLOW_FROM)
        VEC_PUSH(explainer->arena, &finding->notes,
                 arena_printf(explainer->arena, "A touch or key was waiting, and took %s in all.",
                              units_format(UNIT_NS, (double)worst).text));
}

/* What other findings have told, launches, and where events were lost. */
static Spans excused_time(const Explainer *explainer, Arena *arena)
{
    Spans excused = {0};
    const Spans sets[] = {explainer->reported.earlier,
                          accountant_blind_spots(explainer->accountant)};
    for (size_t k = 0; k < COUNT_OF(sets); k++)
        for (size_t i = 0; i < sets[k].len; i++)
            VEC_PUSH(arena, &excused, sets[k].items[i]);
    for (size_t i = 0; i < explainer->startups.len; i++)
        if (explainer_owns_launch(explainer, &explainer->startups.items[i]))
            VEC_PUSH(arena, &excused,
                     startup_phases_span(explainer->lookup, &explainer->startups.items[i]));
    span_set_normalize(&excused);
    return excused;
}

void explainer_slow_input(Explainer *explainer)
{
    Explanation *explanation = explainer->explanation;
    explanation->input = inputs_select(explainer->arena, explainer->model, explainer->in_app);
    for (size_t i = 0; i < explanation->findings.len; i++) {
        Finding *finding = &explanation->findings.items[i];
        if (finding->kind == FINDING_STALL || finding->kind == FINDING_LATE_FRAMES)
            note_waiting_input(explainer, finding);
    }

    Arena *scratch = arena_new(explainer->arena);
    Spans excused = excused_time(explainer, scratch);
    Group groups[CAUSE_COUNT] = {0};
    Cause cause = CAUSE_COUNT;
    for (size_t i = 0; i < explanation->input.all.len; i++) {
        const InputEvent *input = explanation->input.all.items[i];
        if (span_length(input->span) - span_set_overlap(excused, input->span) < SLOW_FROM)
            continue;
        Budget budget = {scratch};
        Spans parts = reported_claim(&explainer->reported, input->span);
        for (size_t k = 0; k < parts.len; k++)
            account_input(explainer, &budget, input, parts.items[k]);
        /* One that mostly waited along with the last was slow for the same reason. */
        if (cause == CAUSE_COUNT || budget.total > span_length(input->span) / 2)
            cause = budget_main_cause(&budget, NULL);
        Group *group = &groups[cause];
        group->budget.arena = scratch;
        budget_add(&group->budget, &budget);
        group->count++;
        if (!group->worst || span_length(input->span) > span_length(group->worst->span))
            group->worst = input;
    }
    reported_end_pass(&explainer->reported);
    for (cause = 0; cause < CAUSE_COUNT; cause++)
        if (groups[cause].count)
            report(explainer, &groups[cause], cause);
    arena_free(scratch);
}
