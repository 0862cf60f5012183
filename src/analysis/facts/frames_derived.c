/* Chooses a method for each process, and counts each lost instant once. */
#include "analysis/derived.h"
#include "analysis/engines/flutter.h"
#include "analysis/engines/game_threads.h"
#include "analysis/facts/app.h"
#include "analysis/facts/frame_methods.h"
#include "analysis/facts/latches.h"
#include "analysis/facts/process_names.h"
#include "model/schema_core.h"

// clang-format off
#define FRAME_COLUMNS(X, T) \
    X(T, ts,          Int,  COL_SORTED,   "Start") \
    X(T, dur,         Int,  COL_PLAIN,    "Frame time: as on the timeline, from doFrame or Flutter's build to the end of drawing, or between two swaps") \
    X(T, upid,        Ref,  COL_INDEXED,  "The process") \
    X(T, utid,        Ref,  COL_NULLABLE, "The thread that began it") \
    X(T, method,      Text, COL_PLAIN,    "frame_timeline, choreographer, flutter or buffer_swaps") \
    X(T, frame_id,    Int,  COL_PLAIN,    "Its vsync id, which other layers may share, or else a count from 1") \
    X(T, layer_name,  Text, COL_NULLABLE, "Its layer") \
    X(T, slice_id,    Ref,  COL_PLAIN,    "Its slice on the timeline, its doFrame, its build or its swap") \
    X(T, is_late,     Int,  COL_PLAIN,    "1 if it was late") \
    X(T, late_by,     Text, COL_NULLABLE, "app, compositor or unknown") \
    X(T, jank_type,   Text, COL_NULLABLE, "As on the timeline") \
    X(T, overrun_dur, Int,  COL_NULLABLE, "How far past its deadline the app ended it; negative if early") \
    X(T, lost_dur,    Int,  COL_PLAIN,    "A late frame's time past its deadline that no earlier frame of the app had lost") \
    X(T, cpu_dur,     Int,  COL_NULLABLE, "From the start of doFrame to the end of drawing") \
    X(T, ui_dur,      Int,  COL_NULLABLE, "Length of doFrame, or Flutter's build time") \
    X(T, render_dur,  Int,  COL_NULLABLE, "From the start of drawing to its end; Flutter's raster time") \
    X(T, bound_by,    Text, COL_NULLABLE, "What made an engine's frame late: ui or raster in Flutter; game, render or gpu")
// clang-format on

TABLE_DECLARE(sonde_frame, AppFrameRow, FRAME_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_frame, FRAME_COLUMNS, "Each finished frame of each process")

enum { FEWEST_SWAPS = 10 };

/* What one process has to find frames from. */
typedef struct {
    RowList entries, swaps;
    UiFrameList ui;
    size_t drawn; /* Of `ui`. */
} Sources;

/* The compositor swaps buffers too, on its own thread and, before Android 12, for its clients. */
static bool swaps_for_itself(const Model *model, Utid utid, const Sources *sources)
{
    Bytes thread = model_text(model, thread_name(model, utid));
    Bytes process = bytes_basename(process_names_get(model, thread_upid(model, utid)));
    bool draws_views = (sources->entries.len || sources->drawn) && bytes_is(thread, "RenderThread");
    return !draws_views && !bytes_is(process, "surfaceflinger");
}

/* A process's swaps are the outermost ones of its thread that has most. */
static void gather_swaps(Lookup *lookup, Sources *processes)
{
    const Model *model = lookup->model;
    RowList all = lookup_search(lookup, ROLE_BIT(ROLE_SWAP));
    RowList *by_thread = ARENA_ARRAY(lookup->arena, RowList, all.len ? thread_row_count(model) : 0);
    for (size_t i = 0; i < all.len; i++) {
        RowId swap = all.items[i];
        Utid utid = lookup_slice_thread(lookup, swap);
        Upid upid = utid == NO_ROW ? NO_ROW : thread_upid(model, utid);
        if (upid == NO_ROW || slice_dur(model, swap) < 0 ||
            !swaps_for_itself(model, utid, &processes[upid]))
            continue;
        RowList *swaps = &by_thread[utid];
        if (swaps->len == 0 ||
            slice_ts(model, swap) >= lookup_slice_span(lookup, VEC_LAST(swaps)).end)
            VEC_PUSH(lookup->arena, swaps, swap);
        if (swaps->len > processes[upid].swaps.len)
            processes[upid].swaps = *swaps;
    }
}

