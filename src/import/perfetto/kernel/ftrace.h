/* The kernel's events: their bundles are indexed in the first pass, and replayed in the second. */
#pragma once

#include "import/perfetto/kernel/bundle_header.h"
#include "import/perfetto/kernel/compact_sched.h"
#include "import/perfetto/module.h"

/* Metadata that modules set in the first pass, and that decides which events count. */
#define METADATA_PRESERVE_BUFFER "ftrace_preserve_buffer"
/* The first moment that every CPU's events cover. */
#define METADATA_FTRACE_START "ftrace_latest_data_start_ns"

typedef struct Ftrace Ftrace;

/* `raw_events`, unless NULL, gets the rows of ftrace_event. */
Ftrace *ftrace_new(TraceContext *trace, Timeline *timeline, Model *raw_events);

typedef struct {
    uint64_t offset;
    bool is_in_file; /* Otherwise it was compressed, and is kept in a temporary file. */
    bool follows_loss;
    const BundleHeader *header; /* NULL unless it has been read already. */
} BundlePlace;

void ftrace_index_bundle(Ftrace *ftrace, Bytes bundle, BundlePlace place, const Sequence *sequence);
/* `sequences` is every Sequence by index, and must last. */
bool ftrace_end_of_file(Ftrace *ftrace, Sequence *const *sequences, Error *err);

/* Replays items that are not compact, and returns how many. It stops before one that is not the
 * kernel's, and after one that changes threads_version or gives the scheduler something. */
size_t ftrace_replay(Ftrace *ftrace, const Item *items, size_t count);

/* False if the window's compact items must go to ftrace_replay_compact, each in its turn. Otherwise
 * this has called compact_sched_begin. */
bool ftrace_begin_compact(Ftrace *ftrace, CompactBatch *batch, Arena *arena,
                          const WindowItems *window);
void ftrace_replay_compact(Ftrace *ftrace, const Item *item);
CompactSched *ftrace_compact_sched(Ftrace *ftrace);

void ftrace_finish(Ftrace *ftrace);
