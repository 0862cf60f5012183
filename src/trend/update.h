/* Changes the database. Call these within a writing transaction. */
#pragma once

#include "trend/history.h"

/* `*is_new` is false, and nothing changes, if the series has a run with that key. */
bool update_add_run(Arena *arena, Database *db, const Run *run, int64_t *id, bool *is_new,
                    Error *err);

/* Makes the level at `run` the baseline of the figures that match the pattern `figure`. */
bool update_accept(Database *db, const History *history, const HistoryRun *run, const char *figure,
                   const char *note, Error *err);