static Sources *gather(Lookup *lookup)
{
    const Model *model = lookup->model;
    Sources *processes = ARENA_ARRAY(lookup->arena, Sources, process_row_count(model));
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        Upid upid = frame_timeline_upid(model, row);
        if (upid != NO_ROW && frame_timeline_is_actual(model, row) &&
            frame_timeline_surface_frame_token(model, row) != CELL_NULL &&
            slice_dur(model, frame_timeline_slice_id(model, row)) >= 0)
            VEC_PUSH(lookup->arena, &processes[upid].entries, row);
    }
    const UiFrames *ui = ui_frames_of(model);
    for (size_t i = 0; i < ui->frames.len; i++) {
        const UiFrame *frame = &ui->frames.items[i];
        VEC_PUSH(lookup->arena, &processes[frame->upid].ui, frame);
        processes[frame->upid].drawn += frame->draw_count > 0;
    }
    gather_swaps(lookup, processes);
    return processes;
}

/* A slow frame is no hitch if the compositor had a buffer for every vsync meanwhile. */
static void excuse_buffered(Latches latches, Frame *frames, size_t count)
{
    for (Frame *frame = frames; frame < frames + count; frame++)
        if (frame_is_late(frame) &&
            latches_keep_pace(latches, (TimeSpan){frame->deadline, frame->span.end},
                              wrapping_sub(frame->deadline, frame->span.start)))
            frame->fault = FAULT_NOBODY;
}

static Frames find_frames(Lookup *lookup)
{
    const Sources *processes = gather(lookup);
    RowId count = process_row_count(lookup->model);
    /* A doFrame that draws nothing is no frame, if the trace would have shown the drawing. */
    bool shows_drawing = false;
    for (Upid upid = 0; upid < count; upid++)
        shows_drawing |= processes[upid].drawn || processes[upid].entries.len;

    Frames frames = {0};
    const Latches *latches = NULL;
    const FlutterSlices *flutter = flutter_gather(lookup);
    for (Upid upid = 0; upid < count; upid++) {
        const Sources *process = &processes[upid];
        size_t first = frames.len;
        /* An engine draws on a SurfaceView, beside a few frames of its views. */
        size_t of_views = process->entries.len ? process->entries.len : process->drawn;
        if (flutter && 2 * flutter[upid].rasters.len > of_views)
            flutter_find_frames(lookup, &flutter[upid], &frames);
        if (frames.len > first)
            continue;
        if (process->swaps.len >= FEWEST_SWAPS && process->swaps.len > 2 * of_views)
            frames_from_swaps(lookup, process->swaps, &frames);
        else if (process->entries.len)
            frames_from_timeline(lookup, process->entries, process->ui, &frames);
        else if (process->ui.len)
            frames_from_choreographer(lookup, process->ui, shows_drawing, &frames);
        if (frames.len == first || frames.items[first].method == FRAMES_TIMELINE)
            continue;
        latches = latches ? latches : latches_find(lookup);
        excuse_buffered(latches[upid], frames.items + first, frames.len - first);
        if (frames.items[first].method == FRAMES_SWAPS)
            game_threads_find_bounds(lookup, frames.items + first, frames.len - first);
    }
    return frames;
}

static int compare_starts(const void *left, const void *right)
{
    const Frame *a = left, *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : COMPARE(a->slice, b->slice);
}

static int compare_deadlines(const void *left, const void *right)
{
    const Frame *a = *(Frame *const *)left, *b = *(Frame *const *)right;
    return a->deadline != b->deadline ? COMPARE(a->deadline, b->deadline) : COMPARE(a->id, b->id);
}

