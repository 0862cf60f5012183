/* A recording as the timeline draws it: groups of tracks. It is a derived value, so it is constant
 * and any thread may read it. Times in this folder count from the recording's start. */
#pragma once

#include "analysis/timeline/counter_unit.h"
#include "model/derived.h"

/* In the order in which the tracks of a process, and then of a thread, are shown. */
typedef enum {
    TIMELINE_CPU,
    TIMELINE_EXPECTED,
    TIMELINE_ACTUAL,
    TIMELINE_DUMPS,
    TIMELINE_LOGS,
    TIMELINE_SAMPLES,
    TIMELINE_STATES,
    TIMELINE_SLICES,
    TIMELINE_COUNTER,
    TIMELINE_KINDS
} TimelineKind;

enum { TIMELINE_MOST_DEPTH = 256, TIMELINE_MOST_CPUS = 4096 };

typedef struct {
    TimelineKind kind;
    const char *name;
    CounterUnit unit;
    uint32_t group;
    Utid utid;          /* Or NO_ROW. */
    const char *thread; /* For states and samples: the first part of `name`. */
    /* Its CPU, thread or process, or its rows of the model's `track`. */
    VEC(RowId) keys;
    uint32_t depth; /* The number of lanes. */
} TimelineTrack;

typedef VEC(uint32_t) TrackIds;

typedef struct {
    const char *name;
    bool open;
    TrackIds tracks;
} TimelineGroup;

/* Where a row of the model's `track` is shown. Overlapping async slices come on several such rows,
 * which are stacked in one track. */
typedef struct {
    uint32_t track; /* NO_ROW if it is empty. */
    uint32_t first_depth, depth;
} Placement;

typedef struct {
    const Model *model;
    int64_t origin;
    int64_t duration; /* At least 1, and so small that sums of a few times cannot overflow. */
    VEC(TimelineTrack) tracks;
    VEC(TimelineGroup) groups;
    VEC(uint32_t) group_order;
    Placement *placements;
    uint32_t *state_tracks; /* By utid; NO_ROW for a thread that has none. */
    uint32_t log_track;     /* Or NO_ROW. */
} Timeline;

/* Part of some tracks. */
typedef struct {
    TrackIds tracks;
    int64_t start, end;
} TimelineRange;

extern const Derivation timeline_layout;

bool timeline_is_in(const Model *model);

static inline const Timeline *timeline_of(const Model *model)
{
    return derived_of(model, &timeline_layout)->value;
}

/* "cpu", "slices" and so on. */
const char *timeline_kind_name(TimelineKind kind);

static inline bool timeline_holds_slices(TimelineKind kind)
{
    return kind == TIMELINE_SLICES || kind == TIMELINE_EXPECTED || kind == TIMELINE_ACTUAL;
}
