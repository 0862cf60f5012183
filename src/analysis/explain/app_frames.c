#include "analysis/explain/app_frames.h"

#include "analysis/explain/pacing.h"
#include "analysis/facts/app.h"
#include "analysis/trace/frame_stats.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define SIXTY_HZ (NS_PER_SECOND / 60.0)
/* With no swap for this long, the app had stopped drawing: an idle screen is not a stall. */
#define PAUSE_FROM NS_PER_SECOND

enum { FEWEST_SWAPS = 10 };

static uint64_t entry_key(Upid upid, int64_t token, bool is_actual)
{
    return hash_combine(intmap_pair(upid, is_actual), (uint64_t)token);
}

/* Display frames are filed under no process. */
static uint64_t key_of_entry(const FrameTimelineRow *entry)
{
    return entry->surface_frame_token == CELL_NULL
               ? entry_key(NO_ROW, entry->display_frame_token, entry->is_actual)
               : entry_key(entry->upid, entry->surface_frame_token, entry->is_actual);
}

/* The span of the entry under `key`, if it is finished and near `ts`. */
static bool find_span(const Inquiry *inquiry, const IntMap *entries, uint64_t key, int64_t ts,
                      TimeSpan *span)
{
    RowId slice = (RowId)intmap_get(entries, key, NO_ROW);
    if (slice == NO_ROW || slice_dur(inquiry->model, slice) < 0)
        return false;
    *span = lookup_slice_span(inquiry->lookup, slice);
    return span->start > wrapping_sub(ts, NS_PER_SECOND) &&
           span->start < wrapping_add(ts, NS_PER_SECOND);
}

static AppFrame frame_of_entry(const Inquiry *inquiry, const IntMap *entries, RowId row)
{
    FrameTimelineRow entry = frame_timeline_row(inquiry->model, row);
    TimeSpan actual = lookup_slice_span(inquiry->lookup, entry.slice_id), expected, shown;
    JankFault fault = jank_fault(entry.jank_bits);
    AppFrame frame = {
        .id = entry.surface_frame_token,
        .span = actual,
        .app_end = actual.end,
        .is_late = fault != FAULT_NOBODY,
        .by_compositor = fault == FAULT_COMPOSITOR,
        .ui = ui_frames_by_token(&inquiry->ui_frames, entry.upid, entry.surface_frame_token,
                                 actual.start),
        .thread = entry.upid == inquiry->upid ? inquiry->main_thread : NO_ROW,
        .work = CAUSE_UI_WORK,
        .entry = row,
    };
    /* A frame can be late because it started late. */
    if (find_span(inquiry, entries, entry_key(entry.upid, frame.id, false), actual.start,
                  &expected)) {
        frame.span.start = MIN_OF(actual.start, expected.start);
        frame.lost = span_length((TimeSpan){expected.end, actual.end});
    } else {
        frame.lost = MAX_OF(span_length(actual) - (int64_t)SIXTY_HZ, 0);
    }

    int64_t display = entry.display_frame_token;
    if (frame.by_compositor &&
        find_span(inquiry, entries, entry_key(NO_ROW, display, true), actual.end, &shown)) {
        frame.span.end = MAX_OF(actual.end, shown.end);
        if (find_span(inquiry, entries, entry_key(NO_ROW, display, false), actual.end, &expected))
            frame.lost = span_length((TimeSpan){expected.end, shown.end});
    }
    return frame;
}

static AppFrames from_timeline(const Inquiry *inquiry, Arena *scratch)
{
    const Model *model = inquiry->model;
    IntMap entries = {0};
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        FrameTimelineRow entry = frame_timeline_row(model, row);
        intmap_put(scratch, &entries, key_of_entry(&entry), entry.slice_id);
    }
    FrameStats stats = frame_stats_measure(scratch, model, inquiry->in_app);
    AppFrames frames = {0};
    for (size_t i = 0; i < stats.frames.len; i++)
        if (slice_dur(model, frame_timeline_slice_id(model, stats.frames.items[i])) >= 0)
            VEC_PUSH(inquiry->arena, &frames,
                     frame_of_entry(inquiry, &entries, stats.frames.items[i]));
    return frames;
}

