#include "analysis/facts/frame_methods.h"

#include "analysis/facts/process_names.h"
#include "analysis/facts/thread_roles.h"
#include "base/parallel_ranges.h"
#include "model/args.h"
#include "model/schema_core.h"
#include "model/schema_report.h"

/* With no swap for this long, an app that slept had stopped drawing, which is no stall. */
#define PAUSE_FROM NS_PER_SECOND
/* A frame on the timeline may be stamped this long after its doFrame has begun. */
#define STAMP_LAG (NS_PER_MS / 20)
/* SurfaceFlinger forgets a deadline long before this. */
#define FARTHEST_RELATED (5 * NS_PER_SECOND)

/* The entries with one token are adjacent in time, unless a recorder repeats its tokens. */
enum { MOST_ENTRIES_SEARCHED = 64 };

/* The span of the finished entry nearest to `row` that has its token, as an app's frame of the
 * same process or as the compositor's. */
static bool find_related(const Lookup *lookup, RowId row, bool of_display, bool is_actual,
                         TimeSpan *span)
{
    const Model *model = lookup->model;
    const Table *table = frame_timeline_table(model);
    size_t column = of_display ? frame_timeline_column_display_frame_token
                               : frame_timeline_column_surface_frame_token;
    Cell token = table_get(table, column, row);
    if (token == CELL_NULL)
        return false;
    RowSpan related = index_find(derived_index(model, table, column), token);
    RowId own_slice = frame_timeline_slice_id(model, row);
    int64_t ts = slice_ts(model, own_slice), nearest = FARTHEST_RELATED;
    size_t own = lookup_count_until(table, related, own_slice);
    for (size_t step = 0; step < MOST_ENTRIES_SEARCHED; step++) {
        /* Outwards from its own place. A position before the start wraps round to past the end. */
        size_t sides[] = {own - 1 - step, own + step};
        bool has_nearer = false;
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            if (sides[side] >= related.len)
                continue;
            RowId other = related.rows[sides[side]], slice = frame_timeline_slice_id(model, other);
            int64_t start = slice_ts(model, slice);
            int64_t distance = span_length((TimeSpan){MIN_OF(ts, start), MAX_OF(ts, start)});
            has_nearer |= distance < nearest;
            bool fits = of_display
                            ? frame_timeline_surface_frame_token(model, other) == CELL_NULL
                            : frame_timeline_upid(model, other) == frame_timeline_upid(model, row);
            if (distance < nearest && fits && frame_timeline_is_actual(model, other) == is_actual &&
                slice_dur(model, slice) >= 0) {
                nearest = distance;
                *span = lookup_slice_span(lookup, slice);
            }
        }
        if (!has_nearer)
            break;
    }
    return nearest != FARTHEST_RELATED;
}

/* Android's vsync ids can drift from those in the slices' names. Then the frame is the one whose
 * doFrame begins with it. `*next` moves through `ui` as the frames do. */
static const UiFrame *find_by_time(Lookup *lookup, UiFrameList ui, TimeSpan span, size_t *next)
{
    while (*next < ui.len &&
           slice_ts(lookup->model, ui.items[*next]->do_frame) < wrapping_sub(span.start, STAMP_LAG))
        ++*next;
    const UiFrame *frame = *next < ui.len ? ui.items[*next] : NULL;
    if (!frame || !frame->draw_count || frame->actual_count)
        return NULL;
    TimeSpan do_frame = lookup_slice_span(lookup, frame->do_frame);
    return span_length(span_overlap(do_frame, span)) > span_length(do_frame) / 2 ? frame : NULL;
}

static void set_ui(const Lookup *lookup, Frame *frame, const UiFrame *ui)
{
    frame->ui = ui;
    frame->utid = lookup_slice_thread(lookup, ui->do_frame);
    frame->first_draw = ui->first_draw;
    frame->last_draw = ui->last_draw;
}

static int compare_layers(const void *left, const void *right)
{
    const Frame *a = *(Frame *const *)left, *b = *(Frame *const *)right;
    if (a->ui != b->ui)
        return COMPARE(a->ui->do_frame, b->ui->do_frame);
    return a->span.end != b->span.end ? COMPARE(a->span.end, b->span.end)
                                      : COMPARE(a->entry, b->entry);
}

