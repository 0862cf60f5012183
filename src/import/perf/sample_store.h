/* The last stage of reading perf.data, which runs beside the others: finds each sample's
 * callsite and adds its row. Until the import ends, perf_sample and stack_profile_callsite are
 * its alone, and it touches nothing else of the model. */
#pragma once

#include "import/perf/callers.h"
#include "import/perf/waits.h"
#include "model/stacks.h"

typedef enum {
    ENTRY_SAMPLE,
    ENTRY_WAIT,    /* A sample taken as its thread left the CPU. */
    ENTRY_RESUME,  /* No sample: only says that `utid` ran again at `ts`. */
    ENTRY_CALLERS, /* No sample: only says that its stack is the list of callers `number`. */
} EntryKind;

typedef struct {
    int64_t ts, weight, cpu;
    Utid utid;
    RowId event;
    StrId cpu_mode, unwind_error, comm;
    /* Its stack is these frames, and then a list of callers. */
    uint32_t first_frame, frame_count, callers;
    uint32_t number;
    EntryKind kind;
} SampleEntry;

typedef struct {
    Arena *arena;
    VEC(SampleEntry) entries;
    VEC(RowId) frames; /* Each entry's, innermost first. */
} SampleBatch;

/* All zeros is a new one. Its arena must stay the same. */
SampleBatch *sample_batch_clear(SampleBatch *batch, Arena *arena);

typedef struct SampleStore SampleStore;

/* Lives as long as `scratch`. The two tables must be empty. */
SampleStore *sample_store_new(Arena *scratch, Model *model, uint64_t input_size);
void sample_store_add(SampleStore *store, const SampleBatch *batch);
/* Call it after the last batch. */
void sample_store_finish(SampleStore *store);
