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

static void account_phases(const Inquiry *inquiry, const Startup *startup, Budget *whole,
                           Portions *phases)
{
    Budget by_phase[PHASE_COUNT];
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        by_phase[phase] = (Budget){whole->arena};

    StartupStretches stretches = startup_phases_divide(whole->arena, inquiry->lookup, startup);
    for (size_t i = 0; i < stretches.len; i++) {
        StartupStretch stretch = stretches.items[i];
        Subject subject = subject_of(startup->main_thread, CAUSE_WORK);
        if (startup->initial_frame)
            subject.render_thread =
                lookup_slice_thread(inquiry->lookup, startup->initial_frame->first_draw);
        if (stretch.phase == PHASE_RENDER)
            subject = subject_of(subject.render_thread, CAUSE_RENDER_WORK);

        Budget *budget = &by_phase[stretch.phase];
        Charge before = {CAUSE_BEFORE_PROCESS, .peer = NO_ROW, .thread = NO_ROW, .other = NO_ROW};
        if (stretch.phase == PHASE_BEFORE_PROCESS)
            budget_charge(budget, BUDGET_TOP, &before, stretch.span);
        else
            accountant_account(inquiry->accountant, budget, subject, stretch.span);
    }

    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        budget_add(whole, &by_phase[phase]);
        if (by_phase[phase].total > 0)
            VEC_PUSH(inquiry->arena, phases,
                     (Portion){startup_phases_name((StartupPhase)phase), by_phase[phase].total,
                               budget_main_cause(&by_phase[phase], NULL)});
    }
}

static void explain_start(const Inquiry *inquiry, const Startup *startup, TimeSpan span)
{
    static const char *const kinds[] = {"Start", "Cold start", "Warm start", "Hot start"};
    Arena *scratch = arena_new(inquiry->arena);
    Budget budget = {scratch};
    Portions phases = {0};
    account_phases(inquiry, startup, &budget, &phases);
    Finding finding =
        describe_finding(inquiry, FINDING_SLOW_START, budget_main_cause(&budget, NULL), &budget);
    arena_free(scratch);

    finding.title = arena_printf(inquiry->arena, "%s of %.*s: %s to first display",
                                 kinds[startup->type], BYTES_ARG(startup->package),
                                 units_format(UNIT_NS, (double)span_length(span)).text);
    finding.span = span;
    finding.utid = startup->main_thread;
    finding.lost = span_length(span); /* The user waits for all of it. */
    finding.phases = phases;
    finding.evidence = startup->main_thread == NO_ROW
                           ? "SELECT * FROM android_startups"
                           : describe_thread_evidence(inquiry, startup->main_thread, span);
    if (startup->trampolines)
        VEC_PUSH(inquiry->arena, &finding.notes,
                 "The launch went through an activity that opened another and never drew.");
    VEC_PUSH(inquiry->arena, &inquiry->explanation->findings, finding);
}

static bool is_activity_resume(Bytes name)
{
    return bytes_is(name, "activityResume");
}

static void note_unmarked_launches(const Inquiry *inquiry)
{
    const Startups *startups = &inquiry->startups;
    RowList resumes = lookup_search(inquiry->lookup, is_activity_resume);
    size_t next = 0;
    for (size_t i = 0; i < resumes.len; i++) {
        int64_t ts = slice_ts(inquiry->model, resumes.items[i]);
        while (next < startups->len && startups->items[next].span.end < ts)
            next++;
        if ((next < startups->len && startups->items[next].span.start <= ts) ||
            !app_has_thread(inquiry->in_app, inquiry->model,
                            lookup_slice_thread(inquiry->lookup, resumes.items[i])))
            continue;
        VEC_PUSH(inquiry->arena, &inquiry->explanation->notes,
                 arena_printf(inquiry->arena,
                              "An activity resumed at %s outside any measured launch. If that was "
                              "a launch, the trace lacks system_server's marker for it "
                              "(launchingActivity or \"launching:\"): record the atrace category "
                              "am from before the launch until after it.",
                              units_format(UNIT_TIMESTAMP, (double)ts).text));
        return;
    }
}

void inquiry_slow_starts(Inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->startups.len; i++) {
        const Startup *startup = &inquiry->startups.items[i];
        if (!app_has_process(inquiry->in_app, startup->upid) &&
            !bytes_is(startup->package, inquiry->explanation->app))
            continue;
        TimeSpan span = startup_phases_span(inquiry->lookup, startup);
        VEC_PUSH(inquiry->arena, &inquiry->explanation->launches,
                 (LaunchOverview){span.start, span_length(span),
                                  startups_time_to(inquiry->lookup, startup, startup->full_frame),
                                  startups_type_name(startup->type)});
        if (span_length(span) > allowance(startup->type))
            explain_start(inquiry, startup, span);
    }
    note_unmarked_launches(inquiry);
}