/* A frame is late if it takes longer than a refresh, which its neighbours' pace gives. */
static AppFrames from_choreographer(const Inquiry *inquiry, Arena *scratch, Numbers *intervals)
{
    AppFrames frames = {0};
    Numbers gaps = {0};
    for (size_t i = 0; i < inquiry->ui_frames.frames.len; i++) {
        const UiFrame *ui = &inquiry->ui_frames.frames.items[i];
        if (!inquiry->in_app[ui->upid] || ui->dur < 0)
            continue;
        TimeSpan span = lookup_slice_span(inquiry->lookup, ui->do_frame);
        span.end = MAX_OF(span.end, wrapping_add(ui->ts, ui->dur));
        VEC_PUSH(scratch, &gaps,
                 frames.len ? (double)span.start - (double)VEC_LAST(&frames).span.start : SIXTY_HZ);
        AppFrame frame = {(int64_t)frames.len + 1, span, span.end, .ui = ui, .entry = NO_ROW};
        VEC_PUSH(inquiry->arena, &frames, frame);
    }

    const double *targets = pacing_targets(scratch, &gaps);
    for (size_t i = 0; i < frames.len; i++) {
        AppFrame *frame = &frames.items[i];
        /* Frames that come in bursts or far apart say nothing of the display's rate. */
        bool shows_pace = targets[i] > SIXTY_HZ / 3 && targets[i] < SIXTY_HZ * 2.2;
        int64_t period = (int64_t)(shows_pace ? targets[i] : SIXTY_HZ);
        frame->lost = MAX_OF(span_length(frame->span) - period, 0);
        frame->is_late = frame->lost > 0;
        if (i > 0 &&
            span_length((TimeSpan){frame[-1].span.end, frame->span.start}) <= period * 3 / 2)
            VEC_PUSH(inquiry->arena, intervals, gaps.items[i]);
    }
    return frames;
}

bool app_frames_is_swap(Bytes name)
{
    return bytes_is(name, "queueBuffer") || bytes_starts_with(name, "eglSwapBuffers") ||
           bytes_ends_with(name, "QueuePresentKHR");
}

/* The outermost swaps of the app's thread that has most. */
static RowList find_swaps(const Inquiry *inquiry, Arena *scratch, bool skips_render_thread)
{
    const Model *model = inquiry->model;
    RowList all = lookup_search(inquiry->lookup, app_frames_is_swap), best = {0};
    RowList *by_thread = ARENA_ARRAY(scratch, RowList, thread_row_count(model));
    for (size_t i = 0; i < all.len; i++) {
        RowId swap = all.items[i];
        Utid utid = lookup_slice_thread(inquiry->lookup, swap);
        if (!app_has_thread(inquiry->in_app, model, utid) || slice_dur(model, swap) < 0 ||
            (skips_render_thread &&
             bytes_is(model_text(model, thread_name(model, utid)), "RenderThread")))
            continue;
        RowList *swaps = &by_thread[utid];
        if (swaps->len == 0 ||
            slice_ts(model, swap) >= lookup_slice_span(inquiry->lookup, VEC_LAST(swaps)).end)
            VEC_PUSH(scratch, swaps, swap);
        if (swaps->len > best.len)
            best = *swaps;
    }
    return best;
}

static AppFrames from_swaps(const Inquiry *inquiry, RowList swaps, Numbers *intervals)
{
    AppFrames frames = {0};
    for (size_t i = 1; i < swaps.len; i++) {
        TimeSpan span = {lookup_slice_span(inquiry->lookup, swaps.items[i - 1]).end,
                         lookup_slice_span(inquiry->lookup, swaps.items[i]).end};
        if (span_length(span) >= PAUSE_FROM)
            continue;
        VEC_PUSH(inquiry->arena, intervals, (double)span_length(span));
        VEC_PUSH(inquiry->arena, &frames,
                 (AppFrame){(int64_t)i, span, span.end,
                            .thread = lookup_slice_thread(inquiry->lookup, swaps.items[i]),
                            .work = CAUSE_WORK, .entry = NO_ROW});
    }
    const double *targets = pacing_targets(inquiry->arena, intervals);
    for (size_t i = 0; i < frames.len; i++) {
        frames.items[i].is_late = pacing_is_hitch(intervals->items[i], targets[i]);
        frames.items[i].lost = (int64_t)MAX_OF(intervals->items[i] - targets[i], 0);
    }
    return frames;
}

AppFrames app_frames_find(const Inquiry *inquiry)
{
    FrameOverview *overview = &inquiry->explanation->frames;
    Arena *scratch = arena_new(inquiry->arena);
    Numbers intervals = {0};
    AppFrames frames = from_timeline(inquiry, scratch);
    overview->method = "frame_timeline";
    if (frames.len == 0) {
        frames = from_choreographer(inquiry, scratch, &intervals);
        overview->method = "choreographer";
    }

    /* A game draws on a SurfaceView. Its views have a few frames, and it may drive a
     * Choreographer that draws nothing. */
    size_t drawn = 0;
    for (size_t i = 0; i < frames.len; i++)
        drawn += frames.items[i].entry != NO_ROW || frames.items[i].ui->draw_count;
    RowList swaps = find_swaps(inquiry, scratch, drawn > 0);
    if (swaps.len >= FEWEST_SWAPS && swaps.len > 2 * drawn) {
        intervals.len = 0;
        frames = from_swaps(inquiry, swaps, &intervals);
        overview->method = "buffer_swaps";
    }
    arena_free(scratch);

    if (frames.len == 0)
        overview->method = NULL;
    overview->count = (int64_t)frames.len;
    for (size_t i = 0; i < frames.len; i++)
        overview->late += frames.items[i].is_late;
    pacing_describe(inquiry->arena, &intervals, overview);
    return frames;
}
