/* The track events of one part of the file, on their way from settled drafts into the queue. */
#pragma once

#include "import/perfetto/track_event/event_drafts.h"
#include "import/perfetto/track_event/event_queue.h"

/* Settled events, with what their writer's state was. */
typedef struct {
    DraftMarks first;
    size_t end_event;
    ClockScale scale; /* A time that is negative before it is scaled leaves its event out. */
    uint32_t sequence, default_track;
} SettledRun;

/* All zeros at first. It can be used again. */
typedef struct {
    EventDrafts *drafts;
    VEC(SettledRun) runs;
    size_t count, size; /* Of their events, at most, when packed. */
    int64_t latest_ts;

    EventShare share;
    ArgBatch args;
    ArgList listed; /* The args of one event. */
} EventBatch;

/* It uses the arena of `drafts`. */
void event_batch_open(EventBatch *batch, EventDrafts *drafts);
void event_batch_add(EventBatch *batch, const SettledRun *run, size_t size, int64_t latest_ts);
/* Reserves its share of the queue. */
void event_batch_close(EventBatch *batch, EventQueue *queue);

/* Whether it took more memory than is worth keeping for the next. */
bool event_batch_is_oversized(const EventBatch *batch);

/* Fills `share` and `args`. Any thread may do it. */
void event_batch_pack(EventBatch *batch);
