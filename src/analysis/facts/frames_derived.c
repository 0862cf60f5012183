/* Shows SQL the frames. */
#include "analysis/derived.h"
#include "analysis/facts/frames.h"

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
    const Frames *frames = frames_of(build->model);
    StrPool *strings = derived_own_strings(build);
    for (size_t i = 0; i < frames->len; i++) {
        AppFrameRow row = row_of(lookup, strings, &frames->items[i]);
        sonde_frame_append(build->result.tables[0], &row);
    }
    return true;
}

const Derivation frames_derived = {.build = derive,
                                   .needs = {&frames_derivation},
                                   .specs = {&sonde_frame_spec},
                                   .module = FACTS_MODULE};
