/* The state of one perf.data import, shared by the files that read its parts. */
#pragma once

#include "import/format.h"
#include "import/perf/events.h"
#include "import/perf/sample.h"
#include "import/perf/sample_store.h"
#include "import/perf/tasks.h"
#include "symbols/unwind.h"

/* A record of at most 64 KiB holds fewer addresses than this. */
enum { CHAIN_MAX_DEPTH = 8192 };

typedef struct {
    RowId *frames; /* Innermost first. */
    size_t len;
    bool is_cut; /* An address was in no mapping, so the rest cannot be trusted. */
    StrId error;
    uint32_t callers; /* The list that follows `frames`. */
} Chain;

typedef struct {
    Import *import;
    Model *model;
    PerfEvents events;
    Embedded embedded;
    Tasks tasks;
    Frames frames;
    Callers callers;
    SampleBatch *batch; /* Being filled. */

    /* Simpleperf writes records in order, with return addresses already moved into their calls. */
    bool from_simpleperf;
    bool traces_off_cpu;

    PerfMap unknown_map, kernel_map; /* For addresses that no record covers. */
    Chain chain;
    const AddressSpace *latest_space; /* Of the last sample, or NULL. */
    Unwinder *unwinder;
    bool cannot_unwind;
    StrId recorded_unwind_error; /* For the next sample. */

    IntMap last_counts; /* By counter id. */
    StrId mode_names[MISC_MODE_MASK + 1];
    int64_t last_ts;
    int64_t damaged_records;
} PerfReader;

/* features.c: reads one feature section. Unknown and damaged ones are skipped. */
void perf_read_feature(PerfReader *reader, uint64_t feature, Bytes section);
/* features.c: reads a record that describes the recording, rather than a moment of it. */
void perf_read_description(PerfReader *reader, PerfRecord record);

/* chain.c: the part of a sample's chain that is worth remembering. It may be empty. */
Bytes perf_callers_of(const PerfSample *sample);
/* chain.c: appends a sample's frames and any new lists of callers to the batch, and describes its
 * stack in `reader->chain`. */
void perf_read_chain(PerfReader *reader, PerfEvent *event, const PerfSample *sample,
                     const CallersKey *callers, const Task *task);

/* A record that happened at some time. */
typedef struct {
    const uint8_t *header;
    PerfEvent *event; /* NULL unless it is a whole sample. Only then is the rest set. */
    CallersKey callers;
    PerfSample sample;
} Moment;

/* moments.c: completes moments that have their header. Any thread may do it. */
void perf_parse_moments(const PerfEvents *events, Moment *moments, size_t count);
/* moments.c: reads them into the batch. Give them in order. */
void perf_read_moments(PerfReader *reader, const Moment *moments, size_t count);
