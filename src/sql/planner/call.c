#include "sql/planner/call.h"

enum { MOST_ANSWERS_KEPT = 1 << 18 };

Call *call_new(Run *run, const char *sql, size_t operand_count)
{
    Call *call = ARENA_NEW(run->arena, Call);
    *call = (Call){.sql = arena_printf(run->arena, "SELECT %s", sql),
                   .asked = key_table_new(arena_new(run->arena), operand_count, 0)};
    return call;
}

bool call_is_scalar(Run *run, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(
        run->engine->db, arena_printf(run->arena, "SELECT 1 WHERE %s", sql), -1, &statement, NULL);
    sqlite3_finalize(statement);
    return code == SQLITE_OK;
}

typedef struct {
    Run *run;
    const Expr *expr;
    Cell *const *operands;
    const Cell *wanted;
    size_t count;
    Cell *results;
} Calling;

int call_bind(sqlite3_stmt *statement, int number, Value value)
{
    if (value.type == VALUE_INT)
        return sqlite3_bind_int64(statement, number, value.integer);
    if (value.type == VALUE_REAL)
        return sqlite3_bind_double(statement, number, value.real);
    return value.type == VALUE_NULL
               ? sqlite3_bind_null(statement, number)
               : sqlite3_bind_text64(statement, number, (const char *)value.bytes.ptr,
                                     value.bytes.len, SQLITE_STATIC, SQLITE_UTF8);
}

static Cell ask(Run *run, const Expr *expr, Cell *const *operands)
{
    sqlite3_stmt *statement = expr->call->statement;
    bool ok = true;
    for (size_t i = 0; ok && i < expr->args.len; i++) {
        Typed operand = cell_typed(run, expr->args.items[i]->type, *operands[i]);
        ok = call_bind(statement, (int)i + 1, cell_to_value(run, operand)) == SQLITE_OK;
    }
    Value value;
    Error err;
    ok = ok && sqlite3_step(statement) == SQLITE_ROW && connection_row(statement, &value, 1, &err);
    Typed result = cell_from_value(run, ok ? value : value_null());
    sqlite3_reset(statement);
    if (ok && expr->type == TYPE_ANY)
        return cell_box(run, result);
    if (ok && (result.type == expr->type || result.type == TYPE_NULL))
        return result.cell;
    run_stop(run, ok ? "a function's result of an unusual type" : "a function that failed");
    return CELL_NULL;
}

static void answer_all(void *context)
{
    const Calling *calling = context;
    Run *run = calling->run;
    Call *call = calling->expr->call;
    Arena *arena = call->asked.arena;
    if (!call->statement) {
        if (sqlite3_prepare_v2(run->engine->db, call->sql, -1, &call->statement, NULL) != SQLITE_OK)
            run_stop(run, "a function that failed");
        connection_finalize_with(arena, call->statement);
    }
    for (size_t row = 0; row < calling->count && !run_is_stopped(run); row++) {
        if (calling->wanted && !calling->wanted[row])
            continue;
        Cell *operands[CALL_MAX_OPERANDS];
        for (size_t i = 0; i < call->asked.width; i++)
            operands[i] = calling->operands[i] + row;
        uint32_t number;
        if (call->asked.count < MOST_ANSWERS_KEPT)
            key_table_add(&call->asked, operands, 1, &number);
        else
            key_table_find(&call->asked, operands, 1, &number);
        Cell answer = number < call->answers.len ? call->answers.items[number]
                                                 : ask(run, calling->expr, operands);
        if (number == call->answers.len)
            VEC_PUSH(arena, &call->answers, answer);
        calling->results[row] = answer;
    }
}

void call_evaluate(Run *run, const Expr *expr, Cell *const *operands, const Cell *wanted,
                   size_t count, Cell *results)
{
    for (size_t row = 0; row < count; row++)
        results[row] = CELL_NULL;
    run_locked(run, run->engine_lock, answer_all,
               &(Calling){run, expr, operands, wanted, count, results});
}
