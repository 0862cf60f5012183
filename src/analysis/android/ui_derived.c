/* The frames and launches that `sonde explain` works on, as tables for the modules' views. */
#include "analysis/android/startups.h"
#include "analysis/derived.h"

// clang-format off
#define UI_FRAME_COLUMNS(X, T) \
    X(T, frame_id,      Int, COL_INDEXED,  "The vsync id or, without one, a count from 1") \
    X(T, has_token,     Int, COL_PLAIN,    "1 if that is a vsync id") \
    X(T, ts,            Int, COL_SORTED,   "Start") \
    X(T, dur,           Int, COL_PLAIN,    "Length") \
    X(T, upid,          Ref, COL_INDEXED,  "The app") \
    X(T, ui_utid,       Ref, COL_INDEXED,  "Thread of its doFrame") \
    X(T, render_utid,   Ref, COL_NULLABLE, "Thread that drew it") \
    X(T, do_frame_id,   Ref, COL_SORTED,   "Its doFrame") \
    X(T, first_draw_id, Ref, COL_NULLABLE, "Its first drawing") \
    X(T, last_draw_id,  Ref, COL_NULLABLE, "Its last drawing") \
    X(T, actual_id,     Ref, COL_NULLABLE, "Its first slice on the actual timeline") \
    X(T, expected_id,   Ref, COL_NULLABLE, "Its first slice on the expected timeline") \
    X(T, draw_count,    Int, COL_PLAIN,    "How many drawings it has") \
    X(T, actual_count,  Int, COL_PLAIN,    "How many slices it has on the actual timeline")

#define STARTUP_COLUMNS(X, T) \
    X(T, startup_id,    Int,  COL_PLAIN,    "The launch's number") \
    X(T, ts,            Int,  COL_SORTED,   "Start") \
    X(T, dur,           Int,  COL_PLAIN,    "Length") \
    X(T, package,       Text, COL_PLAIN,    "The app") \
    X(T, startup_type,  Text, COL_NULLABLE, "cold, warm or hot, unless that is a guess") \
    X(T, upid,          Ref,  COL_NULLABLE, "The app's process") \
    X(T, initial_frame, Ref,  COL_NULLABLE, "Row of its first frame") \
    X(T, full_frame,    Ref,  COL_NULLABLE, "Row of the frame that showed it fully drawn") \
    X(T, initial_dur,   Int,  COL_NULLABLE, "Time to the first") \
    X(T, full_dur,      Int,  COL_NULLABLE, "Time to the second")
// clang-format on

TABLE_DECLARE(_ui_frame, UiFrameRow, UI_FRAME_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_ui_frame, UI_FRAME_COLUMNS, "Each doFrame, drawn or not")
TABLE_DECLARE(_startup, StartupRow, STARTUP_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_startup, STARTUP_COLUMNS, "Each launch")

static RowId timeline_slice(const Model *model, RowId entry)
{
    return entry == NO_ROW ? NO_ROW : frame_timeline_slice_id(model, entry);
}

static void add_frames(Table *table, const Lookup *lookup, const UiFrames *frames)
{
    int64_t numbered = 0;
    for (size_t i = 0; i < frames->frames.len; i++) {
        const UiFrame *frame = &frames->frames.items[i];
        bool is_drawn = frame->draw_count > 0;
        UiFrameRow row = {
            .frame_id = frame->token || !is_drawn ? frame->token : ++numbered,
            .has_token = frame->token != 0,
            .ts = frame->ts,
            .dur = frame->dur,
            .upid = frame->upid,
            .ui_utid = lookup_slice_thread(lookup, frame->do_frame),
            .render_utid = is_drawn ? lookup_slice_thread(lookup, frame->first_draw) : NO_ROW,
            .do_frame_id = frame->do_frame,
            .first_draw_id = frame->first_draw,
            .last_draw_id = frame->last_draw,
            .actual_id = timeline_slice(lookup->model, frame->actual),
            .expected_id = timeline_slice(lookup->model, frame->expected),
            .draw_count = frame->draw_count,
            .actual_count = frame->actual_count,
        };
        _ui_frame_append(table, &row);
    }
}

static RowId row_of(const UiFrames *frames, const UiFrame *frame)
{
    return frame ? (RowId)(frame - frames->frames.items) : NO_ROW;
}

static void add_startups(Table *table, StrPool *strings, Lookup *lookup, const UiFrames *frames)
{
    Startups startups = startups_find(lookup, frames);
    for (size_t i = 0; i < startups.len; i++) {
        const Startup *startup = &startups.items[i];
        const char *type = startup->is_type_guessed ? NULL : startups_type_name(startup->type);
        StartupRow row = {
            .startup_id = startup->id,
            .ts = startup->span.start,
            .dur = span_length(startup->span),
            .package = strpool_intern(strings, startup->package),
            .startup_type = type ? strpool_intern(strings, bytes_of(type)) : NO_STR,
            .upid = startup->upid,
            .initial_frame = row_of(frames, startup->initial_frame),
            .full_frame = row_of(frames, startup->full_frame),
            .initial_dur = startups_time_to(lookup, startup, startup->initial_frame),
            .full_dur = startups_time_to(lookup, startup, startup->full_frame),
        };
        _startup_append(table, &row);
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    UiFrames frames = ui_frames_find(lookup);
    add_frames(build->result.tables[0], lookup, &frames);
    add_startups(build->result.tables[1], strings, lookup, &frames);
    return true;
}

const Derivation ui_derived = {.build = derive,
                               .specs = {&_ui_frame_spec, &_startup_spec},
                               .module = "android.frames.timeline"};
