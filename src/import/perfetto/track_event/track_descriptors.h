/* The tracks that track events name by uuid. The first pass learns what each one is. The second
 * ties it to a thread or process, and makes its rows of `track` when something is put on it. */
#pragma once

#include "import/perfetto/module.h"

/* What most descriptors do not say. A trace may have millions of those. */
typedef struct {
    int64_t tid, multiplier;
    uint32_t pid;
    uint32_t
        writer_pid; /* As the tracing service saw the process that described a task, or zero. */
    int32_t rank;
    StrId description, merge_key, child_order;
    StrId unit, category, built_in_type, shared_axis;
} TrackDetails;

typedef struct TrackDescriptor {
    uint64_t uuid;
    struct TrackDescriptor *parent;
    const TrackDetails *details; /* Never NULL. */
    uint32_t number;             /* From 1. */
    StrId name;
    bool is_described : 1;
    bool has_pid : 1, has_tid : 1;
    bool is_apart : 1; /* A thread's track that is not shared with the kernel's events. */
    bool never_merges : 1, is_state : 1, has_rank : 1;
    bool ranks_processes : 1, ranks_threads : 1; /* Only track 0 says these. */
    bool is_counter : 1, is_incremental : 1, is_thread_time : 1;

    /* Known once it is resolved. */
    bool is_resolved : 1, is_invalid : 1;
    uint8_t scope; /* A TrackScope. */
    uint32_t owner;
    /* Known once it is used: its one track, or else the lanes that it shares. */
    RowId track, parent_track;
    LaneGroup lanes;
    bool is_placed, takes_slices;
    bool has_first_packet; /* That of the writer of its first event is in the trace. */
    /* How many whole slices are open on it, and whether they take the general way. */
    uint8_t open_wholes : 7, splits_wholes : 1;
} TrackDescriptor;

/* A thread as a descriptor or an event names it. */
typedef struct {
    int64_t pid, tid;
    uint32_t writer_pid;
} TaskIds;

/* Sandboxed processes number their threads alike, so their tids are made unique. */
static inline int64_t sandboxed_tid(int64_t pid, int64_t tid)
{
    return (int64_t)((uint64_t)pid << 32 | (uint32_t)tid);
}

typedef struct {
    TraceContext *trace;
    Out *text;
    IntMap by_uuid;
    VEC(TrackDescriptor *) by_number; /* The first is NULL. */
    IntMap claimed; /* The threads and processes that have a track, by scope and row. */
} TrackDescriptors;

TrackDescriptors *track_descriptors_new(TraceContext *trace);

/* For the second pass: the ids by which the kernel's events know a task that a process in a pid
 * namespace names by its own. */
TaskIds track_descriptors_outer_ids(const Threads *threads, TaskIds ids);

/* Never NULL: a uuid that is never described is a nameless global track. */
TrackDescriptor *track_descriptors_get(TrackDescriptors *all, uint64_t uuid);

typedef struct {
    bool is_kept; /* False if it contradicts an earlier descriptor. */
    bool has_pid, has_tid;
    TaskIds ids;
} DescribedTask;

/* Reads a TrackDescriptor message in the first pass. */
DescribedTask track_descriptors_read(TrackDescriptors *all, Bytes message, uint32_t writer_pid);

/* When the first pass is over: by number, whether a track's slices are sure to go on one row of
 * `track`, which no other descriptor has. */
const bool *track_descriptors_find_own_rows(const TrackDescriptors *all);

/* The rest is for the second pass. False if the track's parents form a loop. */
bool track_descriptors_resolve(TrackDescriptors *all, TrackDescriptor *descriptor);

typedef enum { LANE_USE_BEGIN, LANE_USE_END, LANE_USE_INSTANT } LaneUse;

/* The row of `track` for an event on a resolved track, or NO_ROW for an end without a beginning.
 * A nameless track takes the name of its first event. */
RowId track_descriptors_row(TrackDescriptors *all, TrackDescriptor *descriptor, StrId event_name,
                            const Sequence *writer, LaneUse use);
/* The same choice among any key's lanes. */
RowId track_descriptors_lane(Tracks *tracks, LaneGroup group, int64_t cookie, LaneUse use);
