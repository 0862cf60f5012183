#include "import/text/frame_stats.h"

#include <ctype.h>

#include "model/notes.h"

/* From FIELD_INTENDED on, the times are in the order in which a frame passes them. */
typedef enum {
    FIELD_OTHER,
    FIELD_FLAGS,
    FIELD_VSYNC_ID,
    FIELD_DEADLINE,
    FIELD_INTENDED,
    FIELD_INPUT,
    FIELD_ANIMATION,
    FIELD_TRAVERSAL,
    FIELD_DRAW,
    FIELD_SYNC_QUEUED,
    FIELD_SYNC,
    FIELD_COMMANDS,
    FIELD_SWAP,
    FIELD_SWAPPED,
    FIELD_COMPLETED,
    FIELD_COUNT
} Field;

static const struct {
    const char *column, *stage, *slice;
} fields[FIELD_COUNT] = {
    [FIELD_OTHER] = {""},
    [FIELD_FLAGS] = {"Flags"},
    [FIELD_VSYNC_ID] = {"FrameTimelineVsyncId"},
    [FIELD_DEADLINE] = {"FrameDeadline"},
    [FIELD_INTENDED] = {"IntendedVsync", "late start"},
    [FIELD_INPUT] = {"HandleInputStart", "input", "input"},
    [FIELD_ANIMATION] = {"AnimationStart", "animation", "animation"},
    [FIELD_TRAVERSAL] = {"PerformTraversalsStart", "measure and layout", "layout"},
    [FIELD_DRAW] = {"DrawStart", "draw", "draw"},
    [FIELD_SYNC_QUEUED] = {"SyncQueued", "wait for RenderThread", "postAndWait"},
    [FIELD_SYNC] = {"SyncStart", "sync and upload", "syncFrameState"},
    [FIELD_COMMANDS] = {"IssueDrawCommandsStart", "issue commands", "flush commands"},
    [FIELD_SWAP] = {"SwapBuffers", "swap buffers", "eglSwapBuffers"},
    [FIELD_SWAPPED] = {"SwapBuffersCompleted", "GPU"},
    [FIELD_COMPLETED] = {"FrameCompleted"},
};

typedef struct TimedFrame {
    Upid upid;
    int64_t of[FIELD_COUNT];
} TimedFrame;

typedef struct {
    SliceEvent event;
    int64_t dur;
    size_t position;
} Stage;

typedef VEC(Stage) Stages;

/* Early versions spell a column as INTENDED_VSYNC. */
static bool is_column(Bytes cell, const char *name)
{
    for (size_t at = 0; at < cell.len; at++)
        if (cell.ptr[at] != '_' && (!*name || tolower(cell.ptr[at]) != tolower(*name++)))
            return false;
    return !*name;
}

void frame_stats_read_header(FrameStats *stats, Bytes line)
{
    for (stats->column_count = 0; line.len && stats->column_count < FRAME_STATS_MOST_COLUMNS;) {
        Bytes cell = bytes_trim(bytes_cut(&line, ','));
        Field field = FIELD_COUNT - 1;
        while (field > FIELD_OTHER && !is_column(cell, fields[field].column))
            field--;
        stats->fields[stats->column_count++] = (uint8_t)field;
    }
}

void frame_stats_read_row(FrameStats *stats, Upid upid, Bytes line)
{
    TimedFrame frame = {.upid = upid};
    bool is_sound = true;
    for (size_t at = 0; at < stats->column_count; at++)
        is_sound &= bytes_to_int(bytes_trim(bytes_cut(&line, ',')), &frame.of[stats->fields[at]]);
    /* A flag marks a frame that was skipped, or that is expected to be slow. */
    if (is_sound && (frame.of[FIELD_FLAGS] || frame.of[FIELD_COMPLETED] == INT64_MAX))
        return;
    /* Before Android 12 a frame was complete once it was swapped. */
    if (frame.of[FIELD_SWAPPED] <= 0 || frame.of[FIELD_SWAPPED] > frame.of[FIELD_COMPLETED])
        frame.of[FIELD_SWAPPED] = frame.of[FIELD_COMPLETED];
    frame.of[FIELD_INTENDED] = MIN_OF(frame.of[FIELD_INTENDED], frame.of[FIELD_INPUT]);
    for (Field field = FIELD_INTENDED; field < FIELD_COMPLETED; field++)
        is_sound &= frame.of[field] > 0 && frame.of[field] <= frame.of[field + 1];
    if (is_sound)
        VEC_PUSH(stats->trackers->arena, &stats->frames, frame);
    stats->unusable += !is_sound;
}

