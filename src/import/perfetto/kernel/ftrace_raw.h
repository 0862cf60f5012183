/* Fills ftrace_event: a row for each kernel event, with its fields as args. */
#pragma once

#include "import/perfetto/sequence.h"
#include "import/perfetto/timeline.h"

typedef struct RawEvents RawEvents;

/* Lives as long as `arena`. */
RawEvents *raw_events_new(Arena *arena, Model *model);

/* Learns an event that the trace describes itself, from a DescriptorProto. */
void raw_events_describe(RawEvents *raw, uint32_t id, Bytes descriptor);

typedef struct {
    Utid utid;
    int64_t tid, priority;
    Bytes name;
} RawThread;

void raw_events_add(RawEvents *raw, const Item *item, Utid utid, const Sequence *sequence);
/* For compact events, which leave out the thread that was running. */
void raw_events_add_switch(RawEvents *raw, const Item *item, const RawThread *prev);
void raw_events_add_waking(RawEvents *raw, const Item *item, Utid waker);

/* Call it after the last event. */
void raw_events_flush(RawEvents *raw);
