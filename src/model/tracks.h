/* Adds tracks to a model during an import, each distinct one once. */
#pragma once

#include "model/schema_core.h"
#include "model/schema_trace.h"

typedef enum {
    TRACK_GLOBAL,
    TRACK_OF_THREAD,
    TRACK_OF_PROCESS,
    TRACK_OF_CPU,
    TRACK_OF_GPU,
} TrackScope;

/* A constant that describes a family of tracks. Its address is part of a track's identity. */
typedef struct {
    const char *type; /* Perfetto's, where it has one. */
    /* "%s" stands for the key's label, "%o" for its owner and "%n" for its number. */
    const char *name;
    TrackScope scope;
    bool is_counter;
    /* What the key's label and number are called in dimension_arg_set_id, if they belong there. */
    const char *label_key, *number_key;
    const char *unit;
    bool is_state;
} TrackKind;

/* What tells one track of a kind from the others. Unused members stay zero. */
typedef struct {
    const TrackKind *kind;
    uint32_t owner; /* A utid, upid, CPU or GPU, by the kind's scope. */
    StrId label;
    int64_t number;
} TrackKey;

typedef struct Tracks Tracks;

/* Lives as long as `arena`. One for each model. */
Tracks *tracks_new(Arena *arena, Model *model);

RowId tracks_get(Tracks *tracks, TrackKey key);
/* The track of a thread's own slices. */
RowId tracks_of_thread(Tracks *tracks, Utid utid);
/* A new track even if the key was used before, for formats with track ids of their own. */
RowId tracks_add(Tracks *tracks, TrackKey key);

/* Slices that overlap without nesting are spread over lanes: tracks with one key and one
 * track_group_id, which are reused once they are free. A cookie holds its lane until it has ended
 * as often as it began. As in Perfetto, it gets the lane that it last had if no other has taken
 * that, and otherwise the first free one. Asking after a cookie that holds none gives NO_ROW. */
RowId tracks_lane_begin(Tracks *tracks, TrackKey key, int64_t cookie);
RowId tracks_lane_find(Tracks *tracks, TrackKey key, int64_t cookie);
RowId tracks_lane_end(Tracks *tracks, TrackKey key, int64_t cookie);

/* The same for a caller that looks a key up once, and uses it often. */
typedef struct {
    uint32_t index;
} LaneGroup;

LaneGroup tracks_lanes(Tracks *tracks, TrackKey key);
RowId tracks_group_begin(Tracks *tracks, LaneGroup group, int64_t cookie);
RowId tracks_group_end(Tracks *tracks, LaneGroup group, int64_t cookie);

/* A lane for a slice whose length is known. Call it in order of `ts`. */
RowId tracks_lane_for(Tracks *tracks, TrackKey key, int64_t ts, int64_t dur);

/* Asynchronous slices whose id is not local to a process. Sonde's own views show such a track with
 * the process that began it, if it has one, but it is no process_track. */
#define TRACK_TYPE_GLOBAL_ASYNC "legacy_async_global_slice"

/* Kinds that several sources write to. */
extern const TrackKind track_kind_thread;
extern const TrackKind track_kind_cpu_frequency;
extern const TrackKind track_kind_cpu_idle;
extern const TrackKind track_kind_cpu_max_frequency;
extern const TrackKind track_kind_cpu_min_frequency;
extern const TrackKind track_kind_gpu_frequency;
extern const TrackKind track_kind_gpu_memory;
extern const TrackKind track_kind_process_gpu_memory; /* The number is the GPU. */
extern const TrackKind track_kind_clock_frequency;
extern const TrackKind track_kind_clock_state;
extern const TrackKind track_kind_process_memory; /* The label is "rss.anon" or the like. */
extern const TrackKind track_kind_oom_score_adj;
extern const TrackKind track_kind_screen_state;
extern const TrackKind track_kind_device_state;
extern const TrackKind track_kind_battery_stats;
