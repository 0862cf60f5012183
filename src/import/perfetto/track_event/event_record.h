/* What the first pass leaves of a track event, and the few words in which that is queued. */
#pragma once

#include "model/args.h"

enum { EVENT_MAX_COUNTERS = 16, EVENT_TRACK_BITS = 26 };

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

static inline void event_record_make_value(EventRecord *record)
{
    uint64_t bits;
    memcpy(&bits, &record->counters->value, sizeof bits);
    record->name.index = (uint32_t)bits;
    record->category.index = (uint32_t)(bits >> 32);
    record->type = TYPE_LONE_VALUE;
    record->counter_count = 0;
}

static inline double event_lone_value(StrId name, StrId category)
{
    uint64_t bits = (uint64_t)category.index << 32 | name.index;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Followed by whichever it has of: the name and category; the args; a PackedMore, with the flows,
 * the counters and then the rest. So the end of a slice takes 8 bytes, and most beginnings 16. */
typedef struct {
    uint32_t delay; /* Belongs to the queue. */
    uint32_t track : EVENT_TRACK_BITS, type : 3, has_names : 1, has_args : 1, has_more : 1;
    uint32_t words[];
} PackedEvent;

typedef struct {
    uint32_t rest_size, flow_count;
    uint8_t counter_count;
    bool args_wait_for_schema, is_global;
} PackedMore;

/* Packing and unpacking may touch this many bytes after the event, and so need not branch. */
enum { PACKED_EVENT_SLACK = 3 * sizeof(uint32_t) };

static inline size_t packed_more_size(size_t flow_count, size_t counter_count, size_t rest_size)
{
    size_t rest_words = (rest_size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    return sizeof(PackedMore) + flow_count * sizeof(EventFlow) +
           counter_count * sizeof(EventCounter) + rest_words * sizeof(uint32_t);
}

static inline ArgSetId *packed_event_args(const PackedEvent *event)
{
    return (ArgSetId *)event->words + (size_t)2 * event->has_names;
}

static inline PackedMore *packed_event_more(const PackedEvent *event)
{
    return (PackedMore *)(packed_event_args(event) + event->has_args);
}

static inline EventFlow *packed_more_flows(const PackedMore *more)
{
    return (EventFlow *)(more + 1);
}

static inline size_t packed_event_size(const PackedEvent *event)
{
    const PackedMore *more = packed_event_more(event);
    size_t size = (size_t)((const uint8_t *)more - (const uint8_t *)event);
    return event->has_more
               ? size + packed_more_size(more->flow_count, more->counter_count, more->rest_size)
               : size;
}

static inline bool event_record_has_names(const EventRecord *record)
{
    return (record->name.index | record->category.index) != 0;
}

static inline bool event_record_has_more(const EventRecord *record)
{
    return record->flow_count || record->counter_count || record->rest.len || record->is_global;
}

static inline size_t event_record_size(const EventRecord *record)
{
    size_t words = (size_t)2 * event_record_has_names(record) + (record->args != NO_ROW);
    size_t size = sizeof(PackedEvent) + words * sizeof(uint32_t);
    return event_record_has_more(record)
               ? size +
                     packed_more_size(record->flow_count, record->counter_count, record->rest.len)
               : size;
}

__attribute__((always_inline)) static inline void
event_record_pack(const EventRecord *record, uint32_t delay, PackedEvent *event)
{
    PackedEvent head = {.delay = delay,
                        .track = record->track,
                        .type = record->type,
                        .has_names = event_record_has_names(record),
                        .has_args = record->args != NO_ROW,
                        .has_more = event_record_has_more(record)};
    memcpy(event, &head, sizeof head);
    event->words[0] = record->name.index;
    event->words[1] = record->category.index;
    if (record->args != NO_ROW)
        *packed_event_args(event) = record->args;
    if (!event_record_has_more(record))
        return;
    PackedMore *more = packed_event_more(event);
    *more = (PackedMore){.rest_size = (uint32_t)record->rest.len,
                         .flow_count = record->flow_count,
                         .counter_count = record->counter_count,
                         .args_wait_for_schema = record->args_wait_for_schema,
                         .is_global = record->is_global};
    EventFlow *flows = packed_more_flows(more);
    for (size_t i = 0; i < record->flow_count; i++)
        flows[i] = record->flows[i];
    uint8_t *at = (uint8_t *)(flows + record->flow_count);
    for (size_t i = 0; i < record->counter_count; i++, at += sizeof(EventCounter))
        memcpy(at, &record->counters[i], sizeof(EventCounter));
    if (record->rest.len)
        memcpy(at, record->rest.ptr, record->rest.len);
}

/* All but what a PackedMore holds. The id of its args counts from `arg_set_base`. */
static inline EventRecord event_record_unpack(const PackedEvent *event, ArgSetId arg_set_base)
{
    uint32_t names_mask = -(uint32_t)event->has_names;
    return (EventRecord){.track = event->track,
                         .name = {event->words[0] & names_mask},
                         .category = {event->words[1] & names_mask},
                         .args = (arg_set_base + *packed_event_args(event)) |
                                 ((uint32_t)event->has_args - 1),
                         .type = event->type};
}

/* The rest borrows from `event`. */
static inline void event_record_unpack_more(const PackedEvent *event, EventRecord *record,
                                            EventCounter counters[EVENT_MAX_COUNTERS])
{
    record->counters = counters;
    if (!event->has_more)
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