/* One doFrame draws each window in turn, and their frames end in that order. If the drawings and
 * the layers do not pair up, each layer keeps them all. */
static void share_out_drawings(Arena *arena, Frame *frames, size_t count)
{
    VEC(Frame *) layers = {0};
    for (Frame *frame = frames; frame < frames + count; frame++)
        if (frame->ui && frame->ui->draw_count > 1)
            VEC_PUSH(arena, &layers, frame);
    VEC_SORT(&layers, compare_layers);
    for (size_t first = 0, end = 0; first < layers.len; first = end) {
        const UiFrame *ui = layers.items[first]->ui;
        while (end < layers.len && layers.items[end]->ui == ui)
            end++;
        for (size_t i = 0; end - first == ui->draw_count && i < ui->draw_count; i++) {
            Frame *frame = layers.items[first + i];
            frame->first_draw = frame->last_draw =
                i ? ui->later_draws.items[i - 1] : ui->first_draw;
        }
    }
}

static void time_on_timeline(const Lookup *lookup, Frame *frame)
{
    const UiFrame *ui = frame->ui;
    /* Some versions of Android end the timeline's slice before the drawing. */
    frame->app_end = frame->span.end;
    if (ui && ui->draw_count && slice_dur(lookup->model, frame->last_draw) >= 0)
        frame->app_end = MAX_OF(frame->app_end, lookup_slice_span(lookup, frame->last_draw).end);
    frame->whole = (TimeSpan){frame->span.start, frame->app_end};

    TimeSpan expected, shown;
    if (find_related(lookup, frame->entry, false, false, &expected)) {
        frame->whole.start = MIN_OF(frame->span.start, expected.start);
        frame->deadline = expected.end;
        frame->overrun = wrapping_sub(frame->app_end, expected.end);
    } else {
        frame->deadline = wrapping_add(frame->span.start, (int64_t)SIXTY_HZ);
        frame->overrun = CELL_NULL;
    }
    if (frame->fault == FAULT_COMPOSITOR &&
        find_related(lookup, frame->entry, true, true, &shown)) {
        frame->whole.end = MAX_OF(frame->app_end, shown.end);
        if (find_related(lookup, frame->entry, true, false, &expected))
            frame->deadline = expected.end;
    }
}

static Frame timeline_frame(const Lookup *lookup, const UiFrames *all_ui, RowId entry)
{
    const Model *model = lookup->model;
    Frame frame = {.number = frame_timeline_surface_frame_token(model, entry),
                   .method = FRAMES_TIMELINE,
                   .upid = frame_timeline_upid(model, entry),
                   .fault = jank_fault(frame_timeline_jank_bits(model, entry)),
                   .entry = entry,
                   .slice = frame_timeline_slice_id(model, entry)};
    frame.span = lookup_slice_span(lookup, frame.slice);
    const UiFrame *ui = ui_frames_by_token(all_ui, frame.upid, frame.number, frame.span.start);
    if (ui)
        set_ui(lookup, &frame, ui);
    else
        frame.utid = process_names_main_thread(model, frame.upid);
    return frame;
}

typedef struct {
    const Lookup *lookup;
    RowList entries;
    Frame *frames; /* One for each entry. */
} TimelineWork;

static void start_frames(const void *context, size_t first, size_t end)
{
    const TimelineWork *work = context;
    const UiFrames *all_ui = ui_frames_of(work->lookup->model);
    for (size_t i = first; i < end; i++)
        work->frames[i] = timeline_frame(work->lookup, all_ui, work->entries.items[i]);
}

static void time_frames(const void *context, size_t first, size_t end)
{
    const TimelineWork *work = context;
    for (size_t i = first; i < end; i++)
        time_on_timeline(work->lookup, &work->frames[i]);
}

