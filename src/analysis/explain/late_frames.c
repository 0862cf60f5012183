/* Gives each late frame a budget, and groups the frames by what was most out of the ordinary. */
#include <inttypes.h>

#include "analysis/engines/game_threads.h"
#include "analysis/explain/describe.h"
#include "analysis/math/quantile.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define QUEUE_DRAINS_IN (50 * NS_PER_MS) /* With no frame for this long. */
#define NOTABLE_EXTRA NS_PER_MS

enum { MOST_GOOD_FRAMES_SAMPLED = 101 };

/* Walks a frame from its start, handing each stretch to the thread that had it. */
typedef struct {
    const Explainer *explainer;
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
    accountant_account(relay->explainer->accountant, relay->budget, subject, take_until(relay, ts));
}

static void charge_until(Relay *relay, Cause cause, int64_t ts)
{
    TimeSpan span = take_until(relay, ts);
    if (span_length(span))
        budget_charge(relay->budget, BUDGET_TOP,
                      &(Charge){cause, .peer = NO_ROW, .thread = NO_ROW, .other = NO_ROW}, span);
}

static void account_ui_frame(Relay *relay, const Frame *frame)
{
    const UiFrame *ui = frame->ui;
    int64_t app_end = frame->app_end;
    const Lookup *lookup = relay->explainer->lookup;
    Subject main = subject_of(lookup_slice_thread(lookup, ui->do_frame), CAUSE_UI_WORK);
    main.idle = CAUSE_VSYNC;
    TimeSpan do_frame = lookup_slice_span(lookup, ui->do_frame);
    if (!ui->draw_count) {
        account_until(relay, main, MIN_OF(do_frame.end, app_end));
        charge_until(relay, CAUSE_UNEXPLAINED, app_end);
        return;
    }

    main.render_thread = lookup_slice_thread(lookup, frame->first_draw);
    int64_t handed_over = MIN_OF(do_frame.end, slice_ts(lookup->model, frame->first_draw));
    account_until(relay, main, MIN_OF(handed_over, app_end));
    account_until(relay, subject_of(main.render_thread, CAUSE_RENDER_WORK),
                  MIN_OF(lookup_slice_span(lookup, frame->last_draw).end, app_end));
    /* A frame on the timeline ends when the GPU has finished it. */
    charge_until(relay, CAUSE_GPU, app_end);
}

/* After the build, any wait is for the raster thread to finish an earlier frame. */
static void account_flutter_frame(Relay *relay, const Frame *frame)
{
    const Lookup *lookup = relay->explainer->lookup;
    Subject ui = subject_of(frame->utid, CAUSE_UI_WORK);
    ui.idle = CAUSE_VSYNC;
    TimeSpan raster = lookup_slice_span(lookup, frame->raster);
    account_until(relay, ui, MIN_OF(frame->built, raster.start));
    account_until(relay, subject_of(lookup_slice_thread(lookup, frame->raster), CAUSE_RENDER_WORK),
                  raster.end);
    account_until(relay, ui, frame->app_end);
}

/* A frame on the timeline has no doFrame if the gfx and view categories were off, or if it was
 * not drawn by views. A sleeping main thread may then just be idle, and is not to blame. */
static Subject subject_without_views(const Explainer *explainer, const Frame *frame)
{
    if (frame->method == FRAMES_SWAPS) {
        bool only_draws = game_threads_only_draws(explainer->model, frame->utid);
        Subject swapper = subject_of(frame->utid, only_draws ? CAUSE_RENDER_WORK : CAUSE_WORK);
        swapper.follows_game_loop = true;
        return swapper;
    }
    bool is_main = frame->upid == explainer->upid;
    return (Subject){.utid = is_main ? explainer->main_thread : frame->utid,
                     .work = CAUSE_UI_WORK,
                     .idle = CAUSE_UNEXPLAINED,
                     .render_thread = is_main ? explainer->render_thread : NO_ROW};
}

/* SurfaceFlinger calls any frame late whose deadline it has forgotten, however quick it was. */
static bool is_only_expired(const Model *model, const Frame *frame)
{
    return frame->entry != NO_ROW && frame->whole.end <= frame->deadline &&
           bytes_is(model_text(model, frame_timeline_prediction_type(model, frame->entry)),
                    "Expired Prediction");
}

