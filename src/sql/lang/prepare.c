#include "sql/lang/prepare.h"

#include "sql/lang/catalog.h"
#include "sql/lang/diagnose.h"
#include "sql/lang/left_join_trap.h"
#include "sql/lang/macros.h"
#include "sql/lang/overlap.h"
#include "sql/planner/planner.h"

typedef struct {
    SqlEngine *engine;
    Arena *arena;
    PreparePurpose purpose;
    Tokens plain, tried;
    bool may_rewrite;
    StringList refused; /* See overlap.h. */
    StringList provided;
    size_t *offsets;
} Attempt;

static sqlite3_stmt *compile(const Attempt *attempt, Tokens tokens)
{
    SqlEngine *engine = attempt->engine;
    Out *text = out_to_memory(attempt->arena);
    tokens_write(text, tokens, attempt->offsets);

    const char *sql = out_cstring(text);
    sqlite3_stmt *statement = NULL;
    engine->is_describing = attempt->purpose == PREPARE_TO_DESCRIBE;
    engine->hints = order_hints_of(tokens);
    sqlite3_prepare_v2(engine->db, sql, -1, &statement, NULL);
    engine->hints = (OrderHints){0};
    engine->is_describing = false;
    return statement;
}

static sqlite3_stmt *try_once(Attempt *attempt)
{
    attempt->tried = attempt->may_rewrite
                         ? overlap_rewrite(attempt->arena, attempt->plain, attempt->refused)
                         : attempt->plain;
    attempt->may_rewrite = attempt->tried.len != attempt->plain.len;
    return compile(attempt, attempt->tried);
}

/* False if the text is refused. */
static bool weigh_reads(const Attempt *attempt, Tokens tokens, uint64_t *weight)
{
    uint64_t before = attempt->engine->times_read;
    sqlite3_stmt *statement = compile(attempt, tokens);
    bool ok = statement != NULL;
    sqlite3_finalize(statement);
    *weight = attempt->engine->times_read - before;
    return ok;
}

/* Both texts are prepared anew, since the first time also set up tables, with SQL of their own. */
static bool means_the_same(const Attempt *attempt)
{
    uint64_t plain, rewritten;
    return weigh_reads(attempt, attempt->plain, &plain) &&
           weigh_reads(attempt, attempt->tried, &rewritten) && plain == rewritten;
}

/* After a failure of the rewritten text: gives up one alias, or else the whole rewrite. */
static void retreat(Attempt *attempt, Bytes message)
{
    bool is_ours =
        bytes_eat(&message, "no such column: ") && bytes_ends_with(message, SPAN_END_FIELD);
    size_t dot = bytes_find_byte(message, '.');
    const char *alias =
        arena_cstring(attempt->arena, bytes_take(message, dot == BYTES_NOT_FOUND ? 0 : dot));
    if (is_ours && !names_hold(attempt->refused, alias))
        VEC_PUSH(attempt->arena, &attempt->refused, alias);
    else
        attempt->may_rewrite = false;
}

/* A result without a name of its own is called by its text, which must stay the user's. */
static bool shows_rewrite(sqlite3_stmt *statement)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        if (bytes_contains(bytes_of(sqlite3_column_name(statement, i)), SPAN_END_FIELD))
            return true;
    return false;
}

static const Token *token_at_offset(const Attempt *attempt, int offset)
{
    size_t at = 0;
    while (at < attempt->tried.len && (offset < 0 || attempt->offsets[at] <= (size_t)offset))
        at++;
    return offset < 0 ? NULL : tokens_nth(attempt->tried, at - 1);
}

