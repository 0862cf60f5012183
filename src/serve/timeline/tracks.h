/* The inside of a timeline, shared by the files of this folder. */
#pragma once

#include <pthread.h>

#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"
#include "serve/timeline/tracklist.h"
#include "store/index.h"

/* In the order in which the tracks of a process, and then of a thread, are shown. */
typedef enum {
    KIND_CPU,
    KIND_EXPECTED,
    KIND_ACTUAL,
    KIND_DUMPS,
    KIND_LOGS,
    KIND_SAMPLES,
    KIND_STATES,
    KIND_SLICES,
    KIND_COUNTER,
    KIND_COUNT
} TrackKind;

/* Where a kind of track keeps its items. */
typedef struct {
    const char *name;
    TableId table;
    size_t ts_column;
    int dur_column; /* -1 for instants. */
    int key_column; /* What tells its tracks apart; -1 where there is one track. */
} KindSpec;

extern const KindSpec kind_specs[KIND_COUNT];

enum { LANE_STRIDE = 32, TRACK_MOST_DEPTH = 256 };

/* Rows that do not overlap, in order of time. */
typedef struct {
    RowSpan rows;
    int64_t *marks; /* The time of every LANE_STRIDE-th row, to search without reading the table. */
} Lane;

/* A counter's values, and their extremes for each LANE_STRIDE of them. */
typedef struct {
    double *values, *lows, *highs;
    double lowest, highest;
} Levels;

typedef struct {
    TrackKind kind;
    const char *name;
    Unit unit;
    uint32_t group;
    Utid utid;       /* Or NO_ROW. */
    VEC(RowId) keys; /* Overlapping async slices come on several tracks, which are stacked. */
    uint32_t depth;  /* The number of lanes. */
    Lane *lanes;     /* NULL until prepared. */
    Levels levels;
} Track;

typedef struct {
    const char *name;
    bool open;
    VEC(uint32_t) tracks;
} Group;

/* Where a row of the model's `track` is shown. */
typedef struct {
    uint32_t track; /* NO_ROW if it is empty. */
    uint32_t first_lane, lanes;
} Placement;

struct TrackList {
    const Model *model;
    TimeSpan bounds;
    VEC(Track) tracks;
    VEC(Group) groups;
    VEC(uint32_t) group_order;
    Placement *placements;

    pthread_mutex_t lock;         /* Held while preparing. */
    Arena *prepared[TABLE_COUNT]; /* Apart, so that tables can be prepared at the same time. */
    Index *indexes[TABLE_COUNT];
};

/* Builds the lanes of those tracks that lack them. */
bool tracklist_prepare(TrackList *timeline, TrackIds tracks, Error *err);

static inline const Table *track_table_of(const TrackList *timeline, TrackKind kind)
{
    return &timeline->model->store.tables[kind_specs[kind].table];
}

/* Times are kept within the recording, so that sums of them cannot overflow. */
static inline int64_t tracklist_duration(const TrackList *timeline)
{
    uint64_t duration = (uint64_t)timeline->bounds.end - (uint64_t)timeline->bounds.start;
    return (int64_t)MAX_OF(1, MIN_OF(duration, (uint64_t)INT64_MAX / 4));
}

static inline int64_t item_start(const TrackList *timeline, TrackKind kind, RowId row)
{
    Cell ts = table_get(track_table_of(timeline, kind), kind_specs[kind].ts_column, row);
    uint64_t start =
        ts < timeline->bounds.start ? 0 : (uint64_t)ts - (uint64_t)timeline->bounds.start;
    return (int64_t)MIN_OF(start, (uint64_t)tracklist_duration(timeline));
}

/* What was left unfinished lasts to the end of the recording. */
static inline int64_t item_duration(const TrackList *timeline, TrackKind kind, RowId row,
                                    int64_t start)
{
    if (kind_specs[kind].dur_column < 0)
        return 0;
    Cell dur = table_get(track_table_of(timeline, kind), (size_t)kind_specs[kind].dur_column, row);
    int64_t rest = tracklist_duration(timeline) - start;
    return dur < 0 ? rest : MIN_OF(dur, rest);
}

/* The first position from `from` on whose row starts after `time`, or the lane's length. */
size_t lane_after(const TrackList *timeline, TrackKind kind, const Lane *lane, size_t from,
                  int64_t time);

/* Without reading the table: a position after `time` such that the rows around `time` and up to it
 * all lie within `within`. Zero if the lane is not that dense there. */
size_t lane_leap(const Lane *lane, size_t from, int64_t time, int64_t within);

/* Names for people. They live in `arena` or in the model. */
const char *label_thread(Arena *arena, const Model *model, Utid utid);
const char *label_process(Arena *arena, const Model *model, Upid upid);
const char *label_state(const Model *model, StrId state);
const char *label_log_level(int64_t priority);
const char *label_item(Arena *arena, const Model *model, TrackKind kind, RowId row);

/* The row of frame_timeline that a slice has, or NO_ROW. */
RowId tracklist_frame_of(const Model *model, RowId slice);
/* Whether an item is a gap: an idle CPU or a sleeping thread. */
bool tracklist_is_gap(const Model *model, TrackKind kind, RowId row);