void explainer_account_frame(const Explainer *explainer, Budget *budget, const Frame *frame,
                             TimeSpan part)
{
    Relay relay = {.explainer = explainer, .budget = budget, .rest = part};
    if (frame->ui)
        account_ui_frame(&relay, frame);
    else if (frame->method == FRAMES_FLUTTER)
        account_flutter_frame(&relay, frame);
    else if (is_only_expired(explainer->model, frame))
        charge_until(&relay, CAUSE_EXPIRED_VSYNC, frame->app_end);
    else
        account_until(&relay, subject_without_views(explainer, frame), frame->app_end);
    charge_until(&relay, CAUSE_COMPOSITOR, frame->whole.end);
}

/* The median time of each cause in good frames. NULL if there are none. */
static const int64_t *typical_frame(const Explainer *explainer)
{
    const FrameSet *set = &explainer->explanation->frames;
    size_t good_count = set->frames.len - (size_t)set->late, seen = 0;
    if (good_count == 0)
        return NULL;

    Arena *scratch = arena_new(explainer->arena);
    Numbers totals = {0}, by_cause[CAUSE_COUNT] = {0};
    for (size_t i = 0; i < set->frames.len; i++) {
        const Frame *frame = set->frames.items[i];
        if (frame_is_late(frame) || seen++ % (good_count / MOST_GOOD_FRAMES_SAMPLED + 1))
            continue;
        Budget budget = {scratch};
        explainer_account_frame(explainer, &budget, frame, frame->whole);
        VEC_PUSH(scratch, &totals, (double)span_length(frame->span));
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            VEC_PUSH(scratch, &by_cause[cause], (double)budget.by_cause[cause]);
    }
    int64_t *typical = ARENA_ARRAY(explainer->arena, int64_t, CAUSE_COUNT);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        typical[cause] = (int64_t)MIN_OF(quantile_median(&by_cause[cause]), 0x1p62);
    explainer->explanation->typical_frame = (int64_t)MIN_OF(quantile_median(&totals), 0x1p62);
    arena_free(scratch);
    return typical;
}

typedef struct {
    Budget budget; /* Each instant once, however many of the frames overlap it. */
    const Frame *worst;
    const Frame *origin; /* The late frame that filled the queue before `worst`, or NULL. */
    int64_t lost;
    VEC(ExplainedFrame) frames;
} Group;

typedef struct {
    Explainer *explainer;
    const int64_t *typical;
    Group groups[CAUSE_COUNT];
    Cause last_cause;
} Grouping;

/* Adds the frame to the group of its cause, and returns that cause. Only the time that no earlier
 * frame has covered decides it; a frame with none was late for the same reason as the last. */
static Cause file_frame(Grouping *grouping, const Frame *frame)
{
    Explainer *explainer = grouping->explainer;
    Arena *scratch = arena_new(explainer->arena);
    Budget whole = {scratch}, rest = {scratch};
    explainer_account_frame(explainer, &whole, frame, frame->whole);
    Spans parts = reported_claim(&explainer->reported, frame->whole);
    bool is_all_new = parts.len == 1 && span_length(parts.items[0]) == span_length(frame->whole);
    for (size_t i = 0; i < parts.len && !is_all_new; i++)
        explainer_account_frame(explainer, &rest, frame, parts.items[i]);
    const Budget *fresh = is_all_new ? &whole : &rest;

    if (parts.len || grouping->last_cause == CAUSE_COUNT)
        grouping->last_cause = frame->fault == FAULT_COMPOSITOR
                                   ? CAUSE_COMPOSITOR
                                   : budget_main_cause(fresh, grouping->typical);
    Group *group = &grouping->groups[grouping->last_cause];
    TimeSpan loss = {wrapping_sub(frame->whole.end, frame->lost), frame->whole.end};
    ExplainedFrame explained = {.frame = frame,
                                .lost = frame->lost -
                                        span_set_overlap(explainer->reported.earlier, loss),
                                .budget = describe_budget(explainer, &whole, grouping->typical, 1)};
    group->budget.arena = explainer->arena;
    budget_add(&group->budget, fresh);
    arena_free(scratch);
    group->lost = wrapping_add(group->lost, explained.lost);
    if (!group->worst || frame->lost > group->worst->lost)
        group->worst = frame;
    VEC_PUSH(explainer->arena, &group->frames, explained);
    return grouping->last_cause;
}

static const char *timeline_evidence(const Explainer *explainer, const Finding *finding)
{
    return arena_printf(
        explainer->arena,
        "SELECT ts, dur, layer_name AS name, jank_type, present_type FROM "
        "actual_frame_timeline_slice WHERE ts < %" PRId64 " AND ts + dur > %" PRId64 "%s",
        finding->span.end, finding->span.start,
        describe_examples(explainer, finding, "SELECT ts, dur, name, NULL, NULL FROM slice"));
}

