#include "analysis/timeline/logs.h"

#include "analysis/timeline/labels.h"
#include "analysis/timeline/lanes.h"
#include "model/schema_core.h"

/* A flag for each utid. */
static const bool *filter_threads(Arena *arena, const Model *model, const LogFilter *filter)
{
    bool *passes = ARENA_ARRAY(arena, bool, thread_row_count(model));
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        passes[utid] =
            strcasestr(label_thread(arena, model, utid), filter->thread) &&
            strcasestr(label_process(arena, model, thread_upid(model, utid)), filter->process);
    }
    return passes;
}

static bool holds_text(const Model *model, RowId row, const char *text)
{
    return strcasestr(model_cstring(model, android_logs_tag(model, row)), text) ||
           strcasestr(model_cstring(model, android_logs_msg(model, row)), text);
}

LogLines timeline_logs(Arena *arena, const Timeline *timeline, const LogFilter *filter)
{
    const Model *model = timeline->model;
    LogLines found = {0};
    if (timeline->log_track == NO_ROW)
        return found;
    const Lane *lane = timeline_lanes(timeline, &timeline->tracks.items[timeline->log_track]);
    const bool *threads =
        *filter->process || *filter->thread ? filter_threads(arena, model, filter) : NULL;
    size_t end = lane_after(lane, 0, filter->end);
    for (size_t at = lane_after(lane, 0, filter->start - 1); at < end; at++) {
        RowId row = lane_row(lane, at);
        Utid utid = android_logs_utid(model, row);
        if (android_logs_prio(model, row) < filter->least_priority ||
            (threads && (utid == NO_ROW || !threads[utid])) ||
            !holds_text(model, row, filter->text))
            continue;
        if (found.count++ >= filter->offset && found.lines.len < LOGS_MOST_LINES)
            VEC_PUSH(arena, &found.lines, (LogLine){.row = row, .start = lane_start(lane, at)});
    }
    return found;
}
