/* The thread that swaps is the end of the pipeline, so a frame's time is what that thread did or
 * waited for. In Unity it waits for the game thread. In Unreal a render thread stands between. */
#include "analysis/engines/game_threads.h"

#include "analysis/facts/thread_roles.h"
#include "model/schema_core.h"

typedef struct {
    Lookup *lookup;
    Utid game, between, swapper;
    bool is_flutter; /* A release build writes no timeline, but has the same two threads. */
} Pipeline;

typedef struct {
    int64_t by_bound[FRAME_BOUND_COUNT];
} Shares;

/* Whether the thread was running, or wanted to. `*until` only moves earlier. */
static bool is_awake(Lookup *lookup, Utid utid, int64_t ts, int64_t *until)
{
    const Table *table = lookup_state_table(lookup);
    RowSpan states = lookup_states(lookup, utid);
    size_t count = lookup_count_until(table, states, ts);
    if (count < states.len)
        *until = MIN_OF(*until, sonde_thread_state_ts(table, states.rows[count]));
    if (count == 0)
        return false;
    StrId state = sonde_thread_state_state(table, states.rows[count - 1]);
    char letter = model_cstring(lookup->model, state)[0];
    return letter == 'R' || letter == 'D';
}

bool game_threads_only_draws(const Model *model, Utid swapper)
{
    /* A GLSurfaceView's thread runs the whole game. */
    return thread_role_of(model, swapper) == THREAD_RENDER &&
           !bytes_starts_with(model_text(model, thread_name(model, swapper)), "GLThread");
}

bool game_threads_waits_for_gpu(Lookup *lookup, RowId slice)
{
    enum { DEEPEST = 8 };
    for (size_t depth = 0; slice != NO_ROW && depth < DEEPEST; depth++) {
        SliceRole role = lookup_meaning(lookup, slice)->role;
        if (role == ROLE_SWAP || role == ROLE_GPU_WAIT || role == ROLE_BUFFER_WAIT)
            return true;
        slice = slice_parent_id(lookup->model, slice);
    }
    return false;
}

static Shares divide(const Pipeline *pipeline, TimeSpan span)
{
    Lookup *lookup = pipeline->lookup;
    Shares shares = {0};
    for (int64_t ts = span.start, until; ts < span.end; ts = until) {
        RowId slice = lookup_slice_at(lookup, pipeline->swapper, ts, &until);
        until = MIN_OF(until, span.end);
        FrameBound bound = BOUND_GAME;
        if (is_awake(lookup, pipeline->swapper, ts, &until))
            bound = pipeline->swapper == pipeline->game ? BOUND_GAME : BOUND_RENDER;
        else if (game_threads_waits_for_gpu(lookup, slice))
            bound = BOUND_GPU;
        else if (pipeline->between != NO_ROW && is_awake(lookup, pipeline->between, ts, &until))
            bound = BOUND_RENDER;
        else if (pipeline->is_flutter && !is_awake(lookup, pipeline->game, ts, &until))
            bound = BOUND_UNKNOWN; /* Unlike a game, it draws only when something has changed. */
        shares.by_bound[bound] += span_length((TimeSpan){ts, until});
    }
    return shares;
}

static Pipeline find_pipeline(Lookup *lookup, const Frame *frame)
{
    const Model *model = lookup->model;
    Pipeline pipeline = {
        .lookup = lookup, .game = NO_ROW, .between = NO_ROW, .swapper = frame->utid};
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        if (thread_upid(model, utid) != frame->upid)
            continue;
        /* Unreal numbers its own, and Android's views have one without a number. */
        bool is_between =
            bytes_starts_with(model_text(model, thread_name(model, utid)), "RenderThread ");
        Utid *part = thread_role_of(model, utid) == THREAD_GAME_LOOP ? &pipeline.game
                     : is_between                                    ? &pipeline.between
                                                                     : NULL;
        /* A new thread has the name of its parent until it takes its own. */
        if (part && lookup_states(lookup, utid).len > lookup_states(lookup, *part).len)
            *part = utid;
    }
    pipeline.is_flutter =
        pipeline.game != NO_ROW &&
        bytes_ends_with(model_text(model, thread_name(model, pipeline.game)), ".ui");
    return pipeline;
}

static FrameBound in_flutters_words(FrameBound bound)
{
    return bound == BOUND_GAME ? BOUND_UI : bound == BOUND_RENDER ? BOUND_RASTER : bound;
}

void game_threads_find_bounds(Lookup *lookup, Frame *frames, size_t count)
{
    size_t first = 0;
    while (first < count && !frame_is_late(&frames[first]))
        first++;
    if (first == count)
        return;
    Pipeline pipeline = find_pipeline(lookup, &frames[first]);
    if (pipeline.game == NO_ROW || lookup_states(lookup, pipeline.swapper).len == 0)
        return;
    /* Every frame waits somewhere for its turn, so what counts is the time beyond a good one's. */
    Shares usual = {0};
    for (size_t i = first; i < count; i++) {
        if (!frame_is_late(&frames[i]))
            continue;
        if (i && !frame_is_late(&frames[i - 1]))
            usual = divide(&pipeline, frames[i - 1].span);
        Shares shares = divide(&pipeline, frames[i].span);
        FrameBound worst = BOUND_UNKNOWN;
        for (FrameBound bound = BOUND_GAME; bound <= BOUND_GPU; bound++)
            if (shares.by_bound[bound] - usual.by_bound[bound] >
                shares.by_bound[worst] - usual.by_bound[worst])
                worst = bound;
        frames[i].bound = pipeline.is_flutter ? in_flutters_words(worst) : worst;
    }
}
