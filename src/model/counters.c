#include "model/counters.h"

static const TrackKind thread_memory = {"process_memory_thread_fallback", "mem.%s", TRACK_OF_THREAD,
                                        true, "process_memory_key"};
static const TrackKind thread_oom_score_adj = {"oom_score_adj_thread_fallback", "oom_score_adj",
                                               TRACK_OF_THREAD, true};

const ProcessCounterKind process_counter_memory = {&track_kind_process_memory, &thread_memory};
const ProcessCounterKind process_counter_oom_score_adj = {&track_kind_oom_score_adj,
                                                          &thread_oom_score_adj};

typedef struct {
    const ProcessCounterKind *kind;
    StrId label;
    Utid utid;
    RowId row;
} ReportedValue;

struct Counters {
    Arena *arena;
    Model *model;
    Threads *threads;
    Tracks *tracks;
    VEC(ReportedValue) unplaced;
};

Counters *counters_new(Arena *arena, Model *model, Threads *threads, Tracks *tracks)
{
    Counters *counters = ARENA_NEW(arena, Counters);
    *counters = (Counters){arena, model, threads, tracks};
    return counters;
}

static RowId track_of(Counters *counters, const ReportedValue *value)
{
    Upid upid = threads_process_of(counters->threads, value->utid);
    TrackKey key = {value->kind->of_process, upid, value->label};
    if (upid == NO_ROW)
        key = (TrackKey){value->kind->of_thread, value->utid, value->label};
    return tracks_get(counters->tracks, key);
}

void counters_add_through_thread(Counters *counters, const ProcessCounterKind *kind, StrId label,
                                 Utid utid, int64_t ts, double value)
{
    ReportedValue reported = {kind, label, utid};
    bool known = threads_process_of(counters->threads, utid) != NO_ROW;
    RowId track = known ? track_of(counters, &reported) : NO_ROW;
    reported.row = counters_add(counters->model, ts, track, value);
    if (!known)
        VEC_PUSH(counters->arena, &counters->unplaced, reported);
}

void counters_add_gpu_memory(Counters *counters, int64_t ts, uint32_t gpu, uint32_t pid,
                             double size)
{
    TrackKey key = {&track_kind_gpu_memory, gpu};
    if (pid != 0)
        key = (TrackKey){&track_kind_process_gpu_memory,
                         threads_get_process(counters->threads, pid), .number = gpu};
    counters_add(counters->model, ts, tracks_get(counters->tracks, key), size);
}

void counters_finish(Counters *counters)
{
    for (size_t i = 0; i < counters->unplaced.len; i++) {
        const ReportedValue *value = &counters->unplaced.items[i];
        counter_set_track_id(counters->model, value->row, track_of(counters, value));
    }
    counters->unplaced.len = 0;
}
