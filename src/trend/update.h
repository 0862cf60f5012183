/* Changes the database. Call these within a writing transaction. */
#pragma once

#include "trend/history.h"

typedef struct {
    int64_t id;
    bool is_new;
    size_t figures_added;
} AddedRun;

/* If the series has a run with that key, that run only gains the figures that it lacks. Fails, with
 * ERROR_USAGE, if the run differs from the series in its scope or in a figure's unit. */
bool update_add_run(Arena *arena, Database *db, const Run *run, AddedRun *added, Error *err);

/* Makes the level at `run` the baseline of the figures that match the pattern `figure`. */
bool update_accept(Database *db, const History *history, const HistoryRun *run, const char *figure,
                   const char *note, Error *err);
