/* Turns the system's reusable tids and pids into rows of `thread` and `process` during an
 * import. Row 0 of each is the kernel's idle task. */
#pragma once

#include "model/schema_core.h"

typedef struct Threads Threads;

/* Lives as long as `arena`. One for each model. */
Threads *threads_new(Arena *arena, Model *model);

/* Each finds the living holder of an id, or adds one. */
Utid threads_get(Threads *threads, int64_t tid);
Upid threads_get_process(Threads *threads, int64_t pid);
/* The same, and records that the thread belongs to the process. */
Utid threads_get_in(Threads *threads, int64_t tid, int64_t pid);
