#include "trend/update.h"

#include "base/clock.h"
#include "base/intmap.h"

enum { VALUES_A_STATEMENT = 250 };

static bool save_figure(Database *db, int64_t series, const FigureName *figure, int64_t *id,
                        Error *err)
{
    return database_integer(
        db,
        "INSERT INTO sonde_figure "
        "(series_id, kind, name, measure, unit, per, watched, higher_is_better, lower_is_better) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (series_id, kind, name, measure, unit, "
        "per) "
        "DO UPDATE SET watched = excluded.watched, higher_is_better = excluded.higher_is_better, "
        "lower_is_better = excluded.lower_is_better "
        "RETURNING id",
        PARAMETERS(value_int(series), value_string(figure->kind), value_string(figure->name),
                   value_string(figure->measure), value_string(units_name(figure->unit)),
                   value_string(figure->per), value_int(figure->watched),
                   value_int(figure->direction == DIRECTION_HIGHER),
                   value_int(figure->direction == DIRECTION_LOWER)),
        id, err);
}

static const char *describe_unit(Arena *arena, const FigureName *figure)
{
    const char *what = figure->unit == UNIT_NS             ? "a time"
                       : figure->unit == UNIT_BYTES        ? "a size"
                       : figure->unit == UNIT_COUNT        ? "a count"
                       : figure->unit == UNIT_SHARE        ? "a share"
                       : figure->unit == UNIT_JOULES       ? "an energy"
                       : figure->unit == UNIT_WATTS        ? "a power"
                       : figure->unit == UNIT_AMPERE_HOURS ? "a charge"
                                                           : "a plain number";
    return strcmp(figure->per, "run") == 0 ? what
                                           : arena_printf(arena, "%s per %s", what, figure->per);
}

/* It would start a new figure without a history, and so hide any change. */
static bool refuse_unit(Arena *arena, const Run *run, const FigureName *known,
                        const FigureName *given, Error *err)
{
    error_set(err, ERROR_USAGE, "%s is %s in %s, and %s in this run", given->name,
              describe_unit(arena, known), run->series, describe_unit(arena, given));
    if (strcmp(known->per, given->per) != 0)
        return error_hint(err, "Use --per %s, or another series.", known->per);
    return error_hint(err, "Give it %s, or under another name.",
                      known->unit == UNIT_NS           ? "with a unit such as ms"
                      : known->unit == UNIT_BYTES      ? "with a unit such as MiB"
                      : units_is_electric(known->unit) ? "with its unit"
                                                       : "without a unit");
}

/* The id of each of the run's figures. The run added last decides which figures are watched. A
 * direction lasts until a run states the other. */
static bool find_figures(Arena *arena, Database *db, int64_t series, const Run *run, int64_t *ids,
                         Error *err)
{
    History known = {.series.id = series};
    if (!history_read_tracks(arena, db, &known, err))
        return false;
    IntMap positions = {0}, names = {0};
    for (size_t i = 0; i < known.tracks.len; i++) {
        intmap_put(arena, &positions, run_hash_figure(&known.tracks.items[i].figure), i);
        intmap_put(arena, &names, run_hash_figure_name(&known.tracks.items[i].figure), i);
    }
    for (size_t i = 0; i < run->figures.len; i++) {
        FigureName figure = run->figures.items[i].figure;
        const uint64_t *position = intmap_find(&positions, run_hash_figure(&figure));
        const uint64_t *namesake = intmap_find(&names, run_hash_figure_name(&figure));
        if (namesake && !position)
            return refuse_unit(arena, run, &known.tracks.items[*namesake].figure, &figure, err);
        const Track *track = position ? &known.tracks.items[*position] : NULL;
        if (track && figure.direction == DIRECTION_UNKNOWN)
            figure.direction = track->figure.direction;
        if (track && track->figure.watched == figure.watched &&
            track->figure.direction == figure.direction)
            ids[i] = track->id;
        else if (!save_figure(db, series, &figure, &ids[i], err))
            return false;
    }
    return true;
}

