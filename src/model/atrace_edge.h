/* The commonest markers of model/atrace.h, for a reader's inner loop. */
#pragma once

#include "model/atrace.h"
#include "model/slices_plain.h"
#include "model/threads_recent.h"

/* Begins or ends a slice of a thread that has had some, which changes no thread. For any other
 * marker it does nothing, and gives false. */
__attribute__((always_inline)) static inline bool
atrace_try_edge(RecentThread *cache, Slices *slices, int64_t ts, int64_t tid, PlainMarker marker)
{
    const RecentThread *recent = recent_thread(cache, tid);
    if (UNLIKELY(!recent || !recent->track_plus_one ||
                 (recent->pid != marker.pid) & (marker.pid != 0)))
        return false;
    RowId track = recent->track_plus_one - 1;
    if (marker.phase == 'B') {
        slices_begin_plain(slices, track, ts, marker.name, NO_STR, NO_ROW);
        return true;
    }
    const SliceStack *stack = marker.phase == 'E' ? slices_plain_stack(slices, track) : NULL;
    if (UNLIKELY(!stack || stack->levels.len == 0))
        return false;
    slices_end_plain(slices, track, ts);
    return true;
}
