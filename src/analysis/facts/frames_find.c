/* Chooses a method for each process, and counts each lost instant once. */
#include "analysis/engines/flutter.h"
#include "analysis/engines/game_threads.h"
#include "analysis/facts/app.h"
#include "analysis/facts/frame_methods.h"
#include "analysis/facts/latches.h"
#include "analysis/facts/process_names.h"
#include "model/schema_core.h"

enum { FEWEST_SWAPS = 10 };

/* What one process has to find frames from. */
typedef struct {
    size_t entry_count;
    RowList swaps;
    size_t drawn; /* Of its UI frames. */
    bool uses_timeline;
} Sources;

typedef struct {
    RowList entries; /* The apps' finished actual frames in frame_timeline. */
    /* By process. */
    Sources *processes;
    UiFrameList *ui;
} AllSources;

/* The compositor swaps buffers too, on its own thread and, before Android 12, for its clients. */
static bool swaps_for_itself(const Model *model, Utid utid, const Sources *sources)
{
    Bytes thread = model_text(model, thread_name(model, utid));
    Bytes process = bytes_basename(process_names_get(model, thread_upid(model, utid)));
    bool draws_views = (sources->entry_count || sources->drawn) && bytes_is(thread, "RenderThread");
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

static AllSources gather(Lookup *lookup)
{
    const Model *model = lookup->model;
    AllSources all = {.processes = ARENA_ARRAY(lookup->arena, Sources, process_row_count(model)),
                      .ui = ARENA_ARRAY(lookup->arena, UiFrameList, process_row_count(model))};
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        Upid upid = frame_timeline_upid(model, row);
        if (upid != NO_ROW && frame_timeline_is_actual(model, row) &&
            frame_timeline_surface_frame_token(model, row) != CELL_NULL &&
            slice_dur(model, frame_timeline_slice_id(model, row)) >= 0) {
            VEC_PUSH(lookup->arena, &all.entries, row);
            all.processes[upid].entry_count++;
        }
    }
    const UiFrames *ui = ui_frames_of(model);
    for (size_t i = 0; i < ui->frames.len; i++) {
        const UiFrame *frame = &ui->frames.items[i];
        VEC_PUSH(lookup->arena, &all.ui[frame->upid], frame);
        all.processes[frame->upid].drawn += frame->draw_count > 0;
    }
    gather_swaps(lookup, all.processes);
    return all;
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

/* Returns the frames of the processes that do not use the timeline, and marks those that do. */
static Frames choose_methods(Lookup *lookup, const AllSources *all)
{
    Sources *processes = all->processes;
    RowId count = process_row_count(lookup->model);
    /* A doFrame that draws nothing is no frame, if the trace would have shown the drawing. */
    bool shows_drawing = false;
    for (Upid upid = 0; upid < count; upid++)
        shows_drawing |= processes[upid].drawn || processes[upid].entry_count;

    Frames frames = {0};
    const Latches *latches = NULL;
    const FlutterSlices *flutter = flutter_gather(lookup);
    for (Upid upid = 0; upid < count; upid++) {
        Sources *process = &processes[upid];
        size_t first = frames.len;
        /* An engine draws on a SurfaceView, beside a few frames of its views. */
        size_t of_views = process->entry_count ? process->entry_count : process->drawn;
        if (flutter && 2 * flutter[upid].rasters.len > of_views)
            flutter_find_frames(lookup, &flutter[upid], &frames);
        if (frames.len > first)
            continue;
        if (process->swaps.len >= FEWEST_SWAPS && process->swaps.len > 2 * of_views)
            frames_from_swaps(lookup, process->swaps, &frames);
        else if (process->entry_count)
            process->uses_timeline = true;
        else if (all->ui[upid].len)
            frames_from_choreographer(lookup, all->ui[upid], shows_drawing, &frames);
        if (frames.len == first)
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

/* Both are sorted, and `frames` has room. */
static void merge_frames(Frames *frames, Frames others)
{
    size_t own = frames->len;
    frames->len += others.len;
    while (others.len) {
        Frame *last = &frames->items[own + others.len - 1];
        bool is_own = own && compare_starts(&frames->items[own - 1], &VEC_LAST(&others)) > 0;
        *last = is_own ? frames->items[--own] : others.items[--others.len];
    }
}

static Frames find_frames(Arena *arena, Lookup *lookup)
{
    AllSources all = gather(lookup);
    Frames others = choose_methods(lookup, &all), frames = {0};
    size_t used = 0;
    for (size_t i = 0; i < all.entries.len; i++)
        if (all.processes[frame_timeline_upid(lookup->model, all.entries.items[i])].uses_timeline)
            all.entries.items[used++] = all.entries.items[i];
    all.entries.len = used;

    VEC_RESERVE(arena, &frames, used + others.len);
    if (used)
        frames_from_timeline(lookup, all.entries, all.ui, &frames);
    VEC_SORT(&frames, compare_starts);
    VEC_SORT(&others, compare_starts);
    merge_frames(&frames, others);
    return frames;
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

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Frames *frames = ARENA_NEW(build->arena, Frames);
    *frames = find_frames(build->arena, lookup_new(build->scratch, build->model));
    if (frames->len)
        number_and_count_losses(build->scratch, build->model, frames);
    build->result.value = frames;
    return true;
}

const Derivation frames_derivation = {
    .build = derive, .needs = {&ui_frames_derived, &process_names_derived, &thread_states_derived}};
