/* The cache of model/threads.h, for the loops that ask for a thread at every kernel event. What
 * they do not find here they ask of the tracker, which keeps the cache true. */
#pragma once

#include "model/threads.h"

/* Android's default pid_max, so that there no two tids share an entry. */
enum { RECENT_THREAD_COUNT = 1 << 15 };

/* Equal to no name, not even NO_STR. */
#define RECENT_NO_NAME ((StrId){UINT32_MAX})

typedef struct {
    uint32_t tid;         /* One that belongs in another entry, if this one is empty. */
    Utid utid;            /* Its living holder. */
    uint32_t pid;         /* Of its process, or zero. */
    StrId kernel_name;    /* One that threads_get_named would leave as it is. */
    RowId track_plus_one; /* Whoever knows the thread's own track may note it here. */
} RecentThread;

/* Lives as long as the tracker. */
RecentThread *threads_recent(Threads *threads);

/* It changes whenever a tid may have a new holder, or a thread a new name. Until then, an entry's
 * utid and kernel_name stay true, even if the cache has dropped them. */
const size_t *threads_version(const Threads *threads);

/* NULL unless the cache has the tid. */
static inline RecentThread *recent_thread(RecentThread *cache, int64_t tid)
{
    RecentThread *entry = &cache[(uint64_t)tid % RECENT_THREAD_COUNT];
    return LIKELY(entry->tid == tid) ? entry : NULL;
}
