/* What the two passes over track events share. event_runs.c takes events apart ahead of time, on
 * any core. track_event_read.c turns each into a small record while its incremental state is at
 * hand, event_queue.c holds the records, and track_event_replay.c makes rows of them. */
#pragma once

#include "import/perfetto/track_event/event_args.h"
#include "import/perfetto/track_event/event_queue.h"
#include "import/perfetto/track_event/event_runs.h"
#include "import/perfetto/track_event/track_descriptors.h"

/* The fields of TrackEvent.LegacyEvent, which carries the phases of Chrome's JSON format. */
enum {
    LEGACY_NAME_IID = 1,
    LEGACY_PHASE = 2,
    LEGACY_DURATION_US = 3,
    LEGACY_THREAD_DURATION_US = 4,
    LEGACY_ID = 6,
    LEGACY_ID_SCOPE = 7,
    LEGACY_BIND_ID = 8,
    LEGACY_LOCAL_ID = 10,
    LEGACY_GLOBAL_ID = 11,
    LEGACY_BINDS_TO_ENCLOSING = 12,
    LEGACY_FLOW_DIRECTION = 13,
    LEGACY_INSTANT_SCOPE = 14,
    LEGACY_PID = 18,
    LEGACY_TID = 19,
};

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
    TextsByIid names, categories;
} EventWriter;

typedef struct {
    TraceContext *trace;
    TrackDescriptors *tracks;
    ProtoSchema *schema;
    EventArgs args;
    ArgsInFlight *args_in_flight;
    EventParts parts; /* Of an event that was not read ahead. */
    CounterTracks counter_tracks;
    /* Stand for the counters of whichever thread an event is on, in legacy events. */
    TrackDescriptor *thread_time, *instructions;
    Out *text;
    IntMap async_names; /* The first name of each legacy asynchronous id. */
} TrackEvents;

EventWriter *track_event_writer(TrackEvents *events, Sequence *sequence);
void track_event_read(TrackEvents *events, const Packet *packet, Bytes event);
/* `packet` is the run's first, and the run's times are on the trace's clock. */
void track_event_read_run(TrackEvents *events, const Packet *packet, const EventRun *run);
/* Stores the args of an event that had to wait for the schema. */
ArgSetId track_event_typed_args(TrackEvents *events, const Sequence *sequence, Bytes event);
/* Saturates. */
int64_t track_event_ns(uint64_t microseconds);
/* Moves the writer's legacy clock on, and gives its time on the trace's. That is negative if the
 * writer's is out of range. */
int64_t track_event_advance(TrackEvents *events, EventWriter *writer, uint64_t delta_us);

/* Takes the items up to the first that is no track event, and returns how many. */
size_t track_event_replay(TrackEvents *events, Sequence *const *sequences, const Item *items,
                          size_t count);
void track_event_count_unusable(const TrackEvents *events);
