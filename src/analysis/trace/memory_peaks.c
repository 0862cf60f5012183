#include "analysis/trace/memory_peaks.h"

#include <math.h>

#include "model/schema_core.h"
#include "model/schema_trace.h"

typedef enum { ROLE_NONE, ROLE_SYSTEM, ROLE_RSS, ROLE_RSS_PART } Role;

typedef struct {
    Role role;
    Upid upid;
    double lowest, highest, latest;
} Watched;

typedef struct {
    double polled_peak, parts_now, parts_peak;
} ProcessRss;

static Role role_of(const Model *model, RowId track)
{
    Bytes type = model_text(model, track_type(model, track));
    Bytes name = model_text(model, track_name(model, track));
    if (bytes_is(type, "meminfo"))
        return ROLE_SYSTEM;
    if (!bytes_is(type, "process_memory") || track_upid(model, track) == NO_ROW)
        return ROLE_NONE;
    if (bytes_is(name, "mem.rss"))
        return ROLE_RSS;
    return bytes_is(name, "mem.rss.anon") || bytes_is(name, "mem.rss.file") ||
                   bytes_is(name, "mem.rss.shmem")
               ? ROLE_RSS_PART
               : ROLE_NONE;
}

static void observe(Watched *track, ProcessRss *processes, double value)
{
    track->lowest = fmin(track->lowest, value);
    track->highest = fmax(track->highest, value);
    if (track->role == ROLE_RSS) {
        processes[track->upid].polled_peak = fmax(processes[track->upid].polled_peak, value);
    } else if (track->role == ROLE_RSS_PART && isfinite(value)) {
        ProcessRss *process = &processes[track->upid];
        process->parts_now += value - track->latest;
        process->parts_peak = fmax(process->parts_peak, process->parts_now);
        track->latest = value;
    }
}

MemoryPeaks memory_peaks_measure(Arena *arena, const Model *model)
{
    Watched *tracks = ARENA_ARRAY(arena, Watched, track_row_count(model));
    bool has_any = false;
    for (RowId track = 0; track < track_row_count(model); track++) {
        tracks[track] = (Watched){role_of(model, track), track_upid(model, track), NAN, NAN, 0};
        has_any |= tracks[track].role != ROLE_NONE;
    }
    ProcessRss *processes = ARENA_ARRAY(arena, ProcessRss, process_row_count(model));
    for (RowId row = 0; has_any && row < counter_row_count(model); row++) {
        Watched *track = &tracks[counter_track_id(model, row)];
        if (track->role != ROLE_NONE)
            observe(track, processes, counter_value(model, row));
    }

    MemoryPeaks peaks = {.peak_rss = ARENA_ARRAY(arena, int64_t, process_row_count(model))};
    for (RowId track = 0; track < track_row_count(model); track++)
        if (tracks[track].role == ROLE_SYSTEM && !isnan(tracks[track].lowest))
            VEC_PUSH(arena, &peaks.system,
                     (CounterRange){track_name(model, track), tracks[track].lowest,
                                    tracks[track].highest});
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        double peak = processes[upid].polled_peak > 0 ? processes[upid].polled_peak
                                                      : processes[upid].parts_peak;
        peaks.peak_rss[upid] = peak < 0x1p62 ? (int64_t)peak : 0;
    }
    return peaks;
}
