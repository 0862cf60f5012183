/* Reads series from the database. Call these within a transaction. */
#pragma once

#include "trend/database.h"
#include "trend/run.h"

enum { HISTORY_MOST_RUNS = 5000, HISTORY_MOST_VALUES = 20000000 };

/* The runs that share a name and all their labels. */
typedef struct {
    int64_t id;
    const char *name, *labels;
    int64_t run_count, newest_time;
} Series;

typedef VEC(Series) SeriesList;

typedef struct {
    int64_t id, time;
    const char *commit;
    bool has_stacks;
    uint32_t point;
} HistoryRun;

/* The runs of one commit, placed at the first of them. A run without a commit is its own point. */
typedef struct {
    uint32_t first_run, run_count;
} HistoryPoint;

typedef struct {
    uint32_t run; /* A position in History.runs. */
    double value;
} Reading;

typedef struct {
    int64_t id;
    FigureName figure;
    VEC(Reading) readings; /* In the order of the runs, which need not all have one. */
} Track;

typedef struct {
    uint32_t point, newest_point; /* The accepted one, and the last there was at the time. */
    const char *figure, *note;
} Acceptance;

typedef struct {
    Series series;
    VEC(HistoryRun) runs; /* By point, then by time. */
    VEC(HistoryPoint) points;
    VEC(Track) tracks;
    VEC(Acceptance) acceptances;
} History;

/* `name` is a pattern and `labels` as for names_have_labels; "" takes all. Sorted by name. */
bool history_find_series(Arena *arena, Database *db, const char *name, const char *labels,
                         SeriesList *found, Error *err);

/* The newest `last` runs, without their figures. */
bool history_read_runs(Arena *arena, Database *db, Series series, size_t last, History *history,
                       Error *err);
/* Every figure of the series, without readings. The caller may drop some. */
bool history_read_tracks(Arena *arena, Database *db, History *history, Error *err);
/* Fills the tracks, and drops those that stay empty. */
bool history_read_values(Arena *arena, Database *db, History *history, Error *err);
bool history_read_acceptances(Arena *arena, Database *db, History *history, Error *err);

/* Writes a series' name and labels, or a run's fields, into the open object. */
void history_write_series(const Series *series, JsonWriter *json);
void history_write_run(Arena *arena, const HistoryRun *run, JsonWriter *json);
