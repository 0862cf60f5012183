/* The events that a perf.data file recorded: how their records are laid out, and their names. */
#pragma once

#include "base/intmap.h"
#include "import/perf/records.h"
#include "model/schema_profile.h"

typedef struct {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* For samples without one of their own. */
    uint64_t fields; /* SAMPLE_* */
    uint64_t read_format, branch_type, user_registers;
    bool has_sample_id;
    /* Where a record keeps its time, in bytes from a sample's start or another record's end. */
    size_t time_in_sample, time_from_end;

    Bytes name; /* Borrowed; empty until the file gives one. */
    bool is_off_cpu;
    bool is_unwound; /* Its samples say whether their stacks are whole. */
    int64_t lost_by_ring, lost_by_event;
} PerfEvent;

/* An event's index is also its row of perf_event. Pointers last until the next is added. */
typedef struct {
    Arena *arena;
    VEC(PerfEvent) list;
    IntMap by_id;
    size_t id_budget;  /* Bounds the work where many events claim the same ids. */
    const char *clock; /* NULL for the kernel's own, which no other recording shares. */
} PerfEvents;

/* `attr` is a perf_event_attr of any version, and `ids` are 64-bit. */
void events_add(PerfEvents *events, Bytes attr, Bytes ids);
void events_add_id(PerfEvents *events, uint64_t id, uint64_t index);
/* NULL if there is none. */
PerfEvent *events_find(const PerfEvents *events, uint64_t id);

/* The slow way of events_at. */
PerfEvent *events_find_by_record(const PerfEvents *events, const uint8_t *header);

/* The event of one of the kernel's records: the first, unless its id says otherwise.
 * There must be an event. */
static inline PerfEvent *events_at(const PerfEvents *events, const uint8_t *header)
{
    return events->list.len == 1 ? events->list.items : events_find_by_record(events, header);
}

/* Zero if the record has no time. */
static inline uint64_t events_time_of(const PerfEvent *event, PerfRecord record)
{
    if (!(event->fields & SAMPLE_TIME))
        return 0;
    if (record.type == RECORD_SAMPLE)
        return record_field(record.body, event->time_in_sample);
    return event->has_sample_id ? record_field(record.body, record.body.len - event->time_from_end)
                                : 0;
}

/* What a record other than a sample ends in; it starts with the pid and tid, if anything does. */
Bytes events_sample_id(const PerfEvent *event, PerfRecord record);

/* Names the events of this type and configuration that have no name yet. */
void events_name_matching(PerfEvents *events, uint64_t type, uint64_t config, Bytes name);
/* Adds a row of perf_event for each. */
void events_store(const PerfEvents *events, Model *model);

enum { EVENT_TYPE_HARDWARE, EVENT_TYPE_SOFTWARE, EVENT_TYPE_TRACEPOINT };
