/* experimental_flat_slice: each track's time, divided by its innermost slice. */
#include "model/schema_trace.h"
#include "sql/functions/computed_tables.h"

// clang-format off
#define PIECE_COLUMNS(X, T) \
    X(T, ts,        Int, COL_PLAIN,    "") \
    X(T, dur,       Int, COL_PLAIN,    "") \
    X(T, track_id,  Ref, COL_PLAIN,    "") \
    X(T, source_id, Ref, COL_NULLABLE, "") \
    X(T, root_id,   Ref, COL_NULLABLE, "")
// clang-format on

TABLE_DECLARE(piece, PieceRow, PIECE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(piece, PIECE_COLUMNS, "")

typedef struct {
    bool has_begun;
    PieceRow open; /* Its source is NO_ROW between outermost slices. */
} Flattening;

static void cut(Table *table, PieceRow *open, int64_t ts, RowId next)
{
    open->dur = wrapping_sub(ts, open->ts);
    piece_append(table, open);
    open->ts = ts;
    open->source_id = next;
    open->root_id = next == NO_ROW ? NO_ROW : open->root_id == NO_ROW ? next : open->root_id;
}

static void close_slices_until(const Computation *computation, PieceRow *open, int64_t ts)
{
    const Model *model = computation->model;
    while (open->source_id != NO_ROW) {
        int64_t dur = slice_dur(model, open->source_id),
                end = wrapping_add(slice_ts(model, open->source_id), dur);
        if (dur < 0 || end > ts)
            return;
        cut(computation->table, open, MAX_OF(end, open->ts),
            slice_parent_id(model, open->source_id));
    }
}

static bool compute(Computation *computation, Error *err)
{
    const Model *model = computation->model;
    sqlite3_value **bounds = computation->arguments;
    if (sqlite3_value_type(bounds[0]) == SQLITE_NULL ||
        sqlite3_value_type(bounds[1]) == SQLITE_NULL)
        return error_set(err, ERROR_CORRUPT, "experimental_flat_slice needs a start and an end");
    int64_t start = sqlite3_value_int64(bounds[0]), end = sqlite3_value_int64(bounds[1]);
    Flattening *tracks = ARENA_ARRAY(computation->arena, Flattening, track_row_count(model));
    for (RowId id = 0; id < slice_row_count(model); id++) {
        int64_t ts = slice_ts(model, id);
        if (ts < start || ts >= end || slice_dur(model, id) == 0)
            continue;
        RowId track_id = slice_track_id(model, id);
        Flattening *track = &tracks[track_id];
        if (!track->has_begun && slice_parent_id(model, id) != NO_ROW)
            continue;
        if (!track->has_begun)
            *track = (Flattening){
                .has_begun = true,
                .open = {
                    .ts = start, .track_id = track_id, .source_id = NO_ROW, .root_id = NO_ROW}};
        close_slices_until(computation, &track->open, ts);
        cut(computation->table, &track->open, MAX_OF(ts, track->open.ts), id);
    }
    for (RowId id = 0; id < track_row_count(model); id++) {
        if (!tracks[id].has_begun)
            continue;
        close_slices_until(computation, &tracks[id].open, end);
        cut(computation->table, &tracks[id].open, end, NO_ROW);
    }
    return true;
}

const ComputedTable computed_flat_slices = {
    .name = "_flat_slices", .spec = &piece_spec, .argument_count = 2, .compute = compute};
