/* Gives each late frame a budget, and groups the frames by what was most out of the ordinary. */
#include <inttypes.h>

#include "analysis/explain/app_frames.h"
#include "analysis/explain/describe.h"
#include "analysis/explain/reported.h"
#include "analysis/math/quantile.h"
#include "base/clock.h"

#define QUEUE_DRAINS_IN (50 * NS_PER_MS) /* With no frame for this long. */

enum { MOST_GOOD_FRAMES_SAMPLED = 101 };

/* Walks a frame from its start, handing each stretch to the thread that had it. */
typedef struct {
    const Inquiry *inquiry;
    Budget *budget;
    TimeSpan rest;
} Relay;

static TimeSpan take_until(Relay *relay, int64_t ts)
{
    TimeSpan taken = {relay->rest.start, MAX_OF(relay->rest.start, MIN_OF(ts, relay->rest.end))};
    relay->rest.start = taken.end;
    return taken;
}

static void account_until(Relay *relay, Subject subject, int64_t ts)
{
    accountant_account(relay->inquiry->accountant, relay->budget, subject, take_until(relay, ts));
}

static void charge_until(Relay *relay, Cause cause, int64_t ts)
{
    TimeSpan span = take_until(relay, ts);
    if (span_length(span))
        budget_charge(relay->budget, BUDGET_TOP,
                      &(Charge){cause, .peer = NO_ROW, .thread = NO_ROW, .other = NO_ROW}, span);
}

static void account_ui_frame(Relay *relay, const UiFrame *ui, int64_t app_end)
{
    const Lookup *lookup = relay->inquiry->lookup;
    Subject main = subject_of(lookup_slice_thread(lookup, ui->do_frame), CAUSE_UI_WORK);
    main.idle = CAUSE_VSYNC;
    TimeSpan do_frame = lookup_slice_span(lookup, ui->do_frame);
    if (!ui->draw_count) {
        account_until(relay, main, MIN_OF(do_frame.end, app_end));
        charge_until(relay, CAUSE_UNEXPLAINED, app_end);
        return;
    }

    main.render_thread = lookup_slice_thread(lookup, ui->first_draw);
    int64_t handed_over = MIN_OF(do_frame.end, slice_ts(lookup->model, ui->first_draw));
    account_until(relay, main, MIN_OF(handed_over, app_end));
    account_until(relay, subject_of(main.render_thread, CAUSE_RENDER_WORK),
                  MIN_OF(lookup_slice_span(lookup, ui->last_draw).end, app_end));
    /* A frame on the timeline ends when the GPU has finished it. */
    charge_until(relay, CAUSE_GPU, app_end);
}

/* A frame on the timeline has no doFrame if the gfx and view categories were off, or if it was
 * not drawn by views. A sleeping main thread may then just be idle, and is not to blame. */
static Subject subject_without_views(const Inquiry *inquiry, const AppFrame *frame)
{
    Subject subject = subject_of(frame->thread, frame->work);
    subject.follows_game_loop = frame->entry == NO_ROW;
    if (frame->entry != NO_ROW) {
        subject.idle = CAUSE_UNEXPLAINED;
        subject.render_thread = frame->thread == NO_ROW ? NO_ROW : inquiry->render_thread;
    }
    return subject;
}

/* SurfaceFlinger calls any frame late whose deadline it has forgotten, however quick it was. */
static bool is_only_expired(const Model *model, const AppFrame *frame)
{
    return frame->entry != NO_ROW && frame->lost == 0 &&
           bytes_is(model_text(model, frame_timeline_prediction_type(model, frame->entry)),
                    "Expired Prediction");
}

static Budget account_frame(const Inquiry *inquiry, Arena *arena, const AppFrame *frame)
{
    Budget budget = {arena};
    Relay relay = {inquiry, &budget, frame->span};
    if (frame->ui)
        account_ui_frame(&relay, frame->ui, frame->app_end);
    else if (is_only_expired(inquiry->model, frame))
        charge_until(&relay, CAUSE_EXPIRED_VSYNC, frame->app_end);
    else
        account_until(&relay, subject_without_views(inquiry, frame), frame->app_end);
    charge_until(&relay, CAUSE_COMPOSITOR, frame->span.end);
    return budget;
}

