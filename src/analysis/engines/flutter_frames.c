#include "analysis/engines/flutter.h"
#include "analysis/facts/frame_methods.h"
#include "analysis/facts/identity.h"
#include "model/args.h"
#include "model/schema_core.h"

/* An idle raster thread takes a frame within this long. */
#define TAKEN_WITHIN (4 * NS_PER_MS)
#define JUST_BEFORE NS_PER_MS
#define SHORTEST_PERIOD (4 * NS_PER_MS)
#define LONGEST_PERIOD (50 * NS_PER_MS)

static void gather_threads(Lookup *lookup, RowList all, FlutterSlices *processes)
{
    const Model *model = lookup->model;
    FlutterSlices *threads = ARENA_ARRAY(lookup->arena, FlutterSlices, thread_row_count(model));
    for (size_t i = 0; i < all.len; i++) {
        RowId slice = all.items[i];
        Utid utid = lookup_slice_thread(lookup, slice);
        Upid upid = utid == NO_ROW ? NO_ROW : thread_upid(model, utid);
        if (upid == NO_ROW || slice_dur(model, slice) < 0)
            continue;
        bool is_build = lookup_meaning(lookup, slice)->role == ROLE_FLUTTER_BUILD;
        RowList *own = is_build ? &threads[utid].builds : &threads[utid].rasters;
        RowList *most = is_build ? &processes[upid].builds : &processes[upid].rasters;
        VEC_PUSH(lookup->arena, own, slice);
        if (own->len > most->len)
            *most = *own;
    }
}

const FlutterSlices *flutter_gather(Lookup *lookup)
{
    const Model *model = lookup->model;
    RowList all =
        lookup_search(lookup, ROLE_BIT(ROLE_FLUTTER_BUILD) | ROLE_BIT(ROLE_FLUTTER_RASTER));
    if (all.len == 0)
        return NULL;
    FlutterSlices *processes = ARENA_ARRAY(lookup->arena, FlutterSlices, process_row_count(model));
    gather_threads(lookup, all, processes);
    /* "Frame" has no role, since only here does it mean this. */
    StrId widgets = model_find(model, "Frame"),
          delay = model_find(model, "VsyncSchedulingOverhead");
    for (RowId slice = 0; slice < slice_row_count(model); slice++) {
        StrId name = slice_name(model, slice);
        if (!name.index || (!str_same(name, widgets) && !str_same(name, delay)))
            continue;
        Upid upid = identity_track_process(model, slice_track_id(model, slice));
        if (upid != NO_ROW && slice_dur(model, slice) >= 0)
            VEC_PUSH(lookup->arena,
                     str_same(name, delay) ? &processes[upid].delays : &processes[upid].widgets,
                     slice);
    }
    return processes;
}

/* The engine writes numbers as text. CELL_NULL if there is none, as in a systrace. */
static int64_t number_of(const Model *model, RowId slice, const char *name)
{
    Arg arg;
    ArgSetId set = slice == NO_ROW ? NO_ROW : slice_arg_set_id(model, slice);
    for (ArgReader reader = args_read(model, set); args_next(&reader, &arg);) {
        int64_t number = arg.integer;
        if (bytes_ends_with(model_text(model, arg.key), name) &&
            (arg.type == ARG_TEXT ? bytes_to_int(model_text(model, arg.text), &number)
                                  : arg.type == ARG_INT || arg.type == ARG_UINT))
            return number;
    }
    return CELL_NULL;
}

/* It is on the first slice inside. */
static int64_t number_drawn(Lookup *lookup, RowId raster)
{
    const Model *model = lookup->model;
    const Index *children = derived_index(model, slice_table(model), slice_column_parent_id);
    RowSpan inside = index_find(children, cell_from_ref(raster));
    return number_of(model, inside.len ? inside.rows[0] : NO_ROW, "frame_number");
}

/* Moves `*next` past the build that `raster` drew, and returns that or NO_ROW. Builds are drawn in
 * order, but one that changes nothing is not drawn at all. */
static RowId take_build(Lookup *lookup, RowList builds, size_t *next, RowId raster, int64_t free_at)
{
    const Model *model = lookup->model;
    int64_t start = slice_ts(model, raster), wanted = number_drawn(lookup, raster);
    for (; *next < builds.len && slice_ts(model, builds.items[*next]) <= start; ++*next) {
        RowId build = builds.items[*next];
        int64_t number = number_of(model, build, "frame_number");
        if (wanted != CELL_NULL && number != CELL_NULL) {
            if (number < wanted)
                continue;
            return number == wanted ? builds.items[(*next)++] : NO_ROW;
        }
        bool has_later =
            *next + 1 < builds.len && slice_ts(model, builds.items[*next + 1]) <= start;
        int64_t ready = MAX_OF(lookup_slice_span(lookup, build).end, free_at);
        if (!has_later || span_length((TimeSpan){ready, start}) <= TAKEN_WITHIN)
            return builds.items[(*next)++];
    }
    return NO_ROW;
}