static bool add_values(Arena *arena, Database *db, const Run *run, const int64_t *figure_ids,
                       AddedRun *added, Error *err)
{
    Out *sql = out_to_memory(arena);
    Value values[VALUES_A_STATEMENT];
    for (size_t from = 0; from < run->figures.len; from += VALUES_A_STATEMENT) {
        size_t count = MIN_OF(run->figures.len - from, (size_t)VALUES_A_STATEMENT);
        sql->len = 0;
        out_text(sql, "INSERT INTO sonde_value (run_id, figure_id, value) VALUES");
        for (size_t i = 0; i < count; i++) {
            out_printf(sql, "%s (%lld, %lld, ?)", i > 0 ? "," : "", (long long)added->id,
                       (long long)figure_ids[from + i]);
            values[i] = value_real(run->figures.items[from + i].value);
        }
        out_text(sql, " ON CONFLICT DO NOTHING RETURNING figure_id");
        if (!database_run(db, out_cstring(sql), (Parameters){values, count}, err))
            return false;
        while (database_next(db, err))
            added->figures_added++;
        if (err->kind != ERROR_NONE)
            return false;
    }
    return true;
}

/* Finds or makes the series, and gives it the run's scope if it has none yet. */
static bool join_series(Arena *arena, Database *db, const Run *run, int64_t *id, Error *err)
{
    /* The idle update locks the series' row, so that servers add to one series in turn. */
    if (!database_run(db,
                      "INSERT INTO sonde_series (name, labels) VALUES (?, ?) ON CONFLICT "
                      "(name, labels) DO UPDATE SET name = excluded.name "
                      "RETURNING id, scope, app, app_reason",
                      PARAMETERS(value_string(run->series), value_string(run->labels)), err))
        return false;
    Scope scope = {0};
    for (*id = 0; database_next(db, err); *id = db->row[0].integer)
        scope = history_read_scope(arena, db, 1);
    if (err->kind != ERROR_NONE || !scope_check(run->series, scope, run->scope, err))
        return false;
    return scope_describe(scope) || !scope_describe(run->scope) ||
           database_run(db,
                        "UPDATE sonde_series SET scope = ?, app = ?, app_reason = ? WHERE id = ?",
                        PARAMETERS(value_string(scope_kind_name(run->scope.kind)),
                                   value_string(run->scope.app), value_string(run->scope.reason),
                                   value_int(*id)),
                        err);
}

bool update_add_run(Arena *arena, Database *db, const Run *run, AddedRun *added, Error *err)
{
    int64_t series;
    *added = (AddedRun){0};
    if (!join_series(arena, db, run, &series, err) ||
        !database_integer(db, "SELECT id FROM sonde_run WHERE series_id = ? AND run_key = ?",
                          PARAMETERS(value_int(series), value_string(run->key)), &added->id, err))
        return false;
    added->is_new = added->id == 0;
    if (added->is_new &&
        !database_integer(
            db,
            "INSERT INTO sonde_run (series_id, run_key, commit_id, time, keep, naming) "
            "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
            PARAMETERS(value_int(series), value_string(run->key), value_string(run->commit),
                       value_int(run->time), value_int(run->keep), value_int(run->naming)),
            &added->id, err))
        return false;
    int64_t *figure_ids = ARENA_ARRAY(arena, int64_t, run->figures.len);
    return find_figures(arena, db, series, run, figure_ids, err) &&
           add_values(arena, db, run, figure_ids, added, err) &&
           (!run->stacks ||
            database_run(db,
                         "INSERT INTO sonde_stacks (run_id, stacks) VALUES (?, ?) "
                         "ON CONFLICT DO NOTHING",
                         PARAMETERS(value_int(added->id), value_string(run->stacks)), err));
}

bool update_accept(Database *db, const History *history, const HistoryRun *run, const char *figure,
                   const char *note, Error *err)
{
    return database_run(db,
                        "INSERT INTO sonde_acceptance "
                        "(series_id, run_id, newest_run_id, figure, note, time) "
                        "VALUES (?, ?, ?, ?, ?, ?)",
                        PARAMETERS(value_int(history->series.id), value_int(run->id),
                                   value_int(VEC_LAST(&history->runs).id), value_string(figure),
                                   value_string(note), value_int(clock_wall() / NS_PER_SECOND)),
                        err);
}
