/* Follows the threads of a perf.data file and what their processes have mapped. */
#pragma once

#include "import/perf/frames.h"
#include "model/threads.h"

typedef struct {
    int32_t pid, tid;
    Utid utid;
    StrId name;
    bool has_exited;
    AddressSpace *space;    /* Shared with the rest of its process. */
    uint32_t blank_version; /* That of `space` before any record mapped something in it. */
} Task;

/* All zeros but for the first four is an empty set. */
typedef struct {
    Model *model;
    Threads *threads;
    Embedded *embedded;
    SpacePool pool;

    AddressSpace kernel;
    IntMap by_tid;
    VEC(Task *) list;
} Tasks;

/* Finds or adds a thread. It lives as long as the pool's arena. */
Task *tasks_get(Tasks *tasks, int32_t pid, int32_t tid);

/* Applies a record of a mapping, a name, a fork, an exit or a kernel symbol.
 * False if it is too short. */
bool tasks_apply(Tasks *tasks, PerfRecord record);
