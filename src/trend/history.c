#include "trend/history.h"

#include "base/clock.h"
#include "base/intmap.h"
#include "codec/wildcard.h"
#include "trend/schema.h"

/* With more figures than this, reading whole runs is faster than looking each value up. */
enum { FEW_TRACKS = 16 };

static int compare_series(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->labels, b->labels);
}

Scope history_read_scope(Arena *arena, const Database *db, size_t first)
{
    if (!schema_is_current(db))
        return (Scope){.kind = SCOPE_NONE};
    return (Scope){.kind = scope_kind_from_name(database_text(arena, db, first)),
                   .app = database_text(arena, db, first + 1),
                   .reason = database_text(arena, db, first + 2)};
}

/* A benchmark's parameters, which are in brackets, may hold a slash too. */
static const char *family_of(Arena *arena, Bytes name)
{
    for (size_t at = name.len, depth = 0; at-- > 0;) {
        depth += name.ptr[at] == ']';
        depth -= name.ptr[at] == '[' && depth > 0;
        if (name.ptr[at] == '/' && depth == 0)
            return arena_cstring(arena, bytes_take(name, at));
    }
    return NULL;
}

static bool is_named(const Series *series, Bytes pattern)
{
    return pattern.len == 0 || wildcard_match(pattern, bytes_of(series->name)) ||
           (series->family && wildcard_match(pattern, bytes_of(series->family)));
}

bool history_find_series(Arena *arena, Database *db, const char *name, const char *labels,
                         SeriesList *found, Error *err)
{
    const char *sql = arena_printf(
        arena,
        "SELECT s.id, name, labels, count(*), max(time), (SELECT f.id FROM sonde_figure f "
        "WHERE f.series_id = s.id AND kind NOT IN ('" RUN_KIND_VALUE "', '" RUN_KIND_SQL
        "') LIMIT 1), (SELECT f.id FROM sonde_figure f WHERE f.series_id = s.id AND kind = '%s' "
        "LIMIT 1)%s "
        "FROM sonde_series s JOIN sonde_run ON series_id = s.id GROUP BY s.id",
        figures_kind_name(FIGURE_BENCHMARK),
        schema_is_current(db) ? ", scope, app, app_reason" : "");
    if (!database_run(db, sql, NO_PARAMETERS, err))
        return false;
    while (database_next(db, err)) {
        Series series = {.id = db->row[0].integer,
                         .name = database_text(arena, db, 1),
                         .labels = database_text(arena, db, 2),
                         .run_count = db->row[3].integer,
                         .newest_time = db->row[4].integer,
                         .scope = history_read_scope(arena, db, 7)};
        if (series.scope.kind == SCOPE_NONE && db->row[5].type != VALUE_NULL)
            series.scope.kind = SCOPE_UNKNOWN;
        if (db->row[6].type != VALUE_NULL)
            series.family = family_of(arena, bytes_of(series.name));
        if (is_named(&series, bytes_of(name)) && names_have_labels(series.labels, labels))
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
    return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a->id, b->id);
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(((const HistoryRun *)left)->id, ((const HistoryRun *)right)->id);
}

/* A run dated in the future would stay the newest, and so hide the runs that are added after it
 * from every budget. It goes before the next of those instead. */
static void place_runs(History *history)
{
    VEC_SORT(&history->runs, compare_ids);
    int64_t now = clock_wall() / NS_PER_SECOND, next = INT64_MAX;
    for (size_t i = history->runs.len; i-- > 0;) {
        HistoryRun *run = &history->runs.items[i];
        next = run->time <= now ? run->time : next;
        run->place = MIN_OF(run->time, next);
    }
}

static void gather_points(Arena *arena, History *history)
{
    place_runs(history);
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
    *history = (History){.series = series};
    bool is_current = schema_is_current(db);
    const char *sql = arena_printf(
        arena,
        "SELECT id, time, commit_id, (SELECT run_id FROM sonde_stacks WHERE run_id = id)%s "
        "FROM sonde_run WHERE series_id = ? ORDER BY time DESC, id DESC LIMIT ?",
        is_current ? ", keep, naming" : "");
    if (!database_run(db, sql, PARAMETERS(value_int(series.id), value_int((int64_t)last)), err))
        return false;
    while (database_next(db, err))
        VEC_PUSH(arena, &history->runs,
                 (HistoryRun){.id = db->row[0].integer,
                              .time = db->row[1].integer,
                              .commit = database_text(arena, db, 2),
                              .has_stacks = db->row[3].type != VALUE_NULL,
                              .keep = is_current ? db->row[4].integer : RUN_DEFAULT_KEEP,
                              .naming = is_current ? db->row[5].integer : RUN_NAMING_UPGRADED});
    gather_points(arena, history);
    return err->kind == ERROR_NONE;
}

