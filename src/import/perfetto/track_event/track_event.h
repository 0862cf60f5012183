/* What the two passes over track events share. An event goes through these steps:
 *
 *     event_drafts.c        on any core   Reads all that its bytes alone can tell.
 *     track_event_read.c    in order      Settles what depends on its writer's earlier packets.
 *     event_batch.c         on any core   Packs it into a small record.
 *     event_queue.c                       Holds the record until its time comes.
 *     event_pairs.c         on any core   Folds it into its slice's beginning, if it is an end.
 *     track_event_replay.c  in order      Makes rows of it, with event_rows.c. */
#pragma once

#include "import/perfetto/track_event/event_args.h"
#include "import/perfetto/track_event/event_batch.h"
#include "import/perfetto/track_event/event_runs.h"
#include "import/perfetto/track_event/track_descriptors.h"

/* The texts of one kind of interned entry, by iid. It is far smaller than the entries. */
typedef struct {
    VEC(StrId) texts;
    size_t misses;
} TextsByIid;

typedef VEC(TrackDescriptor *) CounterTracks;

/* What a writer's packets have said so far. */
typedef struct {
    bool is_set_up;
    bool has_thread; /* It outlasts a clear. */
    TaskIds thread;
    bool has_reference;
    int64_t time_ns, thread_time_ns, instructions;
    IntMap counter_totals; /* Of incremental counters, as the bits of doubles. */

    const uint8_t *parsed_defaults;
    uint32_t default_track;
    CounterTracks default_counters[2]; /* Of extra values: integers, then reals. */
    TextsByIid names, categories, keys;
} EventWriter;

typedef struct {
    TraceContext *trace;
    TrackDescriptors *tracks;
    ProtoSchema *schema;
    EventArgs args;
    /* The events being read, and a batch for those that lie in no part of the file. */
    EventBatch *batch, late_batch;
    EventDrafts late_drafts;
    EventQueue *queue;
    /* Other modules store args while batches are queued, so the batches' sets wait in a pool of
     * their own until the file has been read. */
    StrPool *arg_sets;
    /* Stand for the counters of whichever thread an event is on, in legacy events. */
    TrackDescriptor *thread_time, *instructions;
    Out *text;
    IntMap whole_ends;  /* When whole slices that were split end, by track and depth. */
    IntMap async_names; /* The first name of each legacy asynchronous id. */
} TrackEvents;

EventWriter *track_event_writer(TrackEvents *events, Sequence *sequence);

/* What is read between these two goes into the batch. `drafts` has what was read ahead. */
void track_event_open_batch(TrackEvents *events, EventBatch *batch, EventDrafts *drafts);
void track_event_close_batch(TrackEvents *events);
void track_event_read(TrackEvents *events, const Packet *packet, Bytes event);
/* `packet` is the run's first, and `clock` that of its times, or zero for the trace's own. False if
 * that clock is unknown, and then nothing was read. */
bool track_event_read_run(TrackEvents *events, const Packet *packet, ClockId clock,
                          const EventRun *run);
/* Takes packed batches in order. It may run while later ones are read. */
void track_event_queue_batch(const TrackEvents *events, EventBatch *batch);
/* Some share of the file has been queued: one in `divisor`. */
void track_event_expect_more(const TrackEvents *events, size_t divisor);
/* Every batch has been queued. */
void track_event_end_reading(TrackEvents *events);

/* Saturates. */
int64_t track_event_ns(uint64_t microseconds);
/* Moves the writer's legacy clock on, and gives its time on the trace's. That is negative if the
 * writer's is out of range. */
int64_t track_event_advance(TrackEvents *events, EventWriter *writer, uint64_t delta_us);

/* Takes the items up to the first that is no track event, and returns how many. */
size_t track_event_replay(TrackEvents *events, Sequence *const *sequences, const Item *items,
                          size_t count);
void track_event_count_unusable(const TrackEvents *events);
