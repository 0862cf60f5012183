/* Each benchmark in a file of results is a series, NAME/BENCHMARK. One that no longer reports gets
 * no more runs, and its last commit would pass every check for ever. */
#pragma once

#include "trend/history.h"

/* Adds a run without figures for each of the first few commits that the series' siblings have had
 * since its last. Such a run has the id of a sibling's, so that it can be accepted. Call it once
 * the history has its runs and tracks. */
bool missed_commits_add(Arena *arena, Database *db, History *history, Error *err);
