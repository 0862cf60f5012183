/* How the reader of one kind of TracePacket plugs in. Write NAME_module.c below this folder, with
 * `const PacketModule NAME_module`; the build lists it in `all_packet_modules`. The field's number
 * goes in codec/perfetto/packet_fields.h.
 *
 * A trace is read twice. First every module gets its fields in file order, where incremental
 * state means something, and queues what depends on time. Then the queued payloads come back in
 * order of time, merged with the kernel's events. Threads, slices and counters belong in that
 * second pass. Calls may come from different threads, but never at once. Damage is counted in
 * `stats`; it never fails. */
#pragma once

#include "import/format.h"
#include "import/perfetto/sequence.h"
#include "model/clocks.h"
#include "model/stacks.h"
#include "model/trackers.h"

typedef struct {
    Import *import;
    Arena *arena; /* Freed when the import ends. */
    Model *model;
    Trackers *trackers;
    Clocks *clocks;
    Stacks *stacks;
    struct WriterLosses *writers;
    Bytes config; /* The TraceConfig, once it has been read. */
} TraceContext;

/* Borrowed for the length of the call. */
typedef struct {
    Bytes bytes; /* The whole TracePacket. */
    /* On the trace's clock. Without a timestamp of its own, the latest seen so far. */
    int64_t ts;
    bool has_timestamp;
    int64_t trusted_pid; /* Zero if absent. */
    /* With the packet's own flags, defaults and interned data already applied. */
    Sequence *sequence;

    struct Timeline *timeline;
    uint32_t module;
} Packet;

typedef struct {
    int64_t ts;
    uint32_t tag;
    Bytes payload; /* Aligned to 8 bytes. It lasts until the import ends. */
    Sequence *sequence;
} Queued;

enum { MODULE_MAX_FIELDS = 12 };

typedef struct {
    /* The TracePacket fields it reads. No two modules may share one. */
    uint32_t fields[MODULE_MAX_FIELDS];

    /* Returns the `state` of the other calls. If NULL, that is the TraceContext. */
    void *(*start)(TraceContext *trace);
    /* If NULL, each field is queued as it is, tagged with its number. */
    void (*read)(void *state, const Packet *packet, uint32_t field, Bytes contents);
    /* Optional: the file has been read, and nothing has been replayed yet. */
    void (*end_of_file)(void *state);
    void (*replay)(void *state, const Queued *queued);
    /* Optional: everything has been replayed. */
    void (*finish)(void *state);
} PacketModule;

extern const PacketModule *const all_packet_modules[]; /* Ends with NULL. */

/* Queues a copy of `payload`. Equal times come back in the order in which they were queued. */
void packet_queue(const Packet *packet, int64_t ts, uint32_t tag, Bytes payload);
/* Queues `size` zeroed bytes, for the caller to fill. */
void *packet_queue_space(const Packet *packet, int64_t ts, uint32_t tag, size_t size);

/* Converts a time on one of Perfetto's clocks, in the first pass or later. A failure is counted. */
bool trace_convert_time(TraceContext *trace, ClockId clock, int64_t value, int64_t *ts);
