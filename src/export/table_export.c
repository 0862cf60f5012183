#include "export/table_export.h"

#include "base/file.h"
#include "codec/escape.h"
#include "sql/batch.h"

typedef struct {
    const Export *export;
    const TableSink *sink;
    Arena *arena;
    SqlEngine *engine;
    ExportedTable table;
} Visit;

static bool offer(Visit *visit, SqlCoreTable table, Error *err)
{
    Arena *scratch = arena_new(visit->arena);
    Out *sql = out_to_memory(scratch);
    if (visit->export->query) {
        out_text(sql, visit->export->query);
    } else {
        out_text(sql, "SELECT * FROM ");
        escape_sql_name(sql, bytes_of(table.name));
    }
    visit->table.name = table.name;
    visit->table.view = table.view;
    visit->table.query = sql_start(
        scratch, visit->engine, (SqlScript){.text = out_contents(sql), .last_result_only = true});
    bool ok = sql_next_result(visit->table.query, err);
    if (!ok && err->kind == ERROR_NONE)
        error_set(err, ERROR_USAGE, "the query gives no result to export\nEnd it with a SELECT.");
    ok = ok && visit->sink->write(visit->sink->context, scratch, &visit->table, err);
    arena_free(scratch);
    return ok;
}

static bool offer_all(Visit *visit, Error *err)
{
    const Export *export = visit->export;
    if (export->query)
        return offer(visit, (SqlCoreTable){export->tables.len ? export->tables.items[0] : "query"},
                     err);
    SqlCoreTables core = sql_core_tables(visit->arena, visit->engine);
    for (size_t i = 0; i < export->tables.len; i++) {
        const char *name = export->tables.items[i];
        bool is_repeat = false;
        for (size_t earlier = 0; earlier < i; earlier++)
            is_repeat |= strcasecmp(export->tables.items[earlier], name) == 0;
        visit->table.is_core = false;
        for (size_t at = 0; at < core.len; at++)
            visit->table.is_core |= strcasecmp(core.items[at].name, name) == 0;
        if (!is_repeat && !offer(visit, (SqlCoreTable){name}, err))
            return false;
    }
    /* Views come last, after the tables that they read. */
    visit->table.is_core = true;
    for (int views = 0; export->tables.len == 0 && views <= visit->sink->wants_views; views++)
        for (size_t i = 0; i < core.len; i++)
            if ((core.items[i].view != NULL) == views && !offer(visit, core.items[i], err))
                return false;
    return true;
}

bool table_export_run(const Export *export, const TableSink *sink, Error *err)
{
    if (export->query && export->tables.len > 1)
        return error_set(err, ERROR_USAGE, "with --sql, --tables gives the one name of its result");
    StringList recordings = export->recordings;
    bool is_many = recordings.len > 1 || file_is_folder(recordings.items[0]);
    if (!batch_expand_folders(export->arena, &recordings, err))
        return false;

    size_t failed = 0;
    for (size_t i = 0; i < recordings.len; i++) {
        const char *name = recordings.items[i];
        Visit visit = {.export = export,
                       .sink = sink,
                       .arena = arena_new(export->arena),
                       .table = {.recording = name, .is_one_of_many = is_many}};
        const Model *model = export->open(export->open_context, visit.arena, name, err);
        if (model && (!sink->begin || sink->begin(sink->context, visit.arena, name, err))) {
            monitor_progress(export->monitor, "Exporting", i, recordings.len);
            visit.engine = sql_open(visit.arena, model, &(SqlOptions){export->monitor}, err);
            if (!visit.engine || !offer_all(&visit, err))
                return false;
        } else if (!is_many || err->kind == ERROR_CANCELLED) {
            return false;
        } else {
            monitor_warn(export->monitor, "%s", err->message);
            failed++;
        }
        arena_free(visit.arena);
    }
    monitor_progress_end(export->monitor);
    if (failed < recordings.len && sink->finish && !sink->finish(sink->context, err))
        return false;
    return failed == 0 || batch_report_failures(failed, recordings.len, err);
}