static void note_bounds(const Explainer *explainer, Finding *finding)
{
    size_t counts[FRAME_BOUND_COUNT] = {0};
    for (size_t i = 0; i < finding->frames.len; i++)
        counts[finding->frames.items[i].frame->bound]++;
    for (FrameBound bound = BOUND_UNKNOWN + 1; bound < FRAME_BOUND_COUNT; bound++)
        if (counts[bound])
            VEC_PUSH(explainer->arena, &finding->notes,
                     arena_printf(explainer->arena, "%zu %s held up by %s.", counts[bound],
                                  counts[bound] == 1 ? "frame was" : "frames were",
                                  frames_bound_title(bound)));
}

static Finding finding_of(const Grouping *grouping, Cause cause)
{
    const Explainer *explainer = grouping->explainer;
    const Group *group = &grouping->groups[cause];
    Finding finding = describe_finding(explainer, FINDING_LATE_FRAMES, cause, &group->budget);
    finding.count = (int64_t)group->frames.len;
    finding.budget = describe_budget(explainer, &group->budget, grouping->typical, finding.count);
    finding.lost = group->lost;
    finding.span = group->worst->whole;
    for (size_t i = 0; i < group->frames.len; i++)
        VEC_PUSH(explainer->arena, &finding.frames, group->frames.items[i]);

    note_bounds(explainer, &finding);
    if (group->origin)
        VEC_PUSH(explainer->arena, &finding.notes,
                 arena_printf(explainer->arena,
                              "The queue had no pause to drain since late frame %" PRId64 ".",
                              group->origin->number));

    finding.utid = group->worst->utid;
    for (size_t i = 0; i < finding.budget.len; i++) {
        const BudgetLine *line = &finding.budget.items[i];
        if (line->cause == cause && line->culprits.len && line->culprits.items[0].utid != NO_ROW)
            finding.utid = line->culprits.items[0].utid;
    }
    bool is_off_thread = finding.utid == NO_ROW || cause == CAUSE_COMPOSITOR ||
                         cause == CAUSE_GPU || cause == CAUSE_EXPIRED_VSYNC ||
                         cause == CAUSE_UNEXPLAINED;
    finding.evidence = is_off_thread && group->worst->entry != NO_ROW
                           ? timeline_evidence(explainer, &finding)
                           : describe_thread_evidence(explainer, &finding);
    return finding;
}

static Grouping *begin_grouping(Explainer *explainer)
{
    explainer->explanation->frames =
        frames_select(explainer->arena, explainer->model, explainer->in_app);
    Grouping *grouping = ARENA_NEW(explainer->arena, Grouping);
    grouping->explainer = explainer;
    grouping->typical = typical_frame(explainer);
    grouping->last_cause = CAUSE_COUNT;
    return grouping;
}

static int compare_whole_starts(const void *left, const void *right)
{
    const Frame *a = *(const Frame *const *)left, *b = *(const Frame *const *)right;
    return a->whole.start != b->whole.start ? COMPARE(a->whole.start, b->whole.start)
                                            : COMPARE(a->id, b->id);
}

/* Without a timeline, a slice that began before lost events may have got a later frame's end. */
static bool is_late_only_unseen(const Explainer *explainer, const Frame *frame)
{
    int64_t unseen = span_set_overlap(accountant_blind_spots(explainer->accountant), frame->whole);
    return frame->entry == NO_ROW && unseen > span_length(frame->whole) / 2;
}

static void note_frames_left_out(const Explainer *explainer, size_t count, const char *why)
{
    if (count)
        VEC_PUSH(explainer->arena, &explainer->explanation->notes,
                 arena_printf(explainer->arena, "%zu late frame%s %s", count,
                              count == 1 ? " is" : "s are", why));
}

