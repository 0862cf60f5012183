#include "trend/history.h"

#include "base/intmap.h"
#include "codec/wildcard.h"

/* With more figures than this, reading whole runs is faster than looking each value up. */
enum { FEW_TRACKS = 16 };

#define NEWEST_RUNS "FROM sonde_run WHERE series_id = ? ORDER BY time DESC, id DESC LIMIT ?"

static int compare_series(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->labels, b->labels);
}

bool history_find_series(Arena *arena, Database *db, const char *name, const char *labels,
                         SeriesList *found, Error *err)
{
    if (!database_run(db,
                      "SELECT s.id, name, labels, count(*), max(time) FROM sonde_series s "
                      "JOIN sonde_run ON series_id = s.id GROUP BY s.id",
                      NO_PARAMETERS, err))
        return false;
    while (database_next(db, err)) {
        Series series = {db->row[0].integer, database_text(arena, db, 1),
                         database_text(arena, db, 2), db->row[3].integer, db->row[4].integer};
        if ((!*name || wildcard_match(bytes_of(name), bytes_of(series.name))) &&
            names_have_labels(series.labels, labels))
            VEC_PUSH(arena, found, series);
    }
    VEC_SORT(found, compare_series);
    return err->kind == ERROR_NONE;
}

static int compare_runs(const void *left, const void *right)
{
    const HistoryRun *a = left, *b = right;
    if (a->point != b->point)
        return COMPARE(a->point, b->point);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->id, b->id);
}

static void gather_points(Arena *arena, History *history)
{
    VEC_SORT(&history->runs, compare_runs);
    IntMap by_commit = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < history->runs.len; i++) {
        HistoryRun *run = &history->runs.items[i];
        uint64_t key = hash_bytes(bytes_of(run->commit));
        run->point = *run->commit ? (uint32_t)intmap_get(&by_commit, key, count) : count;
        intmap_put(arena, &by_commit, key, run->point);
        count += run->point == count;
    }
    VEC_SORT(&history->runs, compare_runs);
    for (uint32_t i = 0; i < history->runs.len; i++) {
        if (history->runs.items[i].point == history->points.len)
            VEC_PUSH(arena, &history->points, (HistoryPoint){i});
        VEC_LAST(&history->points).run_count++;
    }
}

bool history_read_runs(Arena *arena, Database *db, Series series, size_t last, History *history,
                       Error *err)
{
    *history = (History){series};
    if (!database_run(db,
                      "SELECT id, time, commit_id, "
                      "(SELECT run_id FROM sonde_stacks WHERE run_id = id) " NEWEST_RUNS,
                      PARAMETERS(value_int(series.id), value_int((int64_t)last)), err))
        return false;
    while (database_next(db, err))
        VEC_PUSH(arena, &history->runs,
                 (HistoryRun){db->row[0].integer, db->row[1].integer, database_text(arena, db, 2),
                              db->row[3].type != VALUE_NULL});
    gather_points(arena, history);
    return err->kind == ERROR_NONE;
}

bool history_read_tracks(Arena *arena, Database *db, History *history, Error *err)
{
    if (!database_run(db,
                      "SELECT id, kind, name, measure, unit, per, watched, higher_is_better "
                      "FROM sonde_figure WHERE series_id = ? ORDER BY id",
                      PARAMETERS(value_int(history->series.id)), err))
        return false;
    while (database_next(db, err)) {
        const Value *row = db->row;
        FigureName figure = {
            database_text(arena, db, 1), database_text(arena, db, 2),
            database_text(arena, db, 3), units_from_name(bytes_of(database_text(arena, db, 4))),
            database_text(arena, db, 5), row[6].integer != 0,
            row[7].integer != 0};
        VEC_PUSH(arena, &history->tracks, (Track){row[0].integer, figure});
    }
    return err->kind == ERROR_NONE;
}

static IntMap index_runs(Arena *arena, const History *history)
{
    IntMap positions = {0};
    for (size_t i = 0; i < history->runs.len; i++)
        intmap_put(arena, &positions, (uint64_t)history->runs.items[i].id, i);
    return positions;
}