void frames_from_timeline(Lookup *lookup, RowList entries, const UiFrameList *ui, Frames *frames)
{
    TimelineWork work = {lookup, entries, frames->items + frames->len};
    parallel_ranges(entries.len, FRAMES_WORTH_A_THREAD, start_frames, &work);
    size_t *next_ui = ARENA_ARRAY(lookup->arena, size_t, process_row_count(lookup->model));
    for (Frame *frame = work.frames; frame < work.frames + entries.len; frame++) {
        const UiFrame *found =
            frame->ui ? NULL
                      : find_by_time(lookup, ui[frame->upid], frame->span, &next_ui[frame->upid]);
        if (found)
            set_ui(lookup, frame, found);
    }
    share_out_drawings(lookup->arena, work.frames, entries.len);
    parallel_ranges(entries.len, FRAMES_WORTH_A_THREAD, time_frames, &work);
    frames->len += entries.len;
}

bool frames_was_dropped(const Model *model, const Frame *frame)
{
    return frame->entry != NO_ROW &&
           bytes_is(model_text(model, frame_timeline_present_type(model, frame->entry)),
                    "Dropped Frame");
}

int64_t frames_shown_at(Lookup *lookup, const Frame *frame)
{
    TimeSpan shown;
    return frame->entry != NO_ROW && find_related(lookup, frame->entry, true, true, &shown)
               ? shown.end
               : CELL_NULL;
}

const double *frames_pace_of(Lookup *lookup, RowList slices)
{
    Numbers gaps = {0};
    for (size_t i = 0; i < slices.len; i++)
        VEC_PUSH(lookup->arena, &gaps,
                 i ? (double)slice_ts(lookup->model, slices.items[i]) -
                         (double)slice_ts(lookup->model, slices.items[i - 1])
                   : SIXTY_HZ);
    return pacing_targets(lookup->arena, &gaps);
}

void frames_follow(const Frame *before, Frame *frame, int64_t period)
{
    if (span_length((TimeSpan){before->span.end, frame->span.start}) <= period * 3 / 2)
        frame->interval = span_length((TimeSpan){before->span.start, frame->span.start});
}

/* A frame that no timeline vouches for, and that was meant to take `target`. */
static Frame paced_frame(Lookup *lookup, FrameMethod method, RowId slice, TimeSpan span,
                         int64_t target)
{
    Utid utid = lookup_slice_thread(lookup, slice);
    return (Frame){.method = method,
                   .upid = thread_upid(lookup->model, utid),
                   .utid = utid,
                   .span = span,
                   .whole = span,
                   .app_end = span.end,
                   .overrun = wrapping_sub(span_length(span), target),
                   .deadline = wrapping_add(span.start, target),
                   .entry = NO_ROW,
                   .slice = slice};
}

/* Since Android 12, framestats says when a frame was due, and when the GPU had done with it. */
static void take_stated_deadline(const Model *model, Frame *frame)
{
    Arg arg;
    for (ArgReader args = args_read(model, slice_arg_set_id(model, frame->slice));
         args_next(&args, &arg);) {
        Bytes key = arg.type == ARG_INT ? model_text(model, arg.key) : (Bytes){0};
        if (bytes_is(key, STATED_FRAME_VSYNC))
            frame->whole.start = MIN_OF(frame->span.start, arg.integer);
        else if (bytes_is(key, STATED_FRAME_COMPLETED))
            frame->span.end = frame->whole.end = frame->app_end =
                MAX_OF(frame->span.end, arg.integer);
        else if (bytes_is(key, STATED_FRAME_DEADLINE))
            frame->deadline = arg.integer;
    }
    frame->overrun = wrapping_sub(frame->app_end, frame->deadline);
}

/* Without a stated deadline, a frame is late if it takes longer than a refresh, which its
 * neighbours' pace gives. */
