#include "analysis/explain/frame_list.h"

#include <inttypes.h>

#include "model/schema_core.h"
#include "model/schema_trace.h"

bool frame_list_find(Arena *arena, const Model *model, const char *app, FrameList *list, Error *err)
{
    ExplainOptions options = {app};
    Inquiry inquiry = inquiry_begin(arena, model, &options);
    if (!inquiry_choose_app(&inquiry, err))
        return false;
    AppFrames frames = app_frames_find(&inquiry);
    *list = (FrameList){inquiry.explanation->app, inquiry.explanation->frames, frames};
    return true;
}

static bool is_drawing_thread(const Model *model, Utid utid)
{
    Bytes name = model_text(model, thread_name(model, utid));
    return bytes_is(name, "RenderThread") || bytes_starts_with(name, "Unity") ||
           bytes_starts_with(name, "GLThread") || bytes_starts_with(name, "RHIThread");
}

StringList frame_list_apps(Arena *arena, const Model *model)
{
    bool *draws = ARENA_ARRAY(arena, bool, process_row_count(model));
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        Upid upid = frame_timeline_upid(model, row);
        if (upid != NO_ROW && frame_timeline_surface_frame_token(model, row) != CELL_NULL)
            draws[upid] = true;
    }
    for (RowId track = 0; track < track_row_count(model); track++) {
        Utid utid = track_utid(model, track);
        if (utid != NO_ROW && thread_upid(model, utid) != NO_ROW && is_drawing_thread(model, utid))
            draws[thread_upid(model, utid)] = true;
    }

    StringList apps = {0};
    IntMap seen = {0};
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        StrId name = process_name(model, upid);
        bool added = false;
        if (draws[upid])
            intmap_slot(arena, &seen, name.index ? name.index : ~(uint64_t)upid, &added);
        if (added)
            VEC_PUSH(arena, &apps,
                     name.index ? model_cstring(model, name)
                                : arena_printf(arena, "%" PRId64, process_pid(model, upid)));
    }
    return apps;
}
