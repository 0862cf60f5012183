#include "sql/planner/planner.h"

#include "codec/escape.h"
#include "sql/lang/prepare.h"
#include "sql/planner/explain.h"
#include "sql/planner/lend.h"
#include "sql/planner/row_order.h"

enum {
    EXPLAIN_TOKENS = 3, /* EXPLAIN QUERY PLAN */
    LONGEST_HEAD = 7,   /* CREATE VIRTUAL TABLE IF NOT EXISTS temp */
};

static unsigned hazards_in(Tokens tokens)
{
    unsigned hazards = 0;
    bool is_pragma = token_is(tokens.items, "PRAGMA");
    for (size_t i = 0; i < tokens.len; i++) {
        const Token *token = &tokens.items[i];
        if (token_is(token, "COLLATE") || (i == 0 && token_is(token, "ATTACH")))
            hazards |= HAZARD_COLLATION;
        if (token_is_any(token, "random randomblob"))
            hazards |= HAZARD_RANDOM;
        if (is_pragma && token_is_any(token, "case_sensitive_like writable_schema"))
            hazards |= HAZARD_OTHER_RULES;
    }
    /* A temporary table, a renaming or a rollback may give a relation's name to another. */
    bool is_temporary = false;
    for (size_t i = 1; i < LONGEST_HEAD && token_is(tokens.items, "CREATE"); i++) {
        Token word = *tokens_nth(tokens, i);
        if (word.kind == TOKEN_QUOTED || word.kind == TOKEN_STRING)
            word = (Token){TOKEN_WORD, bytes_slice(word.text, 1, word.text.len - 2)};
        is_temporary |= token_is_any(&word, "TEMP TEMPORARY") &&
                        (i == 1 || token_is(tokens_nth(tokens, i + 1), "."));
    }
    return hazards | (is_temporary ? HAZARD_TEMPORARY : 0) |
           (token_is_any(tokens.items, "ALTER ROLLBACK") ? HAZARD_OTHER_RULES : 0);
}

void planner_note(SqlEngine *engine, Tokens tokens, bool is_definition)
{
    if (is_definition || !token_is_any(tokens.items, "SELECT WITH VALUES EXPLAIN"))
        engine->hazards |= hazards_in(tokens);
}

static bool reads_computed_rows(const Stream *stream)
{
    for (size_t i = 0; i < stream->inputs.len; i++) {
        const Input *input = stream->inputs.items[i];
        if (input->join == JOIN_FIRST ||
            (input->node && input->node->kind != NODE_GIVEN && !input->is_on_demand))
            return true;
    }
    return false;
}

/* SQLite is as quick where it can stop after a few rows, or where printing them is all the work. */
static bool is_worth_running(const Binder *trial, const Select *select, Bound bound, bool to_store)
{
    if (!planner_is_large(trial->run->engine, trial->most_rows))
        return false;
    if (trial->run->engine->planner == PLANNER_ALWAYS || trial->has_subquery)
        return true;
    const Node *top = select->limit ? bound.stream.inputs.items[0]->node : NULL;
    if (top && top->kind == NODE_PROJECT)
        return reads_computed_rows(&top->stream) ||
               expr_list_holds(top->stream.conditions, HOLDS_COSTLY) ||
               (top->order.len > 0 && !row_order_is_stored(top->order.items[0].value));
    return to_store || reads_computed_rows(&bound.stream) || bound.stream.conditions.len > 0 ||
           (bound.stream.order.len > 0 && !bound.stream.order.items[0].value->input);
}

typedef struct {
    Run run;
    Arena *arena; /* The statement's. */
    Tokens tokens;
    sqlite3_stmt *described;
    bool to_store;
    Planned planned;
    const char *left_for; /* Why SQLite runs the top of a large query. */
} Planning;

static sqlite3_stmt *prepare_text(const Planning *planning, const char *sql)
{
    Error err;
    return prepare_tokens(planning->run.engine, planning->arena, &(Source){.text = bytes_of(sql)},
                          tokens_of_statement(planning->arena, sql), PREPARE_UNPLANNED, &err);
}

