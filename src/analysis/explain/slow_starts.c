/* Divides each launch of the app by phase and by cause. */
#include "analysis/android/startup_phases.h"
#include "analysis/explain/describe.h"
#include "analysis/explain/fairness.h"
#include "base/clock.h"

/* What a user takes for prompt. Android's own limits, five times these and more, only catch
 * what is broken. */
static int64_t allowance(StartupType type)
{
    return (type == STARTUP_HOT ? 250 : type == STARTUP_WARM ? 500 : 1000) * NS_PER_MS;
}

static void account_phases(const Explainer *explainer, const Startup *startup, Budget *whole,
                           Portions *phases)
{
    Budget by_phase[PHASE_COUNT];
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        by_phase[phase] = (Budget){whole->arena};

    StartupStretches stretches = startup_phases_divide(whole->arena, explainer->lookup, startup);
    for (size_t i = 0; i < stretches.len; i++) {
        StartupStretch stretch = stretches.items[i];
        Subject subject = subject_of(startup->main_thread, CAUSE_WORK);
        if (startup->initial_frame)
            subject.render_thread =
                lookup_slice_thread(explainer->lookup, startup->initial_frame->first_draw);
        if (startup->is_flutter)
            subject.render_thread = startup->flutter.raster_thread;
        if (stretch.phase == PHASE_RENDER)
            subject = subject_of(subject.render_thread, CAUSE_RENDER_WORK);

        Budget *budget = &by_phase[stretch.phase];
        Charge before = {CAUSE_BEFORE_PROCESS, .peer = NO_ROW, .thread = NO_ROW, .other = NO_ROW};
        if (stretch.phase == PHASE_BEFORE_PROCESS)
            budget_charge(budget, BUDGET_TOP, &before, stretch.span);
        else
            accountant_account(explainer->accountant, budget, subject, stretch.span);
    }

    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        budget_add(whole, &by_phase[phase]);
        if (by_phase[phase].total > 0)
            VEC_PUSH(explainer->arena, phases,
                     (Portion){startup_phases_name((StartupPhase)phase), by_phase[phase].total,
                               budget_main_cause(&by_phase[phase], NULL)});
    }
}

static const char *const kind_names[] = {"Start", "Cold start", "Warm start", "Hot start"};

static void add_evidence(const Explainer *explainer, const Startup *startup, TimeSpan span,
                         Finding *finding)
{
    finding->span = span;
    finding->utid = startup->main_thread;
    finding->lost = span_length(span); /* The user waits for all of it. */
    finding->evidence = startup->main_thread == NO_ROW
                            ? "SELECT * FROM sonde_launch"
                            : describe_thread_evidence(explainer, finding);
}

static Finding explain_first_display(const Fairness *fairness, FindingKind kind,
                                     const Startup *startup, TimeSpan span)
{
    const Explainer *explainer = fairness->explainer;
    Arena *scratch = arena_new(explainer->arena);
    Budget budget = {scratch};
    Portions phases = {0};
    account_phases(explainer, startup, &budget, &phases);
    Finding finding = describe_finding(explainer, kind, budget_main_cause(&budget, NULL), &budget);
    arena_free(scratch);

    finding.title = arena_printf(explainer->arena, "%s of %.*s: %s to first display",
                                 kind_names[startup->type], BYTES_ARG(startup->package),
                                 units_format(UNIT_NS, (double)span_length(span)).text);
    finding.phases = phases;
    add_evidence(explainer, startup, span, &finding);
    if (startup->trampolines)
        VEC_PUSH(explainer->arena, &finding.notes,
                 "The launch went through an activity that opened another and never drew.");
    if (startup->is_unmarked)
        VEC_PUSH(explainer->arena, &finding.notes,
                 "The trace has no marker of this launch, so it is measured from the fork of the "
                 "process. "
                 "Record the atrace category am for its true start and its phases.");
    if (startup->is_flutter)
        VEC_PUSH(explainer->arena, &finding.notes,
                 "It is measured from the start of Flutter's engine to its first frame.");
    fairness_add_notes(fairness, startup, span, &finding.notes);
    return finding;
}

