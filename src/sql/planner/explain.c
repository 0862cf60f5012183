#include "sql/planner/explain.h"

#include "codec/escape.h"
#include "sql/lang/order_hints.h"

enum { COLUMN_ID, COLUMN_PARENT, COLUMN_DETAIL = 3 };

bool explain_read(Run *run, const char *sql, PlanLines *lines)
{
    Arena *scratch = arena_new(run->arena);

    const char *explained = arena_printf(scratch, "EXPLAIN QUERY PLAN %s", sql);
    sqlite3_stmt *plan = NULL;
    run->engine->hints = order_hints_of(tokens_of_statement(scratch, sql));
    int code = sqlite3_prepare_v2(run->engine->db, explained, -1, &plan, NULL);
    run->engine->hints = (OrderHints){0};
    connection_finalize_with(scratch, plan);
    IntMap numbers = {0};
    while (plan && (code = sqlite3_step(plan)) == SQLITE_ROW) {
        const char *detail = (const char *)sqlite3_column_text(plan, COLUMN_DETAIL);
        if (!detail)
            break;
        PlanLine line = {intmap_get(&numbers, (uint64_t)sqlite3_column_int(plan, COLUMN_PARENT), 0),
                         arena_cstring(run->arena, bytes_of(detail))};
        VEC_PUSH(run->arena, lines, line);
        intmap_put(scratch, &numbers, (uint64_t)sqlite3_column_int(plan, COLUMN_ID), lines->len);
    }
    arena_free(scratch);
    return code == SQLITE_DONE;
}

sqlite3_stmt *explain_plan(Run *run, Arena *arena, sqlite3_stmt *rest, const char *reason)
{
    run->open_line = 0;
    if (rest && reason)
        run_note(run, "LEFT TO SQLITE, because of %s", reason);
    if ((rest && !explain_read(run, sqlite3_sql(rest), &run->lines)) || run->lines.len == 0)
        return NULL;
    Out *sql = out_to_memory(run->arena);
    out_text(sql, "SELECT column1 AS id, column2 AS parent, 0 AS notused, column3 AS detail FROM");
    for (size_t i = 0; i < run->lines.len; i++) {
        out_printf(sql, "%s (%zu, %zu, ", i ? "," : " (VALUES", i + 1, run->lines.items[i].parent);
        escape_sql_text(sql, bytes_of(run->lines.items[i].text));
        out_byte(sql, ')');
    }
    out_byte(sql, ')');
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(run->engine->db, out_cstring(sql), -1, &statement, NULL);
    connection_finalize_with(arena, statement);
    return statement;
}