static int compare_frames(const void *left, const void *right)
{
    const TimedFrame *a = left, *b = right;
    if (a->upid != b->upid)
        return COMPARE(a->upid, b->upid);
    return a->of[FIELD_INPUT] != b->of[FIELD_INPUT]
               ? COMPARE(a->of[FIELD_INPUT], b->of[FIELD_INPUT])
               : COMPARE(b->of[FIELD_COMPLETED], a->of[FIELD_COMPLETED]);
}

static int compare_stages(const void *left, const void *right)
{
    const Stage *a = left, *b = right;
    return a->event.ts != b->event.ts ? COMPARE(a->event.ts, b->event.ts)
                                      : COMPARE(a->position, b->position);
}

/* The report has no thread ids, so the RenderThread gets a negative one. */
static RowId track_of(Trackers *trackers, Upid upid, bool renders)
{
    int64_t pid = process_pid(trackers->model, upid);
    Utid utid = threads_get_in(trackers->threads, renders ? -1 - pid : pid, pid);
    threads_set_name(trackers->threads, utid,
                     model_intern_cstring(trackers->model, renders ? "RenderThread" : "main"),
                     THREAD_NAME_OTHER);
    return tracks_of_thread(trackers->tracks, utid);
}

static void add_slice(Trackers *trackers, Stages *stages, const TimedFrame *frame, const char *name,
                      Field from, Field to)
{
    Stage stage = {.event = {.ts = frame->of[from],
                             .track = track_of(trackers, frame->upid, from >= FIELD_SYNC),
                             .name = model_intern_cstring(trackers->model, name)},
                   .dur = frame->of[to] - frame->of[from],
                   .position = stages->len};
    if (stage.dur > 0)
        VEC_PUSH(trackers->arena, stages, stage);
}

static void state_deadline(Trackers *trackers, SliceEvent *do_frame, const TimedFrame *frame)
{
    static const struct {
        const char *key;
        Field field;
    } stated[] = {{STATED_FRAME_VSYNC, FIELD_INTENDED},
                  {STATED_FRAME_DEADLINE, FIELD_DEADLINE},
                  {STATED_FRAME_COMPLETED, FIELD_COMPLETED}};
    Arg *args = ARENA_ARRAY(trackers->arena, Arg, COUNT_OF(stated));
    for (size_t at = 0; at < COUNT_OF(stated); at++)
        args[at] = arg_int(model_intern_cstring(trackers->model, stated[at].key),
                           frame->of[stated[at].field]);
    do_frame->args = args;
    do_frame->arg_count = COUNT_OF(stated);
}

static void add_frame(FrameStats *stats, Stages *stages, const TimedFrame *frame, int64_t number,
                      int64_t in_process)
{
    Trackers *trackers = stats->trackers;
    long long id = frame->of[FIELD_VSYNC_ID] > 0 ? frame->of[FIELD_VSYNC_ID] : in_process;
    size_t do_frame = stages->len;
    add_slice(trackers, stages, frame,
              arena_printf(trackers->arena, "Choreographer#doFrame %lld", id), FIELD_INPUT,
              FIELD_SYNC);
    if (do_frame < stages->len && frame->of[FIELD_DEADLINE] > frame->of[FIELD_INTENDED])
        state_deadline(trackers, &stages->items[do_frame].event, frame);
    add_slice(trackers, stages, frame, arena_printf(trackers->arena, "DrawFrames %lld", id),
              FIELD_SYNC, FIELD_SWAPPED);
    for (Field field = FIELD_INTENDED; field < FIELD_COMPLETED; field++) {
        if (fields[field].slice)
            add_slice(trackers, stages, frame, fields[field].slice, field, field + 1);
        StatedKey key = {.topic = TOPIC_FRAME_STAGE,
                         .upid = frame->upid,
                         .name = bytes_of(fields[field].stage),
                         .iteration = number,
                         .unit = UNIT_NS};
        stated_figures_set(stats->figures, key, (double)(frame->of[field + 1] - frame->of[field]));
    }
}

/* Two windows drawn at one vsync, or two reports that overlap, list a frame twice. */
void frame_stats_finish(FrameStats *stats)
{
    Stages stages = {0};
    VEC_SORT(&stats->frames, compare_frames);
    int64_t number = 0, in_process = 0;
    for (size_t at = 0; at < stats->frames.len; at++) {
        const TimedFrame *frame = &stats->frames.items[at];
        if (at && frame[-1].upid != frame->upid)
            in_process = 0;
        if (in_process == 0 || frame[-1].of[FIELD_INPUT] != frame->of[FIELD_INPUT])
            add_frame(stats, &stages, frame, number++, ++in_process);
    }
    VEC_SORT(&stages, compare_stages);
    for (size_t at = 0; at < stages.len; at++)
        slices_complete(stats->trackers->slices, &stages.items[at].event, stages.items[at].dur);
    if (stats->unusable)
        notes_warn(stats->trackers->model,
                   "rows of framestats that are truncated or out of order were skipped: %lld",
                   (long long)stats->unusable);
}