/* The ids are spelled out, so that no planner mistakes this for a job for a whole scan. */
static const char *values_query(Arena *arena, const History *history)
{
    Out *sql = out_to_memory(arena);
    out_text(sql, "SELECT run_id, figure_id, value FROM sonde_value WHERE run_id IN (");
    for (size_t i = 0; i < history->runs.len; i++)
        out_printf(sql, "%s%lld", i > 0 ? "," : "", (long long)history->runs.items[i].id);
    if (history->tracks.len <= FEW_TRACKS) {
        out_text(sql, ") AND figure_id IN (");
        for (size_t i = 0; i < history->tracks.len; i++)
            out_printf(sql, "%s%lld", i > 0 ? "," : "", (long long)history->tracks.items[i].id);
    }
    out_text(sql, ")");
    return out_cstring(sql);
}

static int compare_readings(const void *left, const void *right)
{
    return COMPARE(((const Reading *)left)->run, ((const Reading *)right)->run);
}

bool history_read_values(Arena *arena, Database *db, History *history, Error *err)
{
    if (history->tracks.len == 0)
        return true;
    IntMap runs = index_runs(arena, history), tracks = {0};
    for (size_t i = 0; i < history->tracks.len; i++)
        intmap_put(arena, &tracks, (uint64_t)history->tracks.items[i].id, i);
    if (!database_run(db, values_query(arena, history), NO_PARAMETERS, err))
        return false;
    for (size_t count = 0; database_next(db, err); count++) {
        if (count == HISTORY_MOST_VALUES)
            return error_set(err, ERROR_LIMIT, "%s has over %d values\nTake fewer runs: --last.",
                             history->series.name, HISTORY_MOST_VALUES);
        const uint64_t *track = intmap_find(&tracks, (uint64_t)db->row[1].integer);
        uint32_t run = (uint32_t)intmap_get(&runs, (uint64_t)db->row[0].integer, 0);
        if (track)
            VEC_PUSH(arena, &history->tracks.items[*track].readings,
                     (Reading){run, db->row[2].real});
    }
    size_t kept = 0;
    for (size_t i = 0; i < history->tracks.len; i++) {
        Track track = history->tracks.items[i];
        VEC_SORT(&track.readings, compare_readings);
        history->tracks.items[kept] = track;
        kept += track.readings.len > 0;
    }
    history->tracks.len = kept;
    return err->kind == ERROR_NONE;
}

bool history_read_acceptances(Arena *arena, Database *db, History *history, Error *err)
{
    IntMap runs = index_runs(arena, history);
    if (!database_run(db,
                      "SELECT run_id, newest_run_id, figure, note FROM sonde_acceptance "
                      "WHERE series_id = ? ORDER BY id",
                      PARAMETERS(value_int(history->series.id)), err))
        return false;
    while (database_next(db, err)) {
        const uint64_t *run = intmap_find(&runs, (uint64_t)db->row[0].integer);
        if (!run)
            continue;
        uint64_t newest = intmap_get(&runs, (uint64_t)db->row[1].integer, *run);
        VEC_PUSH(arena, &history->acceptances,
                 (Acceptance){history->runs.items[*run].point, history->runs.items[newest].point,
                              database_text(arena, db, 2), database_text(arena, db, 3)});
    }
    return err->kind == ERROR_NONE;
}

void history_write_series(const Series *series, JsonWriter *json)
{
    json_put_int(json, "id", series->id);
    json_put_string(json, "name", series->name);
    json_put_string(json, "labels", series->labels);
    json_put_int(json, "run_count", series->run_count);
}

void history_write_run(Arena *arena, const HistoryRun *run, JsonWriter *json)
{
    json_put_int(json, "run", run->id);
    json_put_string(json, "commit", run->commit);
    json_put_string(json, "time", names_format_time(arena, run->time));
    json_put_bool(json, "has_stacks", run->has_stacks);
}