void explainer_late_frames(Explainer *explainer)
{
    Grouping *grouping = begin_grouping(explainer);
    VEC(const Frame *) frames = {0};
    for (size_t i = 0; i < explainer->explanation->frames.frames.len; i++)
        VEC_PUSH(explainer->arena, &frames, explainer->explanation->frames.frames.items[i]);
    VEC_SORT(&frames, compare_whole_starts);

    Group *stuffed = &grouping->groups[CAUSE_BACK_PRESSURE];
    const Frame *origin = NULL;
    size_t covered = 0, unseen = 0;
    for (size_t i = 0; i < frames.len; i++) {
        const Frame *frame = frames.items[i];
        if (i && span_length((TimeSpan){frames.items[i - 1]->whole.end, frame->whole.start}) >
                     QUEUE_DRAINS_IN)
            origin = NULL;
        if (!frame_is_late(frame))
            continue;
        if (is_late_only_unseen(explainer, frame)) {
            unseen++;
            continue;
        }
        bool is_covered = reported_covers_most(&explainer->reported, frame->whole);
        covered += is_covered;
        if (is_covered || file_frame(grouping, frame) != CAUSE_BACK_PRESSURE)
            origin = frame;
        else if (stuffed->worst == frame)
            stuffed->origin = origin;
    }
    reported_end_pass(&explainer->reported);
    if (explainer->explanation->findings.len == 0)
        note_frames_left_out(explainer, covered, "part of a launch, which --launch breaks down.");
    note_frames_left_out(explainer, unseen, "left out, because events were lost meanwhile.");

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!grouping->groups[cause].worst)
            continue;
        Finding finding = finding_of(grouping, cause);
        finding.title =
            arena_printf(explainer->arena, "%s: %" PRId64 " late frame%s, %s lost",
                         cause_label(cause), finding.count, finding.count == 1 ? "" : "s",
                         units_format(UNIT_NS, (double)finding.lost).text);
        VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
    }
}

static bool is_asked_for(const Explainer *explainer, const Frame *frame)
{
    const ExplainOptions *options = explainer->options;
    return (options->is_frame_row ? frame->id : frame->number) == options->frame &&
           (!options->layer ||
            bytes_contains(frame_layer(explainer->model, frame), options->layer));
}

const bool *explainer_frame_owners(const Explainer *explainer)
{
    bool *owners = ARENA_ARRAY(explainer->arena, bool, process_row_count(explainer->model));
    const Frames *frames = frames_of(explainer->model);
    for (size_t i = 0; i < frames->len; i++)
        owners[frames->items[i].upid] |= is_asked_for(explainer, &frames->items[i]);
    return owners;
}

static void describe_one_frame(const Explainer *explainer, const Frame *frame, size_t layers,
                               Finding *finding)
{
    Arena *arena = explainer->arena;
    finding->title = arena_printf(arena, "Frame %" PRId64 " took %s and was %s", frame->number,
                                  units_format(UNIT_NS, (double)span_length(frame->span)).text,
                                  frame_is_late(frame) ? "late" : "on time");
    int64_t delay = span_length((TimeSpan){frame->whole.start, frame->span.start});
    int64_t tail = span_length((TimeSpan){frame->span.end, frame->whole.end});
    if (delay >= NOTABLE_EXTRA)
        VEC_PUSH(arena, &finding->notes,
                 arena_printf(arena,
                              "It began %s after it was due, and the budget includes that wait.",
                              units_format(UNIT_NS, (double)delay).text));
    if (tail >= NOTABLE_EXTRA)
        VEC_PUSH(arena, &finding->notes,
                 arena_printf(arena,
                              "The budget includes another %s until it was finished and shown.",
                              units_format(UNIT_NS, (double)tail).text));
    if (layers > 1)
        VEC_PUSH(arena, &finding->notes,
                 arena_printf(
                     arena, "%zu frames have this id. This one is of %.*s; --layer picks another.",
                     layers, BYTES_ARG(frame_layer(explainer->model, frame))));
}

bool explainer_one_frame(Explainer *explainer, Error *err)
{
    Grouping *grouping = begin_grouping(explainer);
    const FrameSet *set = &explainer->explanation->frames;
    const Frame *wanted = NULL;
    size_t layers = 0;
    /* Each of an app's windows has a frame with this id, and a late one matters most. */
    for (size_t i = 0; i < set->frames.len; i++)
        if (is_asked_for(explainer, set->frames.items[i]) &&
            (layers++ == 0 || !frame_is_late(wanted)))
            wanted = set->frames.items[i];
    if (!wanted) {
        error_set(err, ERROR_NOT_FOUND, "%s has no finished frame %" PRId64 "%s",
                  explainer->explanation->app.name, explainer->options->frame,
                  explainer->options->layer ? " on that layer" : "");
        return error_hint(err, "`sonde explain` without --frame lists the late ones.");
    }

    Finding *finding = ARENA_NEW(explainer->arena, Finding);
    *finding = finding_of(grouping, file_frame(grouping, wanted));
    describe_one_frame(explainer, wanted, layers, finding);
    explainer->explanation->selection = finding;
    if (frame_is_late(wanted))
        VEC_PUSH(explainer->arena, &explainer->explanation->findings, *finding);
    return true;
}
