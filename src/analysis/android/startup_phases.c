#include "analysis/android/startup_phases.h"

#include "model/schema_core.h"

const char *startup_phases_name(StartupPhase phase)
{
    static const char *const names[PHASE_COUNT] = {
        "before process", "process start", "bindApplication", "activityStart",
        "activityResume", "first frame",   "render",          "other"};
    return names[phase];
}

TimeSpan startup_phases_span(const Lookup *lookup, const Startup *startup)
{
    TimeSpan span = startup->span;
    if (startup->initial_frame)
        span.end = lookup_slice_span(lookup, startup->initial_frame->first_draw).end;
    return span;
}

static StartupPhase phase_of_role(SliceRole role)
{
    switch (role) {
    case ROLE_BIND_APPLICATION:
        return PHASE_APPLICATION;
    case ROLE_ACTIVITY_START:
        return PHASE_ACTIVITY_START;
    case ROLE_ACTIVITY_RESUME:
        return PHASE_ACTIVITY_RESUME;
    case ROLE_DO_FRAME:
        return PHASE_FIRST_FRAME;
    default:
        return PHASE_OTHER;
    }
}

typedef struct {
    Arena *arena;
    StartupStretches stretches;
    TimeSpan rest;
} Division;

static void advance(Division *division, StartupPhase phase, int64_t until)
{
    TimeSpan span = {division->rest.start, MIN_OF(until, division->rest.end)};
    if (span.end <= span.start)
        return;
    VEC_PUSH(division->arena, &division->stretches, (StartupStretch){phase, span});
    division->rest.start = span.end;
}

/* Where the trace has no fork, a cold start's thread is taken to begin with its first event. */
static int64_t birth_of(Lookup *lookup, const Startup *startup)
{
    if (startup->main_thread == NO_ROW || startup->type != STARTUP_COLD)
        return CELL_NULL;
    const Model *model = lookup->model;
    int64_t birth = thread_start_ts(model, startup->main_thread);
    RowSpan states = lookup_recorded_states(lookup, startup->main_thread);
    RowSpan slices = lookup_thread_slices(lookup, startup->main_thread);
    if (birth == CELL_NULL && states.len)
        birth = thread_state_ts(model, states.rows[0]);
    if (slices.len && (birth == CELL_NULL || slice_ts(model, slices.rows[0]) < birth))
        birth = slice_ts(model, slices.rows[0]);
    return birth;
}

StartupStretches startup_phases_divide(Arena *arena, Lookup *lookup, const Startup *startup)
{
    const Model *model = lookup->model;
    Division division = {arena, .rest = startup_phases_span(lookup, startup)};
    if (startup->is_flutter) {
        advance(&division, PHASE_PROCESS_START, startup->flutter.framework);
        advance(&division, PHASE_FIRST_FRAME, startup->flutter.built);
        advance(&division, PHASE_RENDER, INT64_MAX);
        return division.stretches;
    }
    int64_t drawing = startup->initial_frame ? slice_ts(model, startup->initial_frame->first_draw)
                                             : division.rest.end;
    advance(&division, PHASE_BEFORE_PROCESS, MIN_OF(birth_of(lookup, startup), drawing));

    StartupPhase between = startup->type == STARTUP_COLD ? PHASE_PROCESS_START : PHASE_OTHER;
    RowSpan slices = lookup_thread_slices(lookup, startup->main_thread);
    size_t i = lookup_count_until(slice_table(model), slices, wrapping_sub(startup->span.start, 1));
    for (; i < slices.len && slice_ts(model, slices.rows[i]) < drawing; i++) {
        StartupPhase phase = phase_of_role(lookup_meaning(lookup, slices.rows[i])->role);
        if (phase == PHASE_OTHER)
            continue;
        TimeSpan span = lookup_slice_span(lookup, slices.rows[i]);
        advance(&division, between, span.start);
        advance(&division, phase, MIN_OF(span.end, drawing));
        between = PHASE_OTHER;
    }
    advance(&division, PHASE_OTHER, drawing);
    advance(&division, PHASE_RENDER, INT64_MAX);
    return division.stretches;
}
