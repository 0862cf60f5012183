/* Turns the kernel's records into the file's: puts them in order of time, follows what processes
 * map, and replaces each sample's registers and stack by the callers that they lead to.
 * One thread at a time. */
#pragma once

#include "record/host/linux/perf/data_file.h"
#include "record/host/linux/perf/mapped_code.h"

typedef struct RecordWriter RecordWriter;

typedef struct {
    uint64_t samples;
    uint64_t lost;
} RecordTotals;

/* Lives as long as the file's arena. */
RecordWriter *record_writer_new(DataFile *file, MappedCode *mapped);

/* Writes one round of records, as rings.h gives them or as data_file_make_record makes them. */
void record_writer_add(RecordWriter *writer, Bytes records);

RecordTotals record_writer_totals(const RecordWriter *writer);
