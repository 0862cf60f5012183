/* What the two passes over track events share. track_event_read.c turns each event into a small
 * record while its incremental state is at hand, and track_event_replay.c makes rows of those. */
#pragma once

#include "import/perfetto/track_event/event_args.h"
#include "import/perfetto/track_event/track_descriptors.h"

/* The fields of TrackEvent. */
enum {
    EVENT_TIME_DELTA_US = 1,
    EVENT_THREAD_TIME_DELTA_US = 2,
    EVENT_CATEGORY_IIDS = 3,
    EVENT_ANNOTATIONS = 4,
    EVENT_TASK = 5,
    EVENT_LEGACY = 6,
    EVENT_INSTRUCTIONS_DELTA = 8,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_EXTRA_VALUES = 12,
    EVENT_TIME_US = 16,
    EVENT_THREAD_TIME_US = 17,
    EVENT_INSTRUCTIONS = 20,
    EVENT_LOG = 21,
    EVENT_CATEGORIES = 22,
    EVENT_NAME = 23,
    EVENT_FIRST_TYPED = 24,
    EVENT_VALUE = 30,
    EVENT_EXTRA_TRACKS = 31,
    EVENT_LOCATION = 33,
    EVENT_LOCATION_IID = 34,
    EVENT_OLD_FLOWS = 36,
    EVENT_OLD_ENDING_FLOWS = 42,
    EVENT_REAL_VALUE = 44,
    EVENT_EXTRA_REAL_TRACKS = 45,
    EVENT_EXTRA_REAL_VALUES = 46,
    EVENT_FLOWS = 47,
    EVENT_ENDING_FLOWS = 48,
    EVENT_LAST_TYPED = 50,
    EVENT_CORRELATION = 52,
    EVENT_CORRELATION_TEXT = 53,
    EVENT_CORRELATION_IID = 54,
    EVENT_FIRST_EXTENSION = 1000,
};

typedef enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER, TYPE_STATE } EventType;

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

enum { EVENT_MAX_COUNTERS = 16 };

typedef struct {
    TrackDescriptor *track;
    double value;
} EventCounter;

/* Followed by its counters and, if anything in it is left for the second pass, the TrackEvent. */
typedef struct {
    TrackDescriptor *track; /* NULL if it names none. */
    StrId name, category;
    ArgSetId args;
    uint8_t type, counter_count;
    bool args_wait_for_schema;
    bool is_global; /* It names track 0, and not just no track. */
    EventCounter counters[];
} EventRecord;

/* What a writer's packets have said so far. */
typedef struct {
    bool is_set_up;
    bool has_thread; /* It outlasts a clear. */
    TaskIds thread;
    bool has_reference;
    int64_t time_ns, thread_time_ns, instructions;
    IntMap counter_totals; /* Of incremental counters, as the bits of doubles. */

    const uint8_t *parsed_defaults;
    Bytes defaults; /* The TrackEventDefaults in those. */
    TrackDescriptor *default_track;
} EventWriter;

typedef struct {
    TraceContext *trace;
    TrackDescriptors *tracks;
    ProtoSchema *schema;
    EventArgs args;
    /* Stand for the counters of whichever thread an event is on, in legacy events. */
    TrackDescriptor *thread_time, *instructions;
    Out *text;
    IntMap async_names; /* The first name of each legacy asynchronous id. */
} TrackEvents;

/* The tag of a queued EventRecord. Other payloads are tagged with their packet's field. */
enum { TAG_EVENT_RECORD = 0 };

EventWriter *track_event_writer(TrackEvents *events, Sequence *sequence);
void track_event_read(TrackEvents *events, const Packet *packet, Bytes event);
/* Stores the event's args. Without a schema, that may set `needs_schema` and give NO_ROW. */
ArgSetId track_event_args(TrackEvents *events, const Sequence *sequence, Bytes event);
/* Saturates. */
int64_t track_event_ns(uint64_t microseconds);
/* Moves the writer's legacy clock on, and gives its time on the trace's. That is negative if the
 * writer's is out of range. */
int64_t track_event_advance(TrackEvents *events, EventWriter *writer, uint64_t delta_us);

void track_event_replay(TrackEvents *events, const Queued *queued);
void track_event_count_unusable(const TrackEvents *events);
