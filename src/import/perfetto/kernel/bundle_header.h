/* What the first pass reads of an FtraceEventBundle. */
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
