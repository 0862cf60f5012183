#include "analysis/timeline/census.h"

#include "analysis/timeline/timeline.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

TABLE_DEFINE(cpu_census, CPU_CENSUS_COLUMNS, "")
TABLE_DEFINE(thread_census, THREAD_CENSUS_COLUMNS, "")
TABLE_DEFINE(track_census, TRACK_CENSUS_COLUMNS, "")

int64_t *census_count_by(Arena *arena, const Table *table, size_t column, size_t limit)
{
    int64_t *counts = ARENA_ARRAY(arena, int64_t, limit);
    Cell cells[BLOCK_ROWS];
    size_t count;
    for (RowId row = 0; (count = table_read_block(table, column, row, cells)); row += count) {
        for (size_t i = 0; i < count; i++) {
            if ((uint64_t)cells[i] < limit)
                counts[cells[i]]++;
        }
    }
    return counts;
}

static void count_cpus(DerivedBuild *build)
{
    const int64_t *switches = census_count_by(build->scratch, sched_table(build->model),
                                              sched_column_cpu, TIMELINE_MOST_CPUS);
    for (size_t cpu = 0; cpu < TIMELINE_MOST_CPUS; cpu++)
        cpu_census_append(&build->result, &(CpuCensusRow){.switches = switches[cpu]});
}

static void count_threads(DerivedBuild *build)
{
    const Model *model = build->model;
    RowId count = thread_row_count(model);
    const int64_t *switches =
        census_count_by(build->scratch, sched_table(model), sched_column_utid, count);
    const int64_t *samples =
        census_count_by(build->scratch, perf_sample_table(model), perf_sample_column_utid, count);
    for (Utid utid = 0; utid < count; utid++)
        thread_census_append(&build->result, &(ThreadCensusRow){.switches = switches[utid],
                                                                .samples = samples[utid]});
}

static void count_tracks(DerivedBuild *build)
{
    const Model *model = build->model;
    const Table *slices = slice_table(model);
    TrackCensusRow *rows = ARENA_ARRAY(build->scratch, TrackCensusRow, track_row_count(model));
    Cell tracks[BLOCK_ROWS], depths[BLOCK_ROWS];
    size_t count;
    for (RowId row = 0; (count = table_read_block(slices, slice_column_track_id, row, tracks));
         row += count) {
        table_read(slices, slice_column_depth, row, count, depths);
        for (size_t i = 0; i < count; i++) {
            int64_t lanes = (int64_t)MIN_OF((uint64_t)depths[i] + 1, TIMELINE_MOST_DEPTH);
            rows[tracks[i]].depth = MAX_OF(rows[tracks[i]].depth, lanes);
            rows[tracks[i]].slices++;
        }
    }
    const int64_t *values = census_count_by(build->scratch, counter_table(model),
                                            counter_column_track_id, track_row_count(model));
    for (RowId id = 0; id < track_row_count(model); id++) {
        rows[id].values = values[id];
        track_census_append(&build->result, &rows[id]);
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    count_cpus(build);
    count_threads(build);
    count_tracks(build);
    return true;
}

const Derivation timeline_census = {
    .build = derive,
    .specs = {&cpu_census_spec, &thread_census_spec, &track_census_spec},
    .cached.name = "timeline census"};
