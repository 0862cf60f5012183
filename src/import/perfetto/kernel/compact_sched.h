/* Compact switches and wakings, which are most of a trace's events. In order of time, only their
 * threads are settled. Any core can then make a window's turns and changes of state from them. */
#pragma once

#include "import/perfetto/window_items.h"
#include "model/threads_recent.h"

/* A compact switch says only who runs next. */
typedef struct {
    Utid utid; /* NO_ROW before the first. */
    int32_t priority;
} Running;

typedef struct {
    Model *model;
    Threads *threads;
    Sched *sched;
    Running cpus[SCHED_MAX_CPUS];
} CompactSched;

typedef struct {
    Utid utid;   /* That runs next, or is woken. */
    StrId state; /* In which a switch leaves the thread that ran. */
} Settled;

/* What is known of one window's compact items. All zeros at first. It can be used again. */
typedef struct {
    const WindowItems *window; /* NULL if they were replayed one by one. */
    Arena *arena;
    VEC(Settled) settled;
    VEC(Utid) first_running; /* On each of the window's CPUs. */
    /* For each change that other events made, how many compact items come before it. */
    VEC(uint32_t) places;
    bool claims_wakeups;
    ThreadChanges spare;
} CompactBatch;

void compact_sched_init(CompactSched *compact, const Trackers *trackers);

/* These are called in order of time, while the scheduler's batch is open. The first gives false if
 * the items must be replayed one by one, since a CPU's running thread is unknown or in doubt. */
bool compact_sched_begin(const CompactSched *compact, CompactBatch *batch, Arena *arena,
                         const WindowItems *window);
/* Settles a few items from `first` on, ahead of their time, and returns where it stopped. It
 * changes nothing, and its results hold until threads_version changes. */
size_t compact_sched_settle_known(const CompactSched *compact, CompactBatch *batch, size_t first);
/* Settles any item, once all events before it have been replayed. */
void compact_sched_settle(const CompactSched *compact, CompactBatch *batch, size_t index);
/* The changes that were made since the last call follow this many compact items. */
void compact_sched_place_changes(const CompactSched *compact, CompactBatch *batch, uint32_t place);
void compact_sched_end(CompactSched *compact, CompactBatch *batch);

/* Adds the items to the scheduler's batch, once that has ended. Any thread may call it. */
void compact_sched_expand(const CompactSched *compact, CompactBatch *batch, SchedBatch *sched);