static void number_and_count_losses(Arena *scratch, const Model *model, Frames *frames)
{
    const uint32_t *apps = app_groups(scratch, model);
    VEC(Frame *) late = {0};
    IntMap counts = {0}, lost_until = {0}; /* By app. */
    for (size_t i = 0; i < frames->len; i++) {
        Frame *frame = &frames->items[i];
        frame->id = (RowId)i;
        if (frame->method != FRAMES_TIMELINE) {
            uint64_t *count = intmap_slot(scratch, &counts, apps[frame->upid], NULL);
            bool has_vsync_id = frame->ui && frame->ui->token;
            frame->number = has_vsync_id ? frame->ui->token : (int64_t)(*count += 1);
        }
        if (frame_is_late(frame))
            VEC_PUSH(scratch, &late, frame);
    }
    VEC_SORT(&late, compare_deadlines);
    for (size_t i = 0; i < late.len; i++) {
        Frame *frame = late.items[i];
        uint64_t app = intmap_pair(apps[frame->upid], frame->method);
        int64_t until = (int64_t)intmap_get(&lost_until, app, (uint64_t)INT64_MIN);
        int64_t from = MAX_OF(MAX_OF(frame->deadline, frame->whole.start), until);
        frame->lost = span_length((TimeSpan){from, frame->whole.end});
        intmap_put(scratch, &lost_until, app, (uint64_t)MAX_OF(until, frame->whole.end));
    }
}

static void add_view_measures(const Lookup *lookup, const Frame *frame, AppFrameRow *row)
{
    const UiFrame *ui = frame->ui;
    TimeSpan do_frame = lookup_slice_span(lookup, ui->do_frame);
    if (slice_dur(lookup->model, ui->do_frame) >= 0)
        row->ui_dur = span_length(do_frame);
    if (!ui->draw_count || slice_dur(lookup->model, frame->last_draw) < 0)
        return;
    int64_t drawn = lookup_slice_span(lookup, frame->last_draw).end;
    row->cpu_dur = span_length((TimeSpan){do_frame.start, drawn});
    row->render_dur = span_length((TimeSpan){slice_ts(lookup->model, frame->first_draw), drawn});
}

static StrId copy_text(StrPool *strings, const Model *model, StrId text)
{
    return text.index ? strpool_intern(strings, model_text(model, text)) : NO_STR;
}

static AppFrameRow row_of(const Lookup *lookup, StrPool *strings, const Frame *frame)
{
    static const char *const faults[FAULT_COUNT] = {NULL, "app", "compositor", "unknown"};
    const Model *model = lookup->model;
    AppFrameRow row = {
        .ts = frame->span.start,
        .dur = span_length(frame->span),
        .upid = frame->upid,
        .utid = frame->utid,
        .method = strpool_intern_cstring(strings, frames_method_name(frame->method)),
        .frame_id = frame->number,
        .slice_id = frame->slice,
        .is_late = frame_is_late(frame),
        .late_by = strpool_intern_cstring(strings, faults[frame->fault]),
        .overrun_dur = frame->overrun,
        .lost_dur = frame->lost,
        .cpu_dur = CELL_NULL,
        .ui_dur = CELL_NULL,
        .render_dur = CELL_NULL,
        .bound_by = strpool_intern_cstring(strings, frames_bound_name(frame->bound)),
    };
    if (frame->method == FRAMES_FLUTTER) {
        row.cpu_dur = row.dur;
        row.ui_dur = frame->ui_dur;
        row.render_dur = frame->render_dur;
    }
    if (frame->entry != NO_ROW) {
        row.layer_name = copy_text(strings, model, frame_timeline_layer_name(model, frame->entry));
        row.jank_type = copy_text(strings, model, frame_timeline_jank_type(model, frame->entry));
    }
    if (frame->ui)
        add_view_measures(lookup, frame, &row);
    return row;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    Frames found = find_frames(lookup);
    VEC_SORT(&found, compare_starts);
    if (found.len)
        number_and_count_losses(build->scratch, build->model, &found);

    StrPool *strings = derived_own_strings(build);
    Frames *frames = ARENA_NEW(build->arena, Frames);
    VEC_RESERVE(build->arena, frames, found.len);
    for (size_t i = 0; i < found.len; i++) {
        VEC_PUSH(build->arena, frames, found.items[i]);
        AppFrameRow row = row_of(lookup, strings, &found.items[i]);
        sonde_frame_append(build->result.tables[0], &row);
    }
    build->result.value = frames;
    return true;
}

const Derivation frames_derived = {
    .build = derive,
    .needs = {&ui_frames_derived, &process_names_derived, &thread_states_derived},
    .specs = {&sonde_frame_spec},
    .module = FACTS_MODULE};
