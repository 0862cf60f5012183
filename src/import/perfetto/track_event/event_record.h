/* What the first pass leaves of a track event, and the few words in which that is queued. */
#pragma once

#include "model/args.h"

enum { EVENT_MAX_COUNTERS = 16, EVENT_TRACK_BITS = 26, EVENT_TYPE_MASK = 7 };

/* A type beyond those of TrackEvent: a counter's event with one value, on its own track. It has no
 * use for a name and category, so they hold the value. */
enum { TYPE_LONE_VALUE = 7 };

typedef struct {
    struct TrackDescriptor *track;
    double value;
} EventCounter;

/* Packed, so that it can be read where it lies in the queue. */
typedef struct __attribute__((packed)) {
    uint64_t id;
    uint32_t ends;
} EventFlow;

typedef struct {
    uint32_t track; /* The number of its descriptor, or zero if it names none. */
    StrId name, category;
    ArgSetId args;
    uint8_t type, counter_count;
    bool args_wait_for_schema;
    bool is_global; /* It names track 0, and not just no track. */
    Bytes rest;     /* The fields of the TrackEvent that are left for the second pass. */
    EventCounter *counters;
    const EventFlow *flows;
    uint32_t flow_count;
} EventRecord;

static inline double event_lone_value(StrId name, StrId category)
{
    uint32_t words[] = {name.index, category.index};
    double value;
    memcpy(&value, words, sizeof value);
    return value;
}

/* Followed by whichever it has of: the name and category; the args; a PackedMore, with the flows,
 * the counters and then the rest. So the end of a slice takes 8 bytes, and most beginnings 16. */
typedef struct {
    uint32_t delay; /* Belongs to the queue. */
    uint32_t bits;  /* Its track, then its type, then what it has. */
    uint32_t words[];
} PackedEvent;

typedef struct {
    uint32_t rest_size, flow_count;
    uint8_t counter_count;
    bool args_wait_for_schema, is_global;
} PackedMore;

#define PACKED_HAS_NAMES (UINT32_C(1) << 29)
#define PACKED_HAS_ARGS (UINT32_C(1) << 30)
#define PACKED_HAS_MORE (UINT32_C(1) << 31)

#define PACKED_NAMES_SIZE (2 * sizeof(StrId))

/* Packing and unpacking may touch this many bytes after the event, and so need not branch. */
enum { PACKED_EVENT_SLACK = 3 * sizeof(uint32_t) };

static inline size_t packed_more_size(size_t flow_count, size_t counter_count, size_t rest_size)
{
    size_t rest_words = (rest_size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    return sizeof(PackedMore) + flow_count * sizeof(EventFlow) +
           counter_count * sizeof(EventCounter) + rest_words * sizeof(uint32_t);
}

static inline uint32_t packed_bits(uint32_t track, uint32_t type)
{
    return track | type << EVENT_TRACK_BITS;
}

static inline uint32_t packed_track(const PackedEvent *event)
{
    return event->bits % (UINT32_C(1) << EVENT_TRACK_BITS);
}

static inline uint8_t packed_type(const PackedEvent *event)
{
    return event->bits >> EVENT_TRACK_BITS & EVENT_TYPE_MASK;
}

static inline bool packed_has(const PackedEvent *event, uint32_t what)
{
    return event->bits & what;
}

static inline ArgSetId *packed_event_args(const PackedEvent *event)
{
    return (ArgSetId *)event->words + (size_t)2 * packed_has(event, PACKED_HAS_NAMES);
}

static inline PackedMore *packed_event_more(const PackedEvent *event)
{
    return (PackedMore *)(packed_event_args(event) + packed_has(event, PACKED_HAS_ARGS));
}

static inline EventFlow *packed_more_flows(const PackedMore *more)
{
    return (EventFlow *)(more + 1);
}

static inline size_t packed_event_size(const PackedEvent *event)
{
    const PackedMore *more = packed_event_more(event);
    size_t size = (size_t)((const uint8_t *)more - (const uint8_t *)event);
    return packed_has(event, PACKED_HAS_MORE)
               ? size + packed_more_size(more->flow_count, more->counter_count, more->rest_size)
               : size;
}

/* All but what a PackedMore holds. The id of its args counts from `arg_set_base`. */
static inline EventRecord event_record_unpack(const PackedEvent *event, ArgSetId arg_set_base)
{
    uint32_t names_mask = -(uint32_t)packed_has(event, PACKED_HAS_NAMES);
    return (EventRecord){.track = packed_track(event),
                         .name = {event->words[0] & names_mask},
                         .category = {event->words[1] & names_mask},
                         .args = (arg_set_base + *packed_event_args(event)) |
                                 ((uint32_t)packed_has(event, PACKED_HAS_ARGS) - 1),
                         .type = packed_type(event)};
}

/* The rest borrows from `event`. */
static inline void event_record_unpack_more(const PackedEvent *event, EventRecord *record,
                                            EventCounter counters[EVENT_MAX_COUNTERS])
{
    record->counters = counters;
    if (!packed_has(event, PACKED_HAS_MORE))
        return;
    const PackedMore *more = packed_event_more(event);
    record->flows = packed_more_flows(more);
    record->flow_count = more->flow_count;
    const uint8_t *at = (const uint8_t *)(record->flows + more->flow_count);
    for (size_t i = 0; i < more->counter_count; i++, at += sizeof(EventCounter))
        memcpy(&counters[i], at, sizeof(EventCounter));
    record->counter_count = more->counter_count;
    record->args_wait_for_schema = more->args_wait_for_schema;
    record->is_global = more->is_global;
    record->rest = (Bytes){at, more->rest_size};
}
