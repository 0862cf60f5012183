/* The trackers that an importer of traces fills a model with. They last for one import and
 * belong to the thread that runs it. */
#pragma once

#include "model/counters.h"
#include "model/flows.h"
#include "model/losses.h"
#include "model/sched.h"
#include "model/slices.h"
#include "model/states.h"
#include "model/threads.h"
#include "model/tracks.h"

typedef struct {
    Arena *arena;
    Model *model;
    Threads *threads;
    Tracks *tracks;
    Slices *slices;
    Flows *flows;
    Counters *counters;
    States *states;
    Losses *losses;
    Sched *sched;
    struct Atrace *atrace;
} Trackers;

/* Lives as long as `arena`. One for each model. */
Trackers *trackers_new(Arena *arena, Model *model);
/* Writes what was still waiting for more events. */
void trackers_finish(Trackers *trackers);

static inline Arg arg_unsigned(StrId key, uint64_t value)
{
    return arg_of_bits(key, ARG_UINT, (int64_t)value);
}

RowId trackers_count(Trackers *trackers, int64_t ts, TrackKey key, double value);

/* Where a writer wants a thread or process to stand among the others. */
#define ARG_THREAD_RANK "thread_sort_index_hint"
#define ARG_PROCESS_RANK "process_sort_index_hint"

/* Adds to the args of a thread or process. */
void trackers_add_thread_arg(Trackers *trackers, Utid utid, const char *key, Arg value);
void trackers_add_process_arg(Trackers *trackers, Upid upid, const char *key, Arg value);

/* The kernel's task_newtask and task_rename. */
void trackers_new_task(Trackers *trackers, int64_t ts, Utid creator, int64_t tid, StrId name,
                       uint64_t clone_flags);
void trackers_rename_task(Trackers *trackers, int64_t tid, StrId name);