void frames_from_choreographer(Lookup *lookup, UiFrameList ui, bool only_drawn, Frames *frames)
{
    const Model *model = lookup->model;
    RowList passes = {0};
    for (size_t i = 0; i < ui.len; i++)
        VEC_PUSH(lookup->arena, &passes, ui.items[i]->do_frame);
    const double *targets = frames_pace_of(lookup, passes);

    size_t first = frames->len;
    for (size_t i = 0; i < ui.len; i++) {
        const UiFrame *drawn = ui.items[i];
        if ((only_drawn && !drawn->draw_count) || slice_dur(model, drawn->do_frame) < 0 ||
            (drawn->draw_count && slice_dur(model, drawn->last_draw) < 0))
            continue;
        TimeSpan span = lookup_slice_span(lookup, drawn->do_frame);
        if (drawn->draw_count)
            span.end = MAX_OF(span.end, lookup_slice_span(lookup, drawn->last_draw).end);
        /* Frames that come in bursts or far apart say nothing of the display's rate. */
        bool shows_pace = targets[i] > SIXTY_HZ / 3 && targets[i] < SIXTY_HZ * 2.2;
        int64_t period = (int64_t)(shows_pace ? targets[i] : SIXTY_HZ);
        Frame frame = paced_frame(lookup, FRAMES_CHOREOGRAPHER, drawn->do_frame, span, period);
        set_ui(lookup, &frame, drawn);
        take_stated_deadline(model, &frame);
        frame.fault = frame.overrun > 0 ? FAULT_APP : FAULT_NOBODY;
        if (frames->len > first)
            frames_follow(&VEC_LAST(frames), &frame, period);
        VEC_PUSH(lookup->arena, frames, frame);
    }
}

/* Running, runnable or blocked in the kernel, for most of the span. */
static bool is_mostly_busy(Lookup *lookup, Utid utid, TimeSpan span)
{
    const Table *table = lookup_state_table(lookup);
    RowSpan states = lookup_states(lookup, utid);
    double busy = 0;
    for (size_t i = lookup_count_until(table, states, span.end); i-- > 0;) {
        RowId row = states.rows[i];
        TimeSpan own = thread_states_span(table, row);
        char letter = model_cstring(lookup->model, sonde_thread_state_state(table, row))[0];
        TimeSpan shared = {MAX_OF(own.start, span.start), MIN_OF(own.end, span.end)};
        if ((letter == 'R' || letter == 'D') && shared.end > shared.start)
            busy += (double)span_length(shared);
        if (own.start <= span.start)
            break;
    }
    return 2 * busy > (double)span_length(span);
}

/* Whether the thread that swaps, or its game's loop, was at work in the interval before a swap. */
static bool is_freeze(Lookup *lookup, RowId swap, int64_t interval)
{
    const Model *model = lookup->model;
    Utid swapper = lookup_slice_thread(lookup, swap);
    int64_t end = lookup_slice_span(lookup, swap).end;
    for (Utid utid = 0; swapper != NO_ROW && utid < thread_row_count(model); utid++)
        if ((utid == swapper || (thread_upid(model, utid) == thread_upid(model, swapper) &&
                                 thread_role_of(model, utid) == THREAD_GAME_LOOP)) &&
            is_mostly_busy(lookup, utid, (TimeSpan){wrapping_sub(end, interval), end}))
            return true;
    return false;
}

void frames_from_swaps(Lookup *lookup, RowList swaps, Frames *frames)
{
    RowList ends = {0};
    Numbers intervals = {0};
    for (size_t i = 1; i < swaps.len; i++) {
        int64_t interval = span_length((TimeSpan){lookup_slice_span(lookup, swaps.items[i - 1]).end,
                                                  lookup_slice_span(lookup, swaps.items[i]).end});
        if (interval >= PAUSE_FROM && !is_freeze(lookup, swaps.items[i], interval))
            continue;
        VEC_PUSH(lookup->arena, &ends, swaps.items[i]);
        VEC_PUSH(lookup->arena, &intervals, (double)interval);
    }
    const double *targets = pacing_targets(lookup->arena, &intervals);
    for (size_t i = 0; i < ends.len; i++) {
        int64_t end = lookup_slice_span(lookup, ends.items[i]).end;
        int64_t interval = (int64_t)intervals.items[i];
        Frame frame =
            paced_frame(lookup, FRAMES_SWAPS, ends.items[i],
                        (TimeSpan){wrapping_sub(end, interval), end}, (int64_t)targets[i]);
        frame.interval = interval;
        frame.fault = pacing_is_hitch(intervals.items[i], targets[i]) ? FAULT_APP : FAULT_NOBODY;
        VEC_PUSH(lookup->arena, frames, frame);
    }
}
