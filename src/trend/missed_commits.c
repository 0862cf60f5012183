#include "trend/missed_commits.h"

#include "trend/steps.h"

/* The rest of a sibling's name has no slash, except in the brackets of its parameters. */
#define MISSED_COMMITS_SQL                                                                         \
    "SELECT min(id), min(time), commit_id FROM sonde_run WHERE id > ? AND time >= ? "              \
    "AND commit_id <> '' "                                                                         \
    "AND commit_id NOT IN (SELECT commit_id FROM sonde_run WHERE series_id = ?) "                  \
    "AND series_id IN (SELECT s.id FROM (SELECT id, labels, name, "                                \
    "substr(name, length(CAST(? AS TEXT)) + 1) AS rest FROM sonde_series) s "                      \
    "JOIN sonde_figure f ON f.series_id = s.id WHERE kind = ? AND labels = ? "                     \
    "AND s.name = CAST(? AS TEXT) || rest AND (rest NOT LIKE '%/%' OR rest LIKE '%[%/%')) "        \
    "GROUP BY commit_id ORDER BY 1 LIMIT ?"

bool missed_commits_add(Arena *arena, Database *db, History *history, Error *err)
{
    const char *kind = figures_kind_name(FIGURE_BENCHMARK);
    if (!history->series.family || history->runs.len == 0)
        return true;
    HistoryRun last = VEC_LAST(&history->runs);
    Value prefix = value_string(arena_printf(arena, "%s/", history->series.family));
    if (!database_run(db, MISSED_COMMITS_SQL,
                      PARAMETERS(value_int(last.id), value_int(last.place),
                                 value_int(history->series.id), prefix, value_string(kind),
                                 value_string(history->series.labels), prefix,
                                 value_int(STEPS_LEAST_SEGMENT)),
                      err))
        return false;
    while (database_next(db, err)) {
        HistoryRun run = {.id = db->row[0].integer,
                          .time = db->row[1].integer,
                          .place = db->row[1].integer,
                          .commit = database_text(arena, db, 2),
                          .point = (uint32_t)history->points.len,
                          .naming = RUN_NAMING};
        VEC_PUSH(arena, &history->points,
                 (HistoryPoint){.first_run = (uint32_t)history->runs.len, .run_count = 1});
        VEC_PUSH(arena, &history->runs, run);
    }
    return err->kind == ERROR_NONE;
}
