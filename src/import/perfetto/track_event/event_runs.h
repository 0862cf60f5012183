/* Finds runs of track events while a part of the file is read ahead. A writer's packets come by the
 * hundred, and if all but the first say nothing except a time and an event, the reader can take
 * them in one step. */
#pragma once

#include "import/perfetto/envelope.h"
#include "import/perfetto/track_event/event_drafts.h"
#include "model/clocks.h"

typedef struct {
    const uint8_t *first_packet; /* Its contents. */
    const uint8_t *end;          /* Of the last packet. */
    bool needs_state;
    DraftRun draft;
    ClockValues times;
} EventRun;

/* All zeros but for the arena of its drafts at first. It can be used again. */
typedef struct {
    VEC(EventRun) runs;
    EventDrafts drafts;
} EventRuns;

void event_runs_clear(EventRuns *runs);
/* Adds a run if the packet can start one. The bytes that follow the packet up to `limit` may hold
 * more of it. Returns how many of those it took. */
size_t event_runs_add(EventRuns *runs, const Envelope *first, const uint8_t *limit);
