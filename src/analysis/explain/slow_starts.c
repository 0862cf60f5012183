/* Divides each launch of the app by phase and by cause. */
#include "analysis/android/startup_phases.h"
#include "analysis/explain/describe.h"
#include "analysis/facts/app.h"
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

static void explain_start(const Explainer *explainer, const Startup *startup, TimeSpan span,
                          TimeSpan unreported)
{
    static const char *const kinds[] = {"Start", "Cold start", "Warm start", "Hot start"};
    Arena *scratch = arena_new(explainer->arena);
    Budget budget = {scratch};
    Portions phases = {0};
    account_phases(explainer, startup, &budget, &phases);
    Finding finding =
        describe_finding(explainer, FINDING_SLOW_START, budget_main_cause(&budget, NULL), &budget);
    arena_free(scratch);

    finding.title = arena_printf(explainer->arena, "%s of %.*s: %s to first display",
                                 kinds[startup->type], BYTES_ARG(startup->package),
                                 units_format(UNIT_NS, (double)span_length(span)).text);
    finding.span = span;
    finding.utid = startup->main_thread;
    finding.lost = span_length(unreported); /* The user waits for all of it. */
    finding.phases = phases;
    finding.evidence = startup->main_thread == NO_ROW
                           ? "SELECT * FROM sonde_launch"
                           : describe_thread_evidence(explainer, &finding);
    if (startup->trampolines)
        VEC_PUSH(explainer->arena, &finding.notes,
                 "The launch went through an activity that opened another and never drew.");
    VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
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
                              units_format(UNIT_TIMESTAMP, (double)ts).text));
        return;
    }
}

void explainer_slow_starts(Explainer *explainer)
{
    for (size_t i = 0; i < explainer->startups.len; i++) {
        const Startup *startup = &explainer->startups.items[i];
        if (!app_has_process(explainer->in_app, startup->upid) &&
            !bytes_is(startup->package, explainer->explanation->app.name))
            continue;
        TimeSpan span = startup_phases_span(explainer->lookup, startup);
        VEC_PUSH(explainer->arena, &explainer->explanation->launches,
                 (LaunchOverview){span.start, span_length(span),
                                  startups_time_to(explainer->lookup, startup, startup->full_frame),
                                  startups_type_name(startup->type)});
        /* A second launch may begin before the first has drawn, and then ends with it. */
        if (span_length(span) > allowance(startup->type) &&
            reported_claim(&explainer->reported, span).len)
            explain_start(explainer, startup, span, VEC_LAST(&explainer->reported.current));
    }
    reported_end_pass(&explainer->reported);
    note_unmarked_launches(explainer);
}
