/* Each process's memory counters side by side, for linux.memory.process. */
#include "analysis/derived.h"
#include "analysis/trace/lookup.h"
#include "model/schema_core.h"

// clang-format off
#define MEMORY_COLUMNS(X, T) \
    X(T, ts,        Int, COL_SORTED,   "Start") \
    X(T, dur,       Int, COL_PLAIN,    "Until the next sample, or just past the process's end") \
    X(T, upid,      Ref, COL_INDEXED,  "The process") \
    X(T, anon_rss,  Int, COL_NULLABLE, "Anonymous bytes") \
    X(T, file_rss,  Int, COL_NULLABLE, "Bytes of files") \
    X(T, shmem_rss, Int, COL_NULLABLE, "Shared bytes") \
    X(T, swap,      Int, COL_NULLABLE, "Bytes swapped out")
// clang-format on

TABLE_DECLARE(_process_memory, MemoryRow, MEMORY_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_process_memory, MEMORY_COLUMNS, "A row whenever one of the four is sampled")

#define MOST_BYTES 0x1p62

/* For each track, the column that it fills, or zero. */
static const uint8_t *assign_tracks(Arena *arena, const Model *model)
{
    static const char *const names[] = {"mem.rss.anon", "mem.rss.file", "mem.rss.shmem",
                                        "mem.swap"};
    uint8_t *columns = ARENA_ARRAY(arena, uint8_t, track_row_count(model));
    for (RowId track = 0; track < track_row_count(model); track++)
        for (size_t i = 0; i < COUNT_OF(names) && track_upid(model, track) != NO_ROW; i++)
            if (bytes_is(model_text(model, track_name(model, track)), names[i]))
                columns[track] = (uint8_t)(_process_memory_column_anon_rss + i);
    return columns;
}

/* The process's row that starts at `ts`. A new one carries over the values of `last`. */
static RowId row_at(Table *table, RowId last, Upid upid, int64_t ts, int64_t end)
{
    MemoryRow row = last == NO_ROW ? _process_memory_blank() : _process_memory_row(table, last);
    if (last != NO_ROW && row.ts == ts)
        return last;
    if (last != NO_ROW)
        _process_memory_set_dur(table, last, wrapping_sub(ts, row.ts));
    row.ts = ts;
    row.dur = wrapping_add(span_length((TimeSpan){ts, end}), 1);
    row.upid = upid;
    return _process_memory_append(table, &row);
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    Table *table = build->result.tables[0];
    const uint8_t *columns = assign_tracks(build->scratch, model);
    int64_t trace_end = notes_bounds(model).end;
    IntMap latest = {0}; /* By process. */
    for (RowId id = 0; id < counter_row_count(model); id++) {
        RowId track = counter_track_id(model, id);
        double bytes = counter_value(model, id);
        if (!columns[track] || !(bytes > -MOST_BYTES && bytes < MOST_BYTES))
            continue;
        Upid upid = track_upid(model, track);
        int64_t end = process_end_ts(model, upid);
        RowId row = row_at(table, (RowId)intmap_get(&latest, upid, NO_ROW), upid,
                           counter_ts(model, id), end == CELL_NULL ? trace_end : end);
        table_set(table, columns[track], row, (int64_t)bytes);
        intmap_put(build->scratch, &latest, upid, row);
    }
    return true;
}

const Derivation process_memory_derived = {
    .build = derive, .specs = {&_process_memory_spec}, .module = "linux.memory.process"};