static sqlite3_stmt *prepare_expanded(Attempt *attempt, const Source *source, Error *err)
{
    SqlEngine *engine = attempt->engine;
    for (;;) {
        sqlite3_stmt *statement = try_once(attempt);
        if (statement && attempt->may_rewrite &&
            (shows_rewrite(statement) || !means_the_same(attempt))) {
            sqlite3_finalize(statement);
            attempt->may_rewrite = false;
            continue;
        }
        if (statement)
            return statement;
        connection_fail(engine, err);
        if (err->kind == ERROR_CANCELLED || err->kind == ERROR_LIMIT)
            return NULL;
        int offset = sqlite3_error_offset(engine->db);
        const char *message = arena_cstring(attempt->arena, bytes_of(err->message));

        const char *name;
        NameKind kind = diagnose_missing_name(message, &name);
        bool is_known = false;
        if (kind != NAMES_NOTHING && !names_hold(attempt->provided, message) &&
            !catalog_provide(engine, kind, name, &is_known, err))
            return NULL;
        if (is_known) {
            VEC_PUSH(attempt->arena, &attempt->provided, message);
        } else if (attempt->may_rewrite) {
            retreat(attempt, bytes_of(message));
        } else {
            diagnose_statement(engine, source, attempt->tried, token_at_offset(attempt, offset),
                               err);
            return NULL;
        }
    }
}

static sqlite3_stmt *prepare(SqlEngine *engine, Arena *arena, const Source *source, Tokens tokens,
                             PreparePurpose purpose, Relation **rows, Error *err)
{
    if (!macros_expand(engine, arena, source, &tokens, err) ||
        !catalog_prepare_for(engine, arena, tokens, err))
        return NULL;
    if (tokens.len == 0) {
        error_set(err, ERROR_CORRUPT, "the statement is empty once its macros are expanded");
        return NULL;
    }
    engine->has_left_join_trap |= left_join_trap_is_in(tokens);
    /* SQLite keeps the text of a view or trigger without checking it. */
    bool is_query = token_is_any(tokens.items, "SELECT WITH EXPLAIN INSERT");
    Attempt attempt = {.engine = engine,
                       .arena = arena,
                       .purpose = purpose,
                       .plain = tokens,
                       .may_rewrite = is_query || (token_is(tokens.items, "CREATE") &&
                                                   token_is(tokens_nth(tokens, 1), "TABLE") &&
                                                   token_is(tokens_nth(tokens, 3), "AS")),
                       .offsets = ARENA_ARRAY(arena, size_t, tokens.len)};
    sqlite3_stmt *statement = prepare_expanded(&attempt, source, err);
    if (!statement)
        return NULL;
    connection_finalize_with(arena, statement);
    engine->statement_count++;
    planner_note(engine, tokens, purpose == PREPARE_TO_DESCRIBE);
    if (purpose != PREPARE_TO_RUN)
        return statement;
    Planned planned = planner_run(engine, arena, tokens, statement, rows != NULL);
    if (rows)
        *rows = planned.rows;
    /* A cancellation is one of the things that make the planner give up. */
    if (!planned.statement && monitor_stop_requested(engine->options.monitor)) {
        connection_fail(engine, err);
        return NULL;
    }
    return planned.statement ? planned.statement : statement;
}

sqlite3_stmt *prepare_tokens(SqlEngine *engine, Arena *arena, const Source *source, Tokens tokens,
                             PreparePurpose purpose, Error *err)
{
    return prepare(engine, arena, source, tokens, purpose, NULL, err);
}

sqlite3_stmt *prepare_to_store(SqlEngine *engine, Arena *arena, const Source *source, Tokens tokens,
                               Relation **rows, Error *err)
{
    return prepare(engine, arena, source, tokens, PREPARE_TO_RUN, rows, err);
}

sqlite3_stmt *prepare_table(SqlEngine *engine, Arena *arena, const Source *source,
                            const Token *name, Error *err)
{
    Token tokens[] = {{.kind = TOKEN_WORD, .text = BYTES("SELECT")},
                      {.kind = TOKEN_SYMBOL, .text = BYTES("*")},
                      {.kind = TOKEN_WORD, .text = BYTES("FROM")},
                      *name};
    tokens[COUNT_OF(tokens) - 1].before = BYTES(" ");
    return prepare_tokens(engine, arena, source, (Tokens){tokens, COUNT_OF(tokens)},
                          PREPARE_TO_DESCRIBE, err);
}