bool history_read_tracks(Arena *arena, Database *db, History *history, Error *err)
{
    const char *sql =
        arena_printf(arena,
                     "SELECT id, kind, name, measure, unit, per, watched, higher_is_better%s "
                     "FROM sonde_figure WHERE series_id = ? ORDER BY id",
                     schema_is_current(db) ? ", lower_is_better" : "");
    if (!database_run(db, sql, PARAMETERS(value_int(history->series.id)), err))
        return false;
    while (database_next(db, err)) {
        const Value *row = db->row;
        bool is_lower = schema_is_current(db) && row[8].integer;
        FigureName figure = {.kind = database_text(arena, db, 1),
                             .name = database_text(arena, db, 2),
                             .measure = database_text(arena, db, 3),
                             .unit = units_from_name(bytes_of(database_text(arena, db, 4))),
                             .per = database_text(arena, db, 5),
                             .watched = row[6].integer != 0,
                             .direction = row[7].integer ? DIRECTION_HIGHER
                                          : is_lower     ? DIRECTION_LOWER
                                                         : DIRECTION_UNKNOWN};
        VEC_PUSH(arena, &history->tracks, (Track){.id = row[0].integer, .figure = figure});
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
static const char *values_query(Arena *arena, const History *history, const IntMap *figures)
{
    Out *sql = out_to_memory(arena);
    out_text(sql, "SELECT run_id, figure_id, value FROM sonde_value WHERE run_id IN (");
    for (size_t i = 0; i < history->runs.len; i++)
        out_printf(sql, "%s%lld", i > 0 ? "," : "", (long long)history->runs.items[i].id);
    if (history->tracks.len <= FEW_TRACKS) {
        out_text(sql, ") AND figure_id IN (");
        IntMapEntry figure;
        for (size_t at = 0, i = 0; intmap_next(figures, &at, &figure); i++)
            out_printf(sql, "%s%lld", i > 0 ? "," : "", (long long)figure.key);
    }
    out_text(sql, ")");
    return out_cstring(sql);
}

static int compare_readings(const void *left, const void *right)
{
    const Reading *a = left, *b = right;
    return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->value, b->value);
}

/* A run may have several of a track's former names. */
static void sum_readings(Track *track)
{
    VEC_SORT(&track->readings, compare_readings);
    size_t kept = 0;
    for (size_t i = 0; i < track->readings.len; i++) {
        Reading *readings = track->readings.items;
        if (kept > 0 && readings[kept - 1].run == readings[i].run) {
            readings[kept - 1].value += readings[i].value;
            readings[kept - 1].parts++;
        } else {
            readings[kept++] = readings[i];
        }
    }
    track->readings.len = kept;
}

bool history_read_values(Arena *arena, Database *db, History *history, Error *err)
{
    if (history->tracks.len == 0)
        return true;
    IntMap runs = index_runs(arena, history), tracks = {0};
    for (size_t i = 0; i < history->tracks.len; i++) {
        const Track *track = &history->tracks.items[i];
        intmap_put(arena, &tracks, (uint64_t)track->id, i);
        for (size_t former = 0; former < track->former_ids.len; former++)
            intmap_put(arena, &tracks, (uint64_t)track->former_ids.items[former], i);
    }
    if (!database_run(db, values_query(arena, history, &tracks), NO_PARAMETERS, err))
        return false;
    for (size_t count = 0; database_next(db, err); count++) {
        if (count == HISTORY_MOST_VALUES)
            return error_set(err, ERROR_LIMIT, "%s has over %d values\nTake fewer runs: --last.",
                             history->series.name, HISTORY_MOST_VALUES);
        const uint64_t *track = intmap_find(&tracks, (uint64_t)db->row[1].integer);
        uint32_t run = (uint32_t)intmap_get(&runs, (uint64_t)db->row[0].integer, 0);
        if (track)
            VEC_PUSH(arena, &history->tracks.items[*track].readings,
                     (Reading){.run = run, .parts = 1, .value = db->row[2].real});
    }
    size_t kept = 0;
    for (size_t i = 0; i < history->tracks.len; i++) {
        Track track = history->tracks.items[i];
        sum_readings(&track);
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

bool history_track_matches(const Track *track, const char *pattern)
{
    FigureName figure = track->figure;
    for (size_t i = 0; !run_figure_matches(&figure, pattern); i++) {
        if (i == track->former_names.len)
            return false;
        figure.name = track->former_names.items[i];
    }
    return true;
}

bool history_is_accepted_from(const History *history, const Track *track, uint32_t point)
{
    for (size_t i = 0; i < history->acceptances.len; i++)
        if (history->acceptances.items[i].point >= point &&
            history_track_matches(track, history->acceptances.items[i].figure))
            return true;
    return false;
}

void history_write_series(const Series *series, JsonWriter *json)
{
    json_put_int(json, "id", series->id);
    json_put_string(json, "name", series->name);
    json_put_string(json, "labels", series->labels);
    json_put_int(json, "run_count", series->run_count);
    scope_write(series->scope, json);
}

void history_write_run(Arena *arena, const HistoryRun *run, JsonWriter *json)
{
    json_put_int(json, "run", run->id);
    json_put_string(json, "commit", run->commit);
    json_put_string(json, "time", names_format_time(arena, run->time));
    json_put_bool(json, "has_stacks", run->has_stacks);
}
