/* What the exports to a database share: it goes through the recordings, and offers each chosen
 * table, or the query's result, as rows. */
#pragma once

#include "export/exporter.h"
#include "sql/engine.h"

typedef struct {
    const char *recording;
    bool is_one_of_many;
    const char *name;
    bool is_core;     /* A table of every recording's, whose `id` is unique. */
    const char *view; /* If all tables are exported and this is a view of them: its SELECT. */
    SqlQuery *query;  /* At its result. */
} ExportedTable;

typedef struct {
    void *context;
    bool wants_views;
    /* Optional. Called for each recording that has opened; failing skips that recording. */
    bool (*begin)(void *context, Arena *arena, const char *recording, Error *err);
    /* Reads the rows. Failing ends the export. */
    bool (*write)(void *context, Arena *arena, const ExportedTable *table, Error *err);
    /* Optional. Called last, unless the export has ended or no recording could be read. */
    bool (*finish)(void *context, Error *err);
} TableSink;

/* One of several recordings that cannot be read is reported, and the rest go on; the export then
 * fails at its end. A query's result is named by the one chosen table, or else "query". */
bool table_export_run(const Export *export, const TableSink *sink, Error *err);
