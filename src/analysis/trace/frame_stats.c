#include "analysis/trace/frame_stats.h"

#include "analysis/facts/app.h"
#include "model/schema_trace.h"

FrameStats frame_stats_measure(Arena *arena, const Model *model, const bool *in_app)
{
    FrameStats stats = {0};
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        if (!frame_timeline_is_actual(model, row) ||
            frame_timeline_surface_frame_token(model, row) == CELL_NULL ||
            !app_has_process(in_app, frame_timeline_upid(model, row)))
            continue;
        VEC_PUSH(arena, &stats.frames, row);
        int64_t dur = slice_dur(model, frame_timeline_slice_id(model, row));
        if (dur >= 0)
            VEC_PUSH(arena, &stats.times, (double)dur);
        JankFault fault = jank_fault(frame_timeline_jank_bits(model, row));
        stats.by_fault[fault]++;
        stats.late += fault != FAULT_NOBODY;
    }
    quantile_sort(&stats.times);
    return stats;
}