static Finding explain_full_display(const Explainer *explainer, const Startup *startup,
                                    TimeSpan span)
{
    Arena *scratch = arena_new(explainer->arena);
    Budget budget = {scratch};
    Subject subject = subject_of(startup->main_thread, CAUSE_WORK);
    subject.render_thread = lookup_slice_thread(explainer->lookup, startup->full_frame->first_draw);
    int64_t drawing =
        MAX_OF(span.start, slice_ts(explainer->model, startup->full_frame->first_draw));
    accountant_account(explainer->accountant, &budget, subject, (TimeSpan){span.start, drawing});
    accountant_account(explainer->accountant, &budget,
                       subject_of(subject.render_thread, CAUSE_RENDER_WORK),
                       (TimeSpan){drawing, span.end});
    Finding finding =
        describe_finding(explainer, FINDING_LAUNCH, budget_main_cause(&budget, NULL), &budget);
    arena_free(scratch);

    finding.title = arena_printf(explainer->arena, "%s of %.*s: another %s to full display",
                                 kind_names[startup->type], BYTES_ARG(startup->package),
                                 units_format(UNIT_NS, (double)span_length(span)).text);
    add_evidence(explainer, startup, span, &finding);
    if (finding.cause == CAUSE_SLEEP || finding.cause == CAUSE_LOCK ||
        finding.cause == CAUSE_OTHER_PROCESS)
        finding.next_step = "The main thread mostly waited for the content. Start loading it "
                            "earlier, or show a cached copy first.";
    return finding;
}

/* Adds it to the overview, and returns the span to its first display. */
static TimeSpan list_launch(const Explainer *explainer, const Startup *startup)
{
    TimeSpan span = startup_phases_span(explainer->lookup, startup);
    VEC_PUSH(explainer->arena, &explainer->explanation->launches,
             (LaunchOverview){.ts = span.start,
                              .to_initial_display = span_length(span),
                              .to_full_display =
                                  startups_time_to(explainer->lookup, startup, startup->full_frame),
                              .type = startups_type_name(startup->type)});
    return span;
}

static void note_unmarked_launches(const Explainer *explainer)
{
    const Startups *startups = &explainer->startups;
    RowList resumes = lookup_search(explainer->lookup, ROLE_BIT(ROLE_ACTIVITY_RESUME));
    size_t next = 0;
    for (size_t i = 0; i < resumes.len; i++) {
        int64_t ts = slice_ts(explainer->model, resumes.items[i]);
        while (next < startups->len && startups->items[next].span.end < ts)
            next++;
        if ((next < startups->len && startups->items[next].span.start <= ts) ||
            !app_has_thread(explainer->in_app, explainer->model,
                            lookup_slice_thread(explainer->lookup, resumes.items[i])))
            continue;
        VEC_PUSH(explainer->arena, &explainer->explanation->notes,
                 arena_printf(explainer->arena,
                              "An activity resumed at %s outside any measured launch. If that was "
                              "a launch, the trace lacks system_server's marker for it "
                              "(launchingActivity or \"launching:\"): record the atrace category "
                              "am from before the launch until after it.",
                              describe_time(explainer->model, ts).text));
        return;
    }
}

void explainer_slow_starts(Explainer *explainer)
{
    Fairness fairness = {0};
    Spans launches = {0};
    for (size_t i = 0; i < explainer->startups.len; i++) {
        const Startup *startup = &explainer->startups.items[i];
        if (!explainer_owns_launch(explainer, startup))
            continue;
        TimeSpan span = list_launch(explainer, startup);
        VEC_PUSH(explainer->arena, &launches, span);
        int64_t unseen = span_set_overlap(accountant_blind_spots(explainer->accountant), span);
        if (span_length(span) - unseen <= allowance(startup->type))
            continue;
        /* A second launch may begin before the first has drawn, and then ends with it. */
        Spans unreported = reported_claim(&explainer->reported, span);
        if (unreported.len == 0)
            continue;
        fairness = fairness.explainer ? fairness : fairness_new(explainer);
        Finding finding = explain_first_display(&fairness, FINDING_SLOW_START, startup, span);
        finding.lost = span_set_length(unreported);
        VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
    }
    reported_end_pass(&explainer->reported);
    /* A first frame sets up the window and the GPU, and is always late. It is the launch's. */
    reported_add(&explainer->reported, launches);
    note_unmarked_launches(explainer);
}

bool explainer_launches(Explainer *explainer, Error *err)
{
    Explanation *explanation = explainer->explanation;
    Fairness fairness = fairness_new(explainer);
    for (size_t i = 0; i < explainer->startups.len; i++) {
        const Startup *startup = &explainer->startups.items[i];
        if (!explainer_owns_launch(explainer, startup))
            continue;
        TimeSpan span = list_launch(explainer, startup);
        Finding first = explain_first_display(&fairness, FINDING_LAUNCH, startup, span);
        VEC_PUSH(explainer->arena, &explanation->findings, first);
        if (!startup->full_frame)
            continue;
        TimeSpan rest = {span.end,
                         lookup_slice_span(explainer->lookup, startup->full_frame->first_draw).end};
        if (span_length(rest))
            VEC_PUSH(explainer->arena, &explanation->findings,
                     explain_full_display(explainer, startup, rest));
    }
    explanation->is_in_order_of_time = true;
    if (explanation->launches.len)
        return true;
    error_set(err, ERROR_NOT_FOUND, "the recording shows no launch of %s", explanation->app.name);
    return error_hint(err,
                      "Record one with `sonde record --preset startup --app PACKAGE --launch`.");
}
