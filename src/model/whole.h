/* Recordings of several machines or files. A model holds one machine of one file, so no analysis
 * can take one machine's threads, CPUs or clocks for another's. SQL alone reads the whole: a copy
 * that merges all their models, in which some tables have further columns. */
#pragma once

#include "model/stats.h"

#define METADATA_MACHINE_ID "machine_raw_id" /* As the packets have it; absent means 0. */
#define METADATA_MACHINE_NAME "machine_name"
#define METADATA_MANIFEST "trace_manifest"
#define METADATA_TRACE_CLOCK "trace_time_clock_id"
/* A clock's number follows. The value is how far this machine's clock is ahead of its host's. */
#define METADATA_AHEAD_OF_HOST "clock_ahead_of_host."

/* The further columns. */
#define WHOLE_MACHINE "machine_id"
#define WHOLE_FILE "trace_id"
#define WHOLE_CPU "ucpu"

/* Counting each machine of each file. */
enum { WHOLE_MAX_PARTS = 64 };

/* By machine: the packets that the import passed over. */
extern const Stat stat_other_machines;

/* `model` itself, unless its source holds more. NULL on failure. */
const Model *whole_of(const Model *model, Monitor *monitor, Error *err);

/* The cell in one of the further columns. Zero if the table lacks it. */
int64_t whole_cell(const Table *table, const char *column, RowId row);
/* Machines are numbered from 0. */
int64_t whole_machine_count(const Model *model);

/* Whether a name in `metadata` tells of a machine, and whether of a file. It may be both. */
bool whole_is_about_machine(Bytes name);
bool whole_is_about_file(Bytes name);
