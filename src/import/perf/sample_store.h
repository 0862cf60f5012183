/* The second half of reading perf.data, which runs on a thread of its own: finds each sample's
 * callsite and adds its row. Until the import ends, perf_sample and stack_profile_callsite are
 * its alone, and it touches nothing else of the model. */
#pragma once

#include "import/perf/waits.h"
#include "model/stacks.h"

typedef enum {
    ENTRY_SAMPLE,
    ENTRY_WAIT,   /* A sample taken as its thread left the CPU. */
    ENTRY_RESUME, /* No sample: only says that `utid` ran again at `ts`. */
} EntryKind;

typedef struct {
    PerfSampleRow row; /* But for its callsite. */
    uint32_t first_frame, frame_count;
    EntryKind kind;
} SampleEntry;

typedef struct {
    VEC(SampleEntry) entries;
    VEC(RowId) frames; /* Each entry's, innermost first. */
} SampleBatch;

typedef struct SampleStore SampleStore;

/* Lives as long as `scratch`. The two tables must be empty. */
SampleStore *sample_store_new(Arena *scratch, Model *model);
void sample_store_add(SampleStore *store, const SampleBatch *batch);
/* Call it after the last batch. */
void sample_store_finish(SampleStore *store);
