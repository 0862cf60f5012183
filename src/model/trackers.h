/* The trackers that an importer of traces fills a model with. They last for one import and
 * belong to the thread that runs it. */
#pragma once

#include "model/counters.h"
#include "model/flows.h"
#include "model/losses.h"
#include "model/sched.h"
#include "model/slices.h"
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
    return (Arg){.key = key, .type = ARG_UINT, .integer = (int64_t)value};
}

RowId trackers_count(Trackers *trackers, int64_t ts, TrackKey key, double value);

/* The kernel's task_newtask and task_rename. */
void trackers_new_task(Trackers *trackers, int64_t ts, Utid creator, int64_t tid, StrId name,
                       uint64_t clone_flags);
void trackers_rename_task(Trackers *trackers, int64_t tid, StrId name);
