/* Reads series from the database. Call these within a transaction. */
#pragma once

#include "trend/database.h"
#include "trend/run.h"

enum { HISTORY_ALL_RUNS = INT32_MAX, HISTORY_MOST_VALUES = 20000000 };

/* The runs that share a name and all their labels. */
typedef struct {
    int64_t id;
    const char *name, *labels;
    int64_t run_count, newest_time;
    Scope scope;
    /* For one of Jetpack's benchmarks, the series that its file was added to. Otherwise NULL. */
    const char *family;
} Series;

typedef VEC(Series) SeriesList;

typedef struct {
    int64_t id, time;
    int64_t place; /* Its time, unless that is a mistaken one in the future. */
    const char *commit;
    bool has_stacks;
    uint32_t point;
    int64_t keep, naming; /* As in Run. */
} HistoryRun;

/* The runs of one commit, placed at the first of them. A run without a commit is its own point. */
typedef struct {
    uint32_t first_run, run_count;
} HistoryPoint;

typedef struct {
    uint32_t run;   /* A position in History.runs. */
    uint32_t parts; /* How many stored values it is the sum of. */
    double value;
} Reading;

typedef struct {
    int64_t id;
    FigureName figure;
    VEC(Reading) readings; /* In the order of the runs, which need not all have one. */
    bool is_excluded;      /* The request is about other figures. */
    const double *bounds;  /* Those of its Cut, or NULL. */

    /* See trend/renaming.h. */
    VEC(int64_t) former_ids;
    StringList former_names;
    bool may_have_parts;
} Track;

/* See trend/cuts.h. */
typedef struct {
    FigureName like; /* The details that differ from this only in their names. */
    double *bounds;  /* By run. */
} Cut;

typedef struct {
    uint32_t point, newest_point; /* The accepted one, and the last there was at the time. */
    const char *figure, *note;
} Acceptance;

typedef struct {
    Series series;
    VEC(HistoryRun) runs; /* By point, then by place. */
    VEC(HistoryPoint) points;
    VEC(Track) tracks;
    VEC(Cut) cuts;
    VEC(Acceptance) acceptances;
} History;

/* `name` is a pattern for a series or its family, and `labels` is as for names_have_labels; ""
 * takes all. Sorted by name. */
bool history_find_series(Arena *arena, Database *db, const char *name, const char *labels,
                         SeriesList *found, Error *err);

/* From the columns scope, app and app_reason of the current row, which begin at `first`. */
Scope history_read_scope(Arena *arena, const Database *db, size_t first);

/* The newest `last` runs, without their figures. */
bool history_read_runs(Arena *arena, Database *db, Series series, size_t last, History *history,
                       Error *err);
/* Every figure of the series, without readings. The caller may drop some. */
bool history_read_tracks(Arena *arena, Database *db, History *history, Error *err);
/* Fills the tracks, and drops those that stay empty. */
bool history_read_values(Arena *arena, Database *db, History *history, Error *err);
bool history_read_acceptances(Arena *arena, Database *db, History *history, Error *err);

/* As run_figure_matches, for its name or a former one. */
bool history_track_matches(const Track *track, const char *pattern);
/* Whether the figure was accepted at this point or a later one. */
bool history_is_accepted_from(const History *history, const Track *track, uint32_t point);

/* Writes a series' name, labels and scope, or a run's fields, into the open object. */
void history_write_series(const Series *series, JsonWriter *json);
void history_write_run(Arena *arena, const HistoryRun *run, JsonWriter *json);
