/* Reads an FtraceEventBundle: one CPU's kernel events over a short time. */
#pragma once

#include "import/perfetto/timeline.h"

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT_SCHED = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_CLOCK_READING = 6,
    BUNDLE_BOOT_READING = 7,
    BUNDLE_ERROR = 8,
    BUNDLE_LAST_READ_TS = 9,
    BUNDLE_PREVIOUS_END_TS = 10,
    BUNDLE_EVENT_DESCRIPTOR = 11,
};

/* Times are on the bundle's own clock. */
typedef struct {
    int64_t first_ts, last_ts;
    bool has_lane[LANE_COUNT];
    uint32_t has_field; /* A bit for each field of the bundle. */
    int64_t values[BUNDLE_EVENT_DESCRIPTOR + 1];
} BundleSurvey;

/* Looks only at the header and the timestamps. */
void bundle_survey(Bytes bundle, BundleSurvey *survey);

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