static void run_whole(Planning *planning, Binder *binder, Bound bound)
{
    sqlite3_stmt *described = planning->described;
    Relation *rows = lend_rows(binder, planning->arena, bound, described,
                               planning->to_store ? SIZE_MAX : PLANNER_MOST_RESULT_CELLS);
    if (!rows)
        return;
    Out *sql = out_to_memory(planning->arena);
    for (size_t i = 0; i < rows->fields.len; i++) {
        const char *name = sqlite3_column_name(described, (int)i);
        if (!name)
            return;
        out_printf(sql, "%s %s AS ", i ? "," : "SELECT", rows->fields.items[i].name);
        escape_sql_name(sql, bytes_of(name));
    }
    out_printf(sql, " FROM %s", rows->name);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(planning->run.engine->db, out_cstring(sql), -1, &statement, NULL);
    connection_finalize_with(planning->arena, statement);
    planning->planned = (Planned){statement, statement ? rows : NULL};
}

static void run_parts(Planning *planning, const Binder *binder, Tokens tokens, const Select *select)
{
    const char *sql = lend_subqueries(binder, planning->arena, tokens, select);
    planning->planned.statement = sql ? prepare_text(planning, sql) : NULL;
}

static void plan_select(Planning *planning, Binder fresh, Tokens tokens)
{
    Run *run = &planning->run;
    const Select *select = syntax_parse(run->arena, tokens);
    Binder binder = fresh;
    binder.is_trial = true;
    Bound bound = bind_select(&binder, NULL, select);
    if (run->engine->args != run->args)
        return;
    if (binder.declined) {
        planning->left_for = binder.declined;
        run_parts(planning, &binder, tokens, select);
        return;
    }
    if (!is_worth_running(&binder, select, bound, planning->to_store))
        return;
    if (binder.has_put_off) {
        binder = fresh;
        bound = bind_select(&binder, NULL, select);
    }
    if (binder.declined)
        run_stop(run, binder.declined);
    else
        run_whole(planning, &binder, bound);
}

/* SQLite must make the table, so its SELECT is treated as a subquery. */
static void plan_table(Planning *planning, Binder fresh, Tokens tokens)
{
    Arena *arena = planning->run.arena;
    enum { BODY = 4 }; /* After CREATE TABLE name AS. */
    Out *sql = out_to_memory(arena);
    tokens_write(sql, tokens_slice(tokens, 0, BODY), NULL);
    out_text(sql, " SELECT * FROM (");
    tokens_write(sql, tokens_slice(tokens, BODY, tokens.len), NULL);
    out_text(sql, ")");
    tokens = tokens_of_statement(arena, out_cstring(sql));
    run_parts(planning, &fresh, tokens,
              syntax_parse(arena, tokens_slice(tokens, BODY, tokens.len)));
}

