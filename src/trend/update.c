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
        "(series_id, kind, name, measure, unit, per, watched, higher_is_better) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (series_id, kind, name, measure, unit, per) "
        "DO UPDATE SET watched = excluded.watched, higher_is_better = excluded.higher_is_better "
        "RETURNING id",
        PARAMETERS(value_int(series), value_string(figure->kind), value_string(figure->name),
                   value_string(figure->measure), value_string(units_name(figure->unit)),
                   value_string(figure->per), value_int(figure->watched),
                   value_int(figure->higher_is_better)),
        id, err);
}

/* The id of each of the run's figures. The run added last decides how a figure is judged. */
static bool find_figures(Arena *arena, Database *db, int64_t series, const Run *run, int64_t *ids,
                         Error *err)
{
    History known = {.series.id = series};
    if (!history_read_tracks(arena, db, &known, err))
        return false;
    IntMap positions = {0};
    for (size_t i = 0; i < known.tracks.len; i++)
        intmap_put(arena, &positions, run_hash_figure(&known.tracks.items[i].figure), i);
    for (size_t i = 0; i < run->figures.len; i++) {
        const FigureName *figure = &run->figures.items[i].figure;
        const uint64_t *position = intmap_find(&positions, run_hash_figure(figure));
        const Track *track = position ? &known.tracks.items[*position] : NULL;
        if (track && track->figure.watched == figure->watched &&
            track->figure.higher_is_better == figure->higher_is_better)
            ids[i] = track->id;
        else if (!save_figure(db, series, figure, &ids[i], err))
            return false;
    }
    return true;
}

static bool add_values(Arena *arena, Database *db, int64_t id, const Run *run,
                       const int64_t *figure_ids, Error *err)
{
    Out *sql = out_to_memory(arena);
    Value values[VALUES_A_STATEMENT];
    for (size_t from = 0; from < run->figures.len; from += VALUES_A_STATEMENT) {
        size_t count = MIN_OF(run->figures.len - from, (size_t)VALUES_A_STATEMENT);
        sql->len = 0;
        out_text(sql, "INSERT INTO sonde_value (run_id, figure_id, value) VALUES");
        for (size_t i = 0; i < count; i++) {
            out_printf(sql, "%s (%lld, %lld, ?)", i > 0 ? "," : "", (long long)id,
                       (long long)figure_ids[from + i]);
            values[i] = value_real(run->figures.items[from + i].value);
        }
        if (!database_run(db, out_cstring(sql), (Parameters){values, count}, err))
            return false;
    }
    return true;
}

bool update_add_run(Arena *arena, Database *db, const Run *run, int64_t *id, bool *is_new,
                    Error *err)
{
    int64_t series;
    /* The idle update locks the series' row, so that servers add to one series in turn. */
    if (!database_integer(db,
                          "INSERT INTO sonde_series (name, labels) VALUES (?, ?) ON CONFLICT "
                          "(name, labels) DO UPDATE SET name = excluded.name RETURNING id",
                          PARAMETERS(value_string(run->series), value_string(run->labels)), &series,
                          err) ||
        !database_integer(db, "SELECT id FROM sonde_run WHERE series_id = ? AND run_key = ?",
                          PARAMETERS(value_int(series), value_string(run->key)), id, err))
        return false;
    *is_new = *id == 0;
    if (!*is_new)
        return true;

    int64_t *figure_ids = ARENA_ARRAY(arena, int64_t, run->figures.len);
    return database_integer(db,
                            "INSERT INTO sonde_run (series_id, run_key, commit_id, time) "
                            "VALUES (?, ?, ?, ?) RETURNING id",
                            PARAMETERS(value_int(series), value_string(run->key),
                                       value_string(run->commit), value_int(run->time)),
                            id, err) &&
           find_figures(arena, db, series, run, figure_ids, err) &&
           add_values(arena, db, *id, run, figure_ids, err) &&
           (!run->stacks ||
            database_run(db, "INSERT INTO sonde_stacks (run_id, stacks) VALUES (?, ?)",
                         PARAMETERS(value_int(*id), value_string(run->stacks)), err));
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
