/* The second pass: makes rows of everything that the first one indexed or queued. */
#pragma once

#include "import/perfetto/kernel/ftrace.h"
#include "import/perfetto/track_event/track_event.h"

/* The first pass counts as this part of the whole. */
enum { FIRST_PASS_DIVISOR = 4 };

/* What the first pass leaves. */
typedef struct {
    TraceContext *trace;
    Timeline *timeline;
    Ftrace *ftrace;
    TrackEvents *track_events;
    void *const *module_states; /* By module. */
    Sequence *const *sequences; /* By index. */
} IndexedTrace;

/* Decodes, sorts and replays on all cores, with the same result for any number of them. */
bool replay_run(const IndexedTrace *indexed, Error *err);