/* Moves `*next` to the first of `slices` that ends at or after `ts`, and returns its span. */
static TimeSpan first_ending_from(Lookup *lookup, RowList slices, size_t *next, int64_t ts)
{
    while (*next < slices.len && lookup_slice_span(lookup, slices.items[*next]).end < ts)
        ++*next;
    return *next < slices.len ? lookup_slice_span(lookup, slices.items[*next])
                              : (TimeSpan){INT64_MAX, INT64_MAX};
}

/* The vsync's callback tells the refresh period. Failing that, a pace above 60 Hz does. */
static int64_t period_of(const Model *model, RowId build, double pace)
{
    RowId callback = slice_parent_id(model, build);
    int64_t start = number_of(model, callback, "StartTime");
    int64_t target = number_of(model, callback, "TargetTime");
    int64_t period = start == CELL_NULL ? 0 : span_length((TimeSpan){start, target});
    if (period >= SHORTEST_PERIOD && period <= LONGEST_PERIOD)
        return period;
    return (int64_t)(pace >= SHORTEST_PERIOD && pace < SIXTY_HZ * 0.9 ? pace : SIXTY_HZ);
}

/* The two threads work at once, so each has a whole period. */
static void judge(Frame *frame, int64_t period)
{
    int64_t delay = span_length((TimeSpan){frame->whole.start, frame->span.start});
    int64_t on_ui = MAX_OF(frame->ui_dur, delay);
    frame->overrun = MAX_OF(on_ui, frame->render_dur) - period;
    frame->deadline = wrapping_sub(frame->whole.end, frame->overrun);
    if (frame->overrun > 0) {
        frame->fault = FAULT_APP;
        frame->bound = on_ui > frame->render_dur ? BOUND_UI : BOUND_RASTER;
    }
}

void flutter_find_frames(Lookup *lookup, const FlutterSlices *slices, Frames *frames)
{
    const Model *model = lookup->model;
    RowList builds = slices->builds;
    const double *paces = frames_pace_of(lookup, builds);
    size_t first = frames->len, next = 0, next_widgets = 0, next_delay = 0;
    int64_t free_at = INT64_MIN;
    for (size_t i = 0; i < slices->rasters.len; i++) {
        RowId raster = slices->rasters.items[i];
        RowId build = take_build(lookup, builds, &next, raster, free_at);
        free_at = lookup_slice_span(lookup, raster).end;
        if (build == NO_ROW)
            continue;
        TimeSpan built = lookup_slice_span(lookup, build);
        TimeSpan widgets =
            first_ending_from(lookup, slices->widgets, &next_widgets, wrapping_add(built.start, 1));
        TimeSpan delay = first_ending_from(lookup, slices->delays, &next_delay,
                                           wrapping_sub(built.start, JUST_BEFORE));
        /* The first frame is built without a vsync, around or after the engine's slice. */
        int64_t next_build = next < builds.len ? slice_ts(model, builds.items[next]) : INT64_MAX;
        bool has_widgets = widgets.start < MIN_OF(next_build, slice_ts(model, raster));
        /* A wait for the build before is that one's fault. */
        if (next > 1)
            delay.start =
                MAX_OF(delay.start, lookup_slice_span(lookup, builds.items[next - 2]).end);
        bool has_delay = delay.start < built.start && delay.end <= built.end;
        Utid utid = lookup_slice_thread(lookup, build);
        TimeSpan span = {built.start, MAX_OF(built.end, free_at)};
        Frame frame = {.method = FRAMES_FLUTTER,
                       .upid = thread_upid(model, utid),
                       .utid = utid,
                       .span = span,
                       .whole = {has_delay ? delay.start : span.start, span.end},
                       .app_end = span.end,
                       .entry = NO_ROW,
                       .slice = build,
                       .raster = raster,
                       .built = has_widgets ? MAX_OF(built.end, widgets.end) : built.end,
                       .ui_dur = span_length(has_widgets ? widgets : built),
                       .render_dur = slice_dur(model, raster)};
        int64_t period = period_of(model, build, paces[next - 1]);
        judge(&frame, period);
        if (frames->len > first)
            frames_follow(&VEC_LAST(frames), &frame, period);
        VEC_PUSH(lookup->arena, frames, frame);
    }
}
