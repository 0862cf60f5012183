#include "analysis/trace/memory_peaks.h"

#include <math.h>

#include "analysis/facts/app.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

typedef enum { ROLE_NONE, ROLE_SYSTEM, ROLE_RSS, ROLE_RSS_PART, ROLE_HIGH_WATER } Role;

typedef struct {
    Role role;
    Upid upid;
    double lowest, highest, latest;
} Watched;

typedef struct {
    double high_water, polled_peak, parts_now, parts_peak;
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
    if (bytes_is(name, "mem.rss.watermark"))
        return ROLE_HIGH_WATER;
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
    } else if (track->role == ROLE_HIGH_WATER) {
        processes[track->upid].high_water = fmax(processes[track->upid].high_water, value);
    } else if (track->role == ROLE_RSS_PART && isfinite(value)) {
        ProcessRss *process = &processes[track->upid];
        process->parts_now += value - track->latest;
        process->parts_peak = fmax(process->parts_peak, process->parts_now);
        track->latest = value;
    }
}

static int64_t to_bytes(double amount)
{
    return amount < 0x1p62 ? (int64_t)amount : 0;
}

/* The kernel's events may tell of a rise after the last poll of the mark. */
static RssExtremes extremes_of(ProcessRss process)
{
    double seen = process.polled_peak > 0 ? process.polled_peak : process.parts_peak;
    double peak = fmax(process.high_water, fmax(seen, process.parts_peak));
    return (RssExtremes){.peak = process.high_water > 0 ? to_bytes(peak) : 0,
                         .highest_seen = to_bytes(seen)};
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
    Cell owners[BLOCK_ROWS];
    for (RowId first = 0; has_any && first < counter_row_count(model); first += BLOCK_ROWS) {
        size_t count =
            table_read_block(counter_table(model), counter_column_track_id, first, owners);
        for (RowId i = 0; i < count; i++)
            if (tracks[owners[i]].role != ROLE_NONE)
                observe(&tracks[owners[i]], processes, counter_value(model, first + i));
    }

    MemoryPeaks peaks = {.rss = ARENA_ARRAY(arena, RssExtremes, process_row_count(model))};
    for (RowId track = 0; track < track_row_count(model); track++)
        if (tracks[track].role == ROLE_SYSTEM && !isnan(tracks[track].lowest))
            VEC_PUSH(arena, &peaks.system,
                     (CounterRange){track_name(model, track), tracks[track].lowest,
                                    tracks[track].highest});
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        peaks.rss[upid] = extremes_of(processes[upid]);
    return peaks;
}

RssExtremes memory_peaks_largest(const MemoryPeaks *peaks, const Model *model, const bool *in_app)
{
    RssExtremes largest = {0};
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        if (!app_has_process(in_app, upid))
            continue;
        largest.peak = MAX_OF(largest.peak, peaks->rss[upid].peak);
        largest.highest_seen = MAX_OF(largest.highest_seen, peaks->rss[upid].highest_seen);
    }
    largest.peak = largest.peak ? MAX_OF(largest.peak, largest.highest_seen) : 0;
    return largest;
}