/* The median time of each cause in good frames. NULL if there are none. */
static const int64_t *typical_frame(const Inquiry *inquiry, const AppFrames *frames)
{
    FrameOverview *overview = &inquiry->explanation->frames;
    size_t good_count = (size_t)(overview->count - overview->late), seen = 0;
    if (good_count == 0)
        return NULL;

    Arena *scratch = arena_new(inquiry->arena);
    Numbers totals = {0}, by_cause[CAUSE_COUNT] = {0};
    for (size_t i = 0; i < frames->len; i++) {
        if (frames->items[i].is_late || seen++ % (good_count / MOST_GOOD_FRAMES_SAMPLED + 1))
            continue;
        Budget budget = account_frame(inquiry, scratch, &frames->items[i]);
        VEC_PUSH(scratch, &totals, (double)budget.total);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            VEC_PUSH(scratch, &by_cause[cause], (double)budget.by_cause[cause]);
    }
    int64_t *typical = ARENA_ARRAY(inquiry->arena, int64_t, CAUSE_COUNT);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        typical[cause] = (int64_t)MIN_OF(quantile_median(&by_cause[cause]), 0x1p62);
    overview->typical = (int64_t)MIN_OF(quantile_median(&totals), 0x1p62);
    arena_free(scratch);
    return typical;
}

typedef struct {
    Budget budget;
    const AppFrame *worst;
    const AppFrame *origin; /* The late frame that filled the queue before `worst`, or NULL. */
    int64_t lost;
    VEC(ExplainedFrame) frames;
} Group;

/* Adds the frame to the group of its cause, and returns that cause. */
static Cause file_frame(const Inquiry *inquiry, const AppFrame *frame, const int64_t *typical,
                        Group groups[CAUSE_COUNT])
{
    const Model *model = inquiry->model;
    Arena *scratch = arena_new(inquiry->arena);
    Budget budget = account_frame(inquiry, scratch, frame);
    ExplainedFrame explained = {frame->id, frame->span, frame->is_late ? frame->lost : 0,
                                frame->by_compositor ? CAUSE_COMPOSITOR
                                                     : budget_main_cause(&budget, typical),
                                .budget = describe_budget(inquiry, &budget, typical, 1)};
    if (frame->entry != NO_ROW) {
        explained.jank_type = model_text(model, frame_timeline_jank_type(model, frame->entry));
        explained.layer = model_text(model, frame_timeline_layer_name(model, frame->entry));
    }

    Group *group = &groups[explained.cause];
    group->budget.arena = inquiry->arena;
    budget_add(&group->budget, &budget);
    arena_free(scratch);
    group->lost = wrapping_add(group->lost, explained.lost);
    if (!group->worst || frame->lost > group->worst->lost)
        group->worst = frame;
    VEC_PUSH(inquiry->arena, &group->frames, explained);
    return explained.cause;
}

