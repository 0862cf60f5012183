/* How many rows each CPU, thread and track has. It is all that the timeline's layout needs from the
 * large tables, and the cache keeps it. */
#pragma once

#include "model/derived.h"

// clang-format off
#define CPU_CENSUS_COLUMNS(X, T) \
    X(T, switches, Int, COL_PLAIN, "")

#define THREAD_CENSUS_COLUMNS(X, T) \
    X(T, switches, Int, COL_PLAIN, "") \
    X(T, samples,  Int, COL_PLAIN, "")

#define TRACK_CENSUS_COLUMNS(X, T) \
    X(T, slices, Int, COL_PLAIN, "") \
    X(T, depth,  Int, COL_PLAIN, "Of its slices, up to TIMELINE_MOST_DEPTH") \
    X(T, values, Int, COL_PLAIN, "Of its counter")
// clang-format on

/* A row for each CPU below TIMELINE_MOST_CPUS, each thread and each track. */
enum { CENSUS_cpu_census, CENSUS_thread_census, CENSUS_track_census };
#define CENSUS_LOCATE(census, name) ((census)->tables[CENSUS_##name])

TABLE_DECLARE(cpu_census, CpuCensusRow, CPU_CENSUS_COLUMNS, Derived, CENSUS_LOCATE)
TABLE_DECLARE(thread_census, ThreadCensusRow, THREAD_CENSUS_COLUMNS, Derived, CENSUS_LOCATE)
TABLE_DECLARE(track_census, TrackCensusRow, TRACK_CENSUS_COLUMNS, Derived, CENSUS_LOCATE)

extern const Derivation timeline_census;

/* How many rows have each cell below `limit`. */
int64_t *census_count_by(Arena *arena, const Table *table, size_t column, size_t limit);
