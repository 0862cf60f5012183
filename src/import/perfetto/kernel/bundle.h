/* Reads an FtraceEventBundle: one CPU's kernel events over a short time. */
#pragma once

#include "codec/perfetto/ftrace_fields.h"
#include "import/perfetto/timeline.h"

/* Its plain fields and the time that it covers, on the bundle's own clock. */
typedef struct {
    int64_t first_ts, last_ts;
    bool has_lane[LANE_COUNT];
    uint32_t has_field; /* A bit for each field of the bundle. */
    int64_t values[BUNDLE_EVENT_DESCRIPTOR + 1];
} BundleHeader;

/* Of the events, reads only the timestamps. */
void bundle_read_header(Bytes bundle, BundleHeader *header);

/* Belongs to one thread, which must also own `arena`. */
typedef struct {
    Arena *arena;
    StrPool *names;   /* Of threads. */
    StrPool *markers; /* The stems of plain ones. */
    bool keeps_markers_whole;
    VEC(StrId) bundle_comms;
    uint64_t damaged_events;
} BundleDecoder;

/* Appends the events to their lanes in the order of the file, with times on the bundle's clock.
 * They point into `bundle`. `place` is the bundle's own item. */
void bundle_decode(BundleDecoder *decoder, Bytes bundle, const Item *place,
                   ItemList *const lanes[LANE_COUNT]);
