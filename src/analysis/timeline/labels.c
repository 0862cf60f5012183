#include "analysis/timeline/labels.h"

#include <inttypes.h>

#include "analysis/facts/process_names.h"
#include "analysis/facts/thread_states.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"

static const char *const STATE_NAMES[][2] = {
    {"R", "Runnable"},
    {"R+", "Runnable (preempted)"},
    {"S", "Sleeping"},
    {"D", "Uninterruptible sleep"},
    {"DK", "Uninterruptible sleep (killable)"},
    {"I", "Idle"},
    {"T", "Stopped"},
    {"t", "Traced"},
    {"X", "Dead"},
    {"x", "Dead"},
    {"Z", "Zombie"},
    {"P", "Parked"},
};

static const char *with_id(Arena *arena, Bytes name, const char *fallback, int64_t id)
{
    return arena_printf(arena, "%s %" PRId64, name.len ? (const char *)name.ptr : fallback, id);
}

const char *label_thread(Arena *arena, const Model *model, Utid utid)
{
    if (utid == NO_ROW)
        return "Unknown thread";
    return with_id(arena, model_text(model, thread_name(model, utid)), "Thread",
                   thread_tid(model, utid));
}

const char *label_process(Arena *arena, const Model *model, Upid upid)
{
    if (upid == NO_ROW)
        return "Unknown process";
    return with_id(arena, process_names_get(model, upid), "Process", process_pid(model, upid));
}

const char *label_state(const Model *model, StrId state)
{
    const char *text = model_cstring(model, state);
    for (size_t i = 0; i < COUNT_OF(STATE_NAMES); i++) {
        if (strcmp(text, STATE_NAMES[i][0]) == 0)
            return STATE_NAMES[i][1];
    }
    return text;
}

const char *label_log_level(int64_t priority)
{
    static const char *const LEVELS[] = {"Verbose", "Verbose", "Verbose", "Debug",
                                         "Info",    "Warning", "Error",   "Fatal"};
    return LEVELS[MAX_OF(0, MIN_OF(priority, (int64_t)COUNT_OF(LEVELS) - 1))];
}

const char *label_item(Arena *arena, const Model *model, TimelineKind kind, RowId row)
{
    switch (kind) {
    case TIMELINE_CPU:
        return label_thread(arena, model, sched_utid(model, row));
    case TIMELINE_STATES:
        return label_state(model, sonde_thread_state_state(thread_states_of(model), row));
    case TIMELINE_LOGS:
        return arena_printf(arena, "%s: %.200s", model_cstring(model, android_logs_tag(model, row)),
                            model_cstring(model, android_logs_msg(model, row)));
    case TIMELINE_DUMPS:
        return heap_dump_heap_name(model, row).index ? "Native heap dump" : "Java heap dump";
    case TIMELINE_SAMPLES:
        return "Sample";
    case TIMELINE_COUNTER:
        return model_cstring(model, track_name(model, counter_track_id(model, row)));
    default:
        return model_cstring(model, slice_name(model, row));
    }
}

const char *label_track(Arena *arena, const Timeline *timeline, uint32_t track)
{
    const TimelineTrack *shown = &timeline->tracks.items[track];
    const char *name = shown->thread ? shown->thread : shown->name;
    return arena_printf(arena, "%s in %s", name, timeline->groups.items[shown->group].name);
}
