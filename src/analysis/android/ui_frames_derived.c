/* The view system's frames, for C code and for the modules' views. */
#include "analysis/android/ui_frames.h"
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
// clang-format on

TABLE_DECLARE(_ui_frame, UiFrameRow, UI_FRAME_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_ui_frame, UI_FRAME_COLUMNS, "Each doFrame, drawn or not")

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

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    UiFrames *frames = ARENA_NEW(build->arena, UiFrames);
    *frames = ui_frames_find(build->arena, lookup);
    add_frames(build->result.tables[0], lookup, frames);
    build->result.value = frames;
    return true;
}

const Derivation ui_frames_derived = {.build = derive,
                                      .needs = {&slice_meanings_derivation},
                                      .specs = {&_ui_frame_spec},
                                      .module = "android.frames.timeline"};
