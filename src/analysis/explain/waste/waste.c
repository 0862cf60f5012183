#include "analysis/explain/waste/waste.h"

#include "analysis/android/startup_phases.h"
#include "analysis/explain/describe.h"
#include "model/schema_core.h"

static AppThread read_thread(Waste *waste, Utid utid)
{
    Lookup *lookup = waste->explainer->lookup;
    const Table *table = lookup_state_table(lookup);
    RowSpan states = lookup_states(lookup, utid);
    AppThread thread = {.utid = utid, .role = thread_role_of(lookup->model, utid)};
    for (size_t i = 0; i < states.len; i++) {
        bool is_running = sonde_thread_state_cpu(table, states.rows[i]) != CELL_NULL;
        if (!is_running && i > 0 && i + 1 < states.len)
            continue;
        TimeSpan span = thread_states_span(table, states.rows[i]);
        waste->life =
            (TimeSpan){MIN_OF(waste->life.start, span.start), MAX_OF(waste->life.end, span.end)};
        if (is_running && span_length(span)) {
            VEC_PUSH(waste->scratch, &thread.runs, span);
            thread.running = wrapping_add(thread.running, span_length(span));
        }
    }
    return thread;
}

/* Whatever its name, a thread that swaps buffers runs a game loop. */
static void mark_drawing_threads(Waste *waste)
{
    const FrameSet *set = &waste->explainer->explanation->frames;
    IntMap swappers = {0};
    for (size_t i = 0; set->method == FRAMES_SWAPS && i < set->frames.len; i++)
        intmap_put(waste->scratch, &swappers, set->frames.items[i]->utid, 1);
    for (size_t i = 0; i < waste->threads.len; i++) {
        AppThread *thread = &waste->threads.items[i];
        if (thread->role == THREAD_OWN && intmap_find(&swappers, thread->utid))
            thread->role = THREAD_GAME_LOOP;
    }
}

Finding waste_describe(const Waste *waste, FindingKind kind, Cause cause, Stretches stretches)
{
    Explainer *explainer = waste->explainer;
    Budget budget = {waste->scratch};
    Spans parts = {0};
    Stretch longest = {.utid = NO_ROW};
    for (size_t i = 0; i < stretches.len; i++) {
        Stretch stretch = stretches.items[i];
        size_t first = parts.len;
        span_set_subtract(waste->scratch, explainer->reported.earlier, stretch.span, &parts);
        for (size_t k = first; k < parts.len; k++) {
            accountant_account(explainer->accountant, &budget, subject_of(stretch.utid, CAUSE_WORK),
                               parts.items[k]);
            if (span_length(parts.items[k]) > span_length(longest.span))
                longest = (Stretch){stretch.utid, parts.items[k]};
        }
    }
    span_set_normalize(&parts);

    Finding finding = describe_finding(explainer, kind, cause, &budget);
    finding.lost = span_set_length(parts);
    finding.span = longest.span;
    finding.utid = longest.utid;
    finding.evidence = describe_thread_evidence(explainer, &finding);
    return finding;
}

void waste_report(const Waste *waste, const Finding *finding)
{
    VEC_PUSH(waste->explainer->arena, &waste->explainer->explanation->findings, *finding);
}

void explainer_waste(Explainer *explainer)
{
    const Model *model = explainer->model;
    if (explainer->upid == NO_ROW)
        return;
    Waste waste = {.explainer = explainer,
                   .scratch = arena_new(explainer->arena),
                   .life = {INT64_MAX, INT64_MIN}};
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        if (app_has_thread(explainer->in_app, model, utid) && !thread_is_idle(model, utid))
            VEC_PUSH(waste.scratch, &waste.threads, read_thread(&waste, utid));
    mark_drawing_threads(&waste);
    if (waste.life.start > waste.life.end)
        waste.life = explainer->lookup->bounds;
    for (size_t i = 0; i < explainer->startups.len; i++)
        if (explainer_owns_launch(explainer, &explainer->startups.items[i]))
            VEC_PUSH(waste.scratch, &waste.launches,
                     startup_phases_span(explainer->lookup, &explainer->startups.items[i]));
    span_set_normalize(&waste.launches);

    waste_find_idle_wakelocks(&waste);
    waste_find_repeated(&waste);
    waste_find_thread_churn(&waste);
    waste_find_gc_churn(&waste);
    waste_find_background(&waste);
    waste_tell_cpu_use(&waste);
    arena_free(waste.scratch);
}
