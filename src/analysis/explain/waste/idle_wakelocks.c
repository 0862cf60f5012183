/* Finds a wakelock that keeps the device awake while the app does nothing. */
#include <inttypes.h>

#include "analysis/explain/describe.h"
#include "analysis/explain/waste/waste.h"
#include "analysis/power/wakelocks.h"
#include "base/clock.h"

/* An app is at work wherever it has used this much CPU time within a second. */
#define WORK_FROM (10 * NS_PER_MS)
#define WORK_WITHIN NS_PER_SECOND
/* A shorter wait, as for the network, is what a wakelock is for. */
#define IDLE_FROM (10 * NS_PER_SECOND)
#define IDLE_FROM_IF_KEPT (5 * NS_PER_SECOND)

enum { MOST_REPORTED = 10 };

static void add_work(const Waste *waste, Spans *active)
{
    Spans runs = {0};
    for (size_t t = 0; t < waste->threads.len; t++)
        for (size_t i = 0; i < waste->threads.items[t].runs.len; i++)
            VEC_PUSH(waste->scratch, &runs, waste->threads.items[t].runs.items[i]);
    span_set_normalize(&runs);
    int64_t running = 0;
    for (size_t first = 0, last = 0; last < runs.len; last++) {
        running = wrapping_add(running, span_length(runs.items[last]));
        while (span_length((TimeSpan){runs.items[first].end, runs.items[last].start}) > WORK_WITHIN)
            running = wrapping_sub(running, span_length(runs.items[first++]));
        if (running >= WORK_FROM)
            VEC_PUSH(waste->scratch, active,
                     (TimeSpan){runs.items[first].start, runs.items[last].end});
    }
}

/* When the app was at work, or may have been. */
static Spans find_active(const Waste *waste)
{
    const Explainer *explainer = waste->explainer;
    const Model *model = explainer->model;
    Spans active = {0};
    add_work(waste, &active);
    const Spans sets[] = {accountant_blind_spots(explainer->accountant),
                          explainer->reported.earlier};
    for (size_t k = 0; k < COUNT_OF(sets); k++)
        for (size_t i = 0; i < sets[k].len; i++)
            VEC_PUSH(waste->scratch, &active, sets[k].items[i]);
    TimeSpan bounds = explainer->lookup->bounds;
    VEC_PUSH(waste->scratch, &active, (TimeSpan){bounds.start, sched_ts(model, 0)});
    VEC_PUSH(waste->scratch, &active,
             (TimeSpan){sched_ts(model, sched_row_count(model) - 1), bounds.end});
    span_set_normalize(&active);
    return active;
}

/* Sound and location may be handled by other chips, for an app that sleeps. */
static bool is_for_hardware(Bytes name)
{
    return bytes_starts_with(name, "Audio") || bytes_starts_with(name, "ExoPlayer:") ||
           bytes_is(name, "android.media.MediaPlayer") || bytes_starts_with(name, "*location*");
}

static Spans find_idle(const Waste *waste, const WakelockUse *use, Spans active)
{
    Spans idle = {0};
    for (size_t i = 0; i < use->held.len; i++) {
        Spans parts = {0};
        span_set_subtract(waste->scratch, active, use->held.items[i], &parts);
        bool is_kept = use->is_open && i + 1 == use->held.len;
        for (size_t k = 0; k < parts.len; k++)
            if (span_length(parts.items[k]) >= (is_kept ? IDLE_FROM_IF_KEPT : IDLE_FROM))
                VEC_PUSH(waste->scratch, &idle, parts.items[k]);
    }
    return idle;
}

static void report(const Waste *waste, const WakelockUse *use, Spans idle)
{
    Explainer *explainer = waste->explainer;
    Budget budget = {waste->scratch};
    TimeSpan worst = {0};
    for (size_t i = 0; i < idle.len; i++) {
        Charge charge = {CAUSE_WAKELOCK, .peer = NO_ROW, .thread = NO_ROW, .other = NO_ROW};
        budget_charge(&budget, BUDGET_TOP, &charge, idle.items[i]);
        worst = span_length(idle.items[i]) > span_length(worst) ? idle.items[i] : worst;
    }
    Finding finding = describe_finding(explainer, FINDING_IDLE_WAKELOCK, CAUSE_WAKELOCK, &budget);
    finding.count = (int64_t)idle.len;
    finding.lost = finding.total;
    finding.span = worst;
    finding.utid = NO_ROW;
    finding.title = arena_printf(
        explainer->arena, "Wakelock %.*s was held for %s, and the app did nothing for %s of that",
        BYTES_ARG(use->longest->name), units_format(UNIT_NS, (double)use->time).text,
        units_format(UNIT_NS, (double)finding.lost).text);
    finding.evidence =
        arena_printf(explainer->arena,
                     "SELECT ts, dur, name, source, is_open FROM sonde_wakelock "
                     "WHERE ts < %" PRId64 " AND ts + dur > %" PRId64 " ORDER BY dur DESC",
                     worst.end, worst.start);
    if (use->is_open)
        VEC_PUSH(explainer->arena, &finding.notes, "It was still held when the recording ended.");
    VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
}

void waste_find_idle_wakelocks(Waste *waste)
{
    const Explainer *explainer = waste->explainer;
    const WakelockUses *uses = wakelocks_of(explainer->model);
    if (uses->len == 0 || !explainer->in_app || sched_row_count(explainer->model) == 0)
        return;
    Spans active = find_active(waste);
    for (size_t i = 0, reported = 0; i < uses->len && reported < MOST_REPORTED; i++) {
        const WakelockUse *use = &uses->items[i];
        if (!app_has_process(explainer->in_app, use->longest->upid) ||
            is_for_hardware(use->longest->name))
            continue;
        Spans idle = find_idle(waste, use, active);
        if (idle.len == 0)
            continue;
        report(waste, use, idle);
        reported++;
        /* A second lock at the same time costs nothing more. */
        for (size_t k = 0; k < idle.len; k++)
            VEC_PUSH(waste->scratch, &active, idle.items[k]);
        span_set_normalize(&active);
    }
}