static Finding finding_of(const Inquiry *inquiry, const Group *group, Cause cause,
                          const int64_t *typical)
{
    Finding finding = describe_finding(inquiry, FINDING_LATE_FRAMES, cause, &group->budget);
    finding.count = (int64_t)group->frames.len;
    finding.budget = describe_budget(inquiry, &group->budget, typical, finding.count);
    finding.lost = group->lost;
    finding.span = group->worst->span;
    for (size_t i = 0; i < group->frames.len; i++)
        VEC_PUSH(inquiry->arena, &finding.frames, group->frames.items[i]);

    if (group->origin)
        VEC_PUSH(inquiry->arena, &finding.notes,
                 arena_printf(inquiry->arena,
                              "The queue had no pause to drain since late frame %" PRId64 ".",
                              group->origin->id));

    const UiFrame *ui = group->worst->ui;
    finding.utid = ui ? lookup_slice_thread(inquiry->lookup, ui->do_frame) : group->worst->thread;
    for (size_t i = 0; i < finding.budget.len; i++) {
        const BudgetLine *line = &finding.budget.items[i];
        if (line->cause == cause && line->culprits.len && line->culprits.items[0].utid != NO_ROW)
            finding.utid = line->culprits.items[0].utid;
    }
    bool is_off_thread = finding.utid == NO_ROW || cause == CAUSE_COMPOSITOR ||
                         cause == CAUSE_GPU || cause == CAUSE_EXPIRED_VSYNC ||
                         cause == CAUSE_UNEXPLAINED;
    finding.evidence =
        is_off_thread && group->worst->entry != NO_ROW
            ? arena_printf(inquiry->arena,
                           "SELECT ts, dur, layer_name, jank_type, present_type FROM "
                           "actual_frame_timeline_slice WHERE ts < %" PRId64
                           " AND ts + dur > %" PRId64,
                           finding.span.end, finding.span.start)
            : describe_thread_evidence(inquiry, finding.utid, finding.span);
    return finding;
}

void inquiry_late_frames(Inquiry *inquiry)
{
    AppFrames frames = app_frames_find(inquiry);
    const int64_t *typical = typical_frame(inquiry, &frames);
    Group groups[CAUSE_COUNT] = {0};
    const AppFrame *origin = NULL;
    Reported slow_starts = reported_so_far(inquiry, inquiry->arena);
    for (size_t i = 0; i < frames.len; i++) {
        const AppFrame *frame = &frames.items[i];
        if (i && span_length((TimeSpan){frame[-1].span.end, frame->span.start}) > QUEUE_DRAINS_IN)
            origin = NULL;
        if (!frame->is_late)
            continue;
        if (reported_covers(&slow_starts, frame->span) ||
            file_frame(inquiry, frame, typical, groups) != CAUSE_BACK_PRESSURE)
            origin = frame;
        else if (groups[CAUSE_BACK_PRESSURE].worst == frame)
            groups[CAUSE_BACK_PRESSURE].origin = origin;
    }

    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!groups[cause].worst)
            continue;
        Finding finding = finding_of(inquiry, &groups[cause], (Cause)cause, typical);
        finding.title =
            arena_printf(inquiry->arena, "%s: %" PRId64 " late frame%s, %s lost",
                         cause_label((Cause)cause), finding.count, finding.count == 1 ? "" : "s",
                         units_format(UNIT_NS, (double)finding.lost).text);
        VEC_PUSH(inquiry->arena, &inquiry->explanation->findings, finding);
    }
}

bool inquiry_one_frame(Inquiry *inquiry, Error *err)
{
    AppFrames frames = app_frames_find(inquiry);
    const AppFrame *wanted = NULL;
    /* Each of an app's windows has a frame with this id, and a late one matters most. */
    for (size_t i = 0; i < frames.len; i++)
        if (frames.items[i].id == inquiry->options->frame && !(wanted && wanted->is_late))
            wanted = &frames.items[i];
    if (!wanted) {
        error_set(err, ERROR_NOT_FOUND, "%s has no finished frame %" PRId64,
                  inquiry->explanation->app, inquiry->options->frame);
        return error_hint(err, "`sonde explain` without --frame lists the late ones.");
    }

    const int64_t *typical = typical_frame(inquiry, &frames);
    Group groups[CAUSE_COUNT] = {0};
    Cause cause = file_frame(inquiry, wanted, typical, groups);
    Finding *finding = ARENA_NEW(inquiry->arena, Finding);
    *finding = finding_of(inquiry, &groups[cause], cause, typical);
    finding->title = arena_printf(inquiry->arena, "Frame %" PRId64 " took %s and was %s",
                                  wanted->id, units_format(UNIT_NS, (double)finding->total).text,
                                  wanted->is_late ? "late" : "on time");
    inquiry->explanation->selection = finding;
    if (wanted->is_late)
        VEC_PUSH(inquiry->arena, &inquiry->explanation->findings, *finding);
    return true;
}