/* The name would then mean one table in a view, and another outside it. */
static bool temporary_hides_table(Run *run)
{
    sqlite3_stmt *names = NULL;
    sqlite3_prepare_v2(run->engine->db,
                       "SELECT name, name COLLATE NOCASE IN (SELECT name FROM sqlite_master) "
                       "FROM sqlite_temp_master",
                       -1, &names, NULL);
    int code = SQLITE_ERROR;
    bool hides = false;
    while (names && !hides && (code = sqlite3_step(names)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(names, 0);
        hides = !name || sqlite3_column_int(names, 1) || bind_find_relation(run->engine, name);
    }
    sqlite3_finalize(names);
    return code != SQLITE_DONE;
}

static void begin_run(Run *run)
{
    run->texts = texts_new(run->arena, run->engine->model->store.strings);
    run->engine_lock = lock_new(run->arena);
}

SelectOutline planner_outline(SqlEngine *engine, Arena *arena, Tokens select)
{
    Run run = run_new(engine, arena_new(arena));
    begin_run(&run);
    Binder trial = {.run = &run, .is_trial = true};
    ColumnList columns = bind_select(&trial, NULL, syntax_parse(run.arena, select)).columns;
    SelectOutline outline = {.largest_table = trial.most_rows,
                             .has_one_type =
                                 !trial.declined && !trial.has_put_off && !run.stopped_by &&
                                 !(engine->hazards & (HAZARD_OTHER_RULES | HAZARD_TEMPORARY))};
    for (size_t i = 0; i < columns.len; i++) {
        const Expr *column = columns.items[i].value;
        outline.has_one_type &= column->type != TYPE_ANY && !(column->holds & HOLDS_UNREADABLE);
        outline.integer_count += outline.integer_count == i && column->type == TYPE_INT;
    }
    arena_free(run.arena);
    return outline;
}

static bool plan_statement(void *context, Error *err)
{
    (void)err;
    Planning *planning = context;
    Run *run = &planning->run;
    begin_run(run);
    VEC_PUSH(run->arena, &run->statements, sqlite3_sql(planning->described));
    /* Tokens that macros have put side by side may read as others, once they are written. */
    Out *sql = out_to_memory(run->arena);
    tokens_write(sql, planning->tokens, NULL);
    Tokens tokens = tokens_of_statement(run->arena, out_cstring(sql));
    Binder fresh = {.run = run,
                    .hazards = (run->engine->hazards | hazards_in(planning->tokens)) &
                               ~(unsigned)HAZARD_TEMPORARY,
                    .may_delegate = true};
    if (run->engine->hazards & HAZARD_TEMPORARY && temporary_hides_table(run))
        run_stop(run, "a temporary table that hides another");
    else if (token_is(planning->tokens.items, "CREATE"))
        plan_table(planning, fresh, tokens);
    else
        plan_select(planning, fresh, tokens);
    return true;
}

static bool may_plan(const SqlEngine *engine, Tokens tokens)
{
    bool is_table = token_is(tokens.items, "CREATE") && token_is(tokens_nth(tokens, 1), "TABLE") &&
                    token_is(tokens_nth(tokens, 3), "AS");
    return engine->planner != PLANNER_OFF && !(engine->hazards & HAZARD_OTHER_RULES) &&
           (is_table || token_is_any(tokens.items, "SELECT WITH"));
}

static void plan_once(SqlEngine *engine, Planning *planning)
{
    Error err;
    planning->run = run_new(engine, arena_new(planning->arena));
    if (!guard_run(plan_statement, planning, &err))
        run_stop(&planning->run, "a lack of memory");
    if (planning->run.stopped_by || engine->args != planning->run.args)
        planning->planned = (Planned){0};
}

static void plan(SqlEngine *engine, Planning *planning)
{
    plan_once(engine, planning);
    /* The first use of ftrace_event replaces all arguments, so what was bound before is stale. */
    if (engine->args != planning->run.args) {
        arena_free(planning->run.arena);
        plan_once(engine, planning);
    }
}

/* A plan may give up at any row, so only running it tells what runs. */
static Planned explain(SqlEngine *engine, Arena *arena, Tokens query)
{
    Error err;
    Planning planning = {.arena = arena, .tokens = query};
    planning.described =
        prepare_tokens(engine, arena, &(Source){0}, query, PREPARE_UNPLANNED, &err);
    if (!planning.described)
        return (Planned){0};
    plan(engine, &planning);
    Run *run = &planning.run;
    sqlite3_stmt *rest =
        planning.planned.statement ? planning.planned.statement : planning.described;
    if (!planning.planned.statement)
        run->lines.len = 0;
    const char *reason = run->stopped_by ? run->stopped_by : planning.left_for;
    sqlite3_stmt *statement = explain_plan(run, arena, planning.planned.rows ? NULL : rest, reason);
    arena_free(run->arena);
    return (Planned){.statement = statement};
}

Planned planner_run(SqlEngine *engine, Arena *arena, Tokens tokens, sqlite3_stmt *described,
                    bool to_store)
{
    Tokens query = tokens_slice(tokens, EXPLAIN_TOKENS, tokens.len);
    if (token_is(tokens.items, "EXPLAIN") && token_is(tokens_nth(tokens, 1), "QUERY"))
        return may_plan(engine, query) ? explain(engine, arena, query) : (Planned){0};
    if (!may_plan(engine, tokens))
        return (Planned){0};
    Planning planning = {
        .arena = arena, .tokens = tokens, .described = described, .to_store = to_store};
    plan(engine, &planning);
    arena_free(planning.run.arena);
    return planning.planned;
}
