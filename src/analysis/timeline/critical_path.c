#include "analysis/timeline/critical_path.h"

#include "analysis/timeline/lanes.h"
#include "model/schema_core.h"

enum { LONGEST_CHAIN = 64 };

typedef struct {
    Arena *arena;
    const Timeline *timeline;
    CriticalPath *path;
} Tracer;

/* Does nothing without a state, or if no time is left of it. */
static void add_step(const Tracer *tracer, const ItemPlace *state, int64_t start, int64_t end)
{
    if (!state || start >= end)
        return;
    if (tracer->path->steps.len == CRITICAL_PATH_MOST_STEPS) {
        tracer->path->is_cut_short = true;
        return;
    }
    ItemPlace step = *state;
    step.start = start;
    step.dur = end - start;
    VEC_PUSH(tracer->arena, &tracer->path->steps, step);
}

/* Where this thread's states were not recorded, the time stays with `waiter`. */
// NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_CHAIN deep.
static void follow(const Tracer *tracer, uint32_t track, int64_t start, int64_t end,
                   const ItemPlace *waiter, int chain)
{
    const Timeline *timeline = tracer->timeline;
    const Lane *lane = timeline_lanes(timeline, &timeline->tracks.items[track]);
    size_t at = lane_after(lane, 0, start);
    for (at -= at > 0; at < lane->len && !tracer->path->is_cut_short; at++) {
        ItemPlace state = timeline_place(tracer->arena, timeline, track, lane_row(lane, at));
        if (state.start >= end)
            break;
        int64_t from = MAX_OF(state.start, start);
        int64_t until = MIN_OF(state.start + state.dur, end);
        if (from >= until)
            continue;
        add_step(tracer, waiter, start, from);
        uint32_t waker = timeline_wakeup_after(timeline, lane, at).track;
        if (waker != NO_ROW && waker != track && chain < LONGEST_CHAIN)
            follow(tracer, waker, from, until, &state, chain + 1);
        else
            add_step(tracer, &state, from, until);
        start = until;
    }
    add_step(tracer, waiter, start, end);
}

bool timeline_critical_path(Arena *arena, const Timeline *timeline, int64_t utid, int64_t start,
                            int64_t end, CriticalPath *path, Error *err)
{
    bool is_thread = (uint64_t)utid < thread_row_count(timeline->model);
    if (!is_thread || timeline->state_tracks[utid] == NO_ROW)
        return error_set(err, ERROR_NOT_FOUND, "the recording has no scheduling of that thread");
    *path = (CriticalPath){0};
    Tracer tracer = {.arena = arena, .timeline = timeline, .path = path};
    follow(&tracer, timeline->state_tracks[utid], start, end, NULL, 0);
    return true;
}
