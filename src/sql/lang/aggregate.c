#include "sql/lang/aggregate.h"

#include "codec/escape.h"
#include "sql/functions/functions.h"
#include "sql/lang/select_parts.h"
#include "sql/table/condition.h"
#include "sql/table/rollup.h"
#include "sql/table/vtab.h"

enum { LEAST_ROWS = 4096, MAX_TOKENS = 2000 };

#define SIMPLE_AGGREGATES "count sum total avg min max"
/* These see each row, or its place. So do Sonde's own aggregates. */
#define REFUSED_WORDS                                                                              \
    "OVER FILTER rowid oid _rowid_ random randomblob group_concat json_group_array "               \
    "json_group_object jsonb_group_array jsonb_group_object"
/* Operators that bind no tighter than a comparison. */
#define LOOSE_OPERATORS                                                                            \
    "= == != <> < <= > >= IS IN LIKE GLOB REGEXP MATCH BETWEEN AND OR NOT ISNULL NOTNULL"

typedef struct {
    SqlEngine *engine;
    Arena *arena;
    Tokens tokens;
    SelectParts parts;
    FromTable table;
    Rollup rollup;
    bool has_aggregate;
    /* By token: the text to put in its place, which may be empty, or NULL to keep it. */
    const char **changes;
} Rewrite;

static bool is_own_aggregate(const Token *token)
{
    for (const SqlFunction *function = aggregate_functions; function->name; function++)
        if (token_is(token, function->name))
            return true;
    return false;
}

bool aggregate_may_apply(const SqlEngine *engine, Tokens tokens)
{
    bool has_call = false;
    for (size_t at = 0; tokens.len <= MAX_TOKENS && at < tokens.len; at++) {
        if (token_is_any(&tokens.items[at], REFUSED_WORDS) || is_own_aggregate(&tokens.items[at]))
            return false;
        has_call |= token_is_any(&tokens.items[at], SIMPLE_AGGREGATES " GROUP");
    }
    return has_call && !engine->names_may_mislead;
}

static const Token *token_at(const Rewrite *rewrite, size_t at)
{
    return tokens_nth(rewrite->tokens, at);
}

static bool same_name(const Rewrite *rewrite, size_t a, size_t b)
{
    return strcasecmp(token_name(rewrite->arena, token_at(rewrite, a)),
                      token_name(rewrite->arena, token_at(rewrite, b))) == 0;
}

static const char *text_of(const Rewrite *rewrite, TokenRange range)
{
    Out *text = out_to_memory(rewrite->arena);
    tokens_write(text, tokens_slice(rewrite->tokens, range.first, range.end), NULL);
    return out_cstring(text);
}

static void change(Rewrite *rewrite, TokenRange range, const char *text)
{
    for (size_t at = range.first; at < range.end; at++)
        rewrite->changes[at] = at == range.first ? text : "";
}

static Relation *relation_named_at(const Rewrite *rewrite, size_t name)
{
    for (size_t at = 0; at < rewrite->parts.results.first; at++)
        if (token_is_any(token_at(rewrite, at - 1), "WITH RECURSIVE ,") &&
            same_name(rewrite, at, name))
            return NULL;
    for (size_t i = 0; i < rewrite->engine->relations.len; i++) {
        Relation *relation = rewrite->engine->relations.items[i];
        Error ignored;
        if (relation && !relation->walk && token_is(token_at(rewrite, name), relation->name))
            return relation_make_current(relation, &ignored) ? relation : NULL;
    }
    return NULL;
}

static bool choose_table(Rewrite *rewrite)
{
    size_t most = LEAST_ROWS;
    for (size_t i = 0; i < rewrite->parts.tables.len; i++) {
        FromTable table = rewrite->parts.tables.items[i];
        Relation *relation = table.is_left_joined ? NULL : relation_named_at(rewrite, table.name);
        if (relation && relation->table->row_count > most) {
            most = relation->table->row_count;
            rewrite->table = table;
            rewrite->rollup.source = relation;
        }
    }
    for (size_t i = 0; rewrite->rollup.source && i < rewrite->parts.tables.len; i++) {
        size_t alias = rewrite->parts.tables.items[i].alias;
        if (alias != rewrite->table.alias && same_name(rewrite, alias, rewrite->table.alias))
            return false;
    }
    return rewrite->rollup.source != NULL;
}

/* The field that `name` or `alias.name` at `at` may mean, or SIZE_MAX. `end` is set past it. */
static size_t field_at(const Rewrite *rewrite, size_t at, size_t *end)
{
    bool is_qualified = token_is(token_at(rewrite, at + 1), ".");
    *end = at + (is_qualified ? 3 : 1);
    const Token *name = token_at(rewrite, *end - 1);
    if (!token_is_name(token_at(rewrite, at)) || token_is(token_at(rewrite, *end), "(") ||
        (is_qualified && !same_name(rewrite, at, rewrite->table.alias)))
        return SIZE_MAX;
    return relation_find_field(rewrite->rollup.source, token_name(rewrite->arena, name));
}

static FieldType type_of(const Rewrite *rewrite, size_t field)
{
    return rewrite->rollup.source->fields.items[field].type;
}

/* Its position in the set, or SIZE_MAX if that is full. */
static size_t add_to_set(FieldSet *set, size_t field)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->fields[i] == field)
            return i;
    if (set->count == ROLLUP_MAX_FIELDS)
        return SIZE_MAX;
    set->fields[set->count] = field;
    return set->count++;
}

static void free_value(void *value)
{
    sqlite3_value_free(value);
}

/* NULL unless the expression stands on its own. The value lasts as long as the arena. */
static sqlite3_value *evaluate(const Rewrite *rewrite, TokenRange range)
{
    bool has_with = token_is(rewrite->tokens.items, "WITH");
    for (size_t at = range.first; at < range.end; at++)
        if (token_at(rewrite, at)->kind == TOKEN_QUOTED ||
            token_is(token_at(rewrite, at), "COLLATE") ||
            (has_with && token_is_any(token_at(rewrite, at), "SELECT IN")))
            return NULL;
    if (select_parts_find(rewrite->tokens, range, LOOSE_OPERATORS) < range.end)
        return NULL;
    sqlite3_stmt *select = NULL;
    sqlite3_prepare_v2(rewrite->engine->db,
                       arena_printf(rewrite->arena, "SELECT (%s)", text_of(rewrite, range)), -1,
                       &select, NULL);
    bool has_value = select && sqlite3_step(select) == SQLITE_ROW;
    sqlite3_value *value = has_value ? sqlite3_value_dup(sqlite3_column_value(select, 0)) : NULL;
    sqlite3_finalize(select);
    arena_on_free(rewrite->arena, free_value, value);
    return value;
}

static bool add_term(Rewrite *rewrite, size_t field, int op, TokenRange operand)
{
    Rollup *rollup = &rewrite->rollup;
    if (rollup->term_count == PLAN_MAX_TERMS || !condition_supports(type_of(rewrite, field), op))
        return false;
    sqlite3_value *value = evaluate(rewrite, operand);
    if (!value || !condition_is_exact(type_of(rewrite, field), op, value))
        return false;
    rollup->values[rollup->term_count] = value;
    rollup->terms[rollup->term_count++] = (Term){.field = (uint32_t)field, .op = (uint8_t)op};
    return true;
}

/* Moves `column OP constant` into the rollup. `rest` is what follows the column. */
static bool take_condition(Rewrite *rewrite, size_t field, TokenRange rest)
{
    static const struct {
        const char *words;
        int op;
    } operators[] = {
        {"= ==", SQLITE_INDEX_CONSTRAINT_EQ},   {"!= <>", SQLITE_INDEX_CONSTRAINT_NE},
        {"<", SQLITE_INDEX_CONSTRAINT_LT},      {"<=", SQLITE_INDEX_CONSTRAINT_LE},
        {">", SQLITE_INDEX_CONSTRAINT_GT},      {">=", SQLITE_INDEX_CONSTRAINT_GE},
        {"GLOB", SQLITE_INDEX_CONSTRAINT_GLOB},
    };
    const Token *word = token_at(rewrite, rest.first++);
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (token_is_any(word, operators[i].words))
            return add_term(rewrite, field, operators[i].op, rest);
    if (token_is(word, "IS") && token_is(token_at(rewrite, rest.end - 1), "NULL")) {
        bool is_not = token_is(token_at(rewrite, rest.first), "NOT");
        return rest.first + is_not + 1 == rest.end &&
               add_term(rewrite, field,
                        is_not ? SQLITE_INDEX_CONSTRAINT_ISNOTNULL : SQLITE_INDEX_CONSTRAINT_ISNULL,
                        (TokenRange){rest.end - 1, rest.end});
    }
    size_t middle = select_parts_find(rewrite->tokens, rest, "AND");
    size_t before = rewrite->rollup.term_count;
    if (token_is(word, "BETWEEN") &&
        add_term(rewrite, field, SQLITE_INDEX_CONSTRAINT_GE, (TokenRange){rest.first, middle}) &&
        add_term(rewrite, field, SQLITE_INDEX_CONSTRAINT_LE, (TokenRange){middle + 1, rest.end}))
        return true;
    rewrite->rollup.term_count = before;
    return false;
}

/* False if another table picks a few rows, which an index then finds sooner. */
static bool take_conditions(Rewrite *rewrite)
{
    for (size_t i = 0; i < rewrite->parts.conditions.len; i++) {
        TokenRange condition = rewrite->parts.conditions.items[i];
        size_t after;
        size_t field = field_at(rewrite, condition.first, &after);
        size_t match = select_parts_find(rewrite->tokens, condition, "= == IN GLOB LIKE");
        if (field != SIZE_MAX && after < condition.end &&
            take_condition(rewrite, field, (TokenRange){after, condition.end}))
            change(rewrite, condition, "1");
        else if (field == SIZE_MAX && match == after && rewrite->parts.tables.len > 1 &&
                 !token_is(token_at(rewrite, match + 2), "."))
            return false;
    }
    return true;
}

static const char *total_of_measure(const Rewrite *rewrite, const Token *function, size_t number)
{
    Arena *arena = rewrite->arena;
    if (token_is(function, "count"))
        return arena_printf(arena, "ifnull(sum(" ROLLUP_COUNT "%zu), 0)", number);
    if (token_is(function, "avg"))
        return arena_printf(arena, "(total(" ROLLUP_SUM "%zu) / sum(" ROLLUP_COUNT "%zu))", number,
                            number);
    const char *part = token_is(function, "min") ? ROLLUP_MIN : ROLLUP_MAX;
    return arena_printf(arena, "%.*s(%s%zu)", BYTES_ARG(function->text),
                        token_is_any(function, "sum total") ? ROLLUP_SUM : part, number);
}

/* False if the aggregate needs the rows themselves. */
static bool take_aggregate(Rewrite *rewrite, size_t at)
{
    const Token *function = token_at(rewrite, at);
    TokenRange inside = {at + 2, tokens_closing(rewrite->tokens, at + 1)};
    TokenRange call = {at, inside.end + 1};
    if (select_parts_find(rewrite->tokens, inside, ",") < inside.end)
        return true; /* The min or max of its arguments. */
    rewrite->has_aggregate = true;
    size_t after;
    size_t field = field_at(rewrite, inside.first, &after);
    if (field != SIZE_MAX && after == inside.end && type_of(rewrite, field) <= FIELD_REAL) {
        size_t number = add_to_set(&rewrite->rollup.measures, field);
        change(rewrite, call, total_of_measure(rewrite, function, number));
        return number != SIZE_MAX;
    }
    if (token_is_any(function, "min max") || token_is(token_at(rewrite, inside.first), "DISTINCT"))
        return true; /* Repeats make no difference to these. */
    if (!token_is(function, "count") || token_is(token_at(rewrite, inside.first), "ALL"))
        return false;
    if (inside.first == inside.end || token_is(token_at(rewrite, inside.first), "*")) {
        change(rewrite, call, "ifnull(sum(" ROLLUP_ROWS "), 0)");
    } else {
        rewrite->changes[at] = "ifnull(sum(" ROLLUP_ROWS " * (";
        rewrite->changes[inside.end] = ") IS NOT NULL)), 0)";
    }
    return true;
}

static bool take_aggregates(Rewrite *rewrite, TokenRange range)
{
    for (size_t at = range.first; at < range.end; at++) {
        const Token *token = token_at(rewrite, at);
        bool is_call = token_is(token_at(rewrite, at + 1), "(");
        bool is_every_column = token_is(token, "*") && !token_is(token - 1, "(") &&
                               token_is_any(token_at(rewrite, at + 1), ", FROM");
        if (token_is(token, "SELECT") || is_every_column ||
            (is_call && token->kind == TOKEN_QUOTED) ||
            (is_call && token_is_any(token, SIMPLE_AGGREGATES) && !take_aggregate(rewrite, at)))
            return false;
    }
    return true;
}

/* A name that is being given to a result, or by which ORDER BY means a result. */
static bool is_result_name(const Rewrite *rewrite, size_t at)
{
    const SelectParts *parts = &rewrite->parts;
    const Token *before = token_at(rewrite, at - 1);
    if (at >= parts->results.first && at < parts->results.end)
        return token_is_any(before, "AS )") && token_is_any(token_at(rewrite, at + 1), ", FROM");
    TokenRange earlier = {parts->order.first, at + 1};
    if (at < parts->order.first || at >= parts->order.end || !token_is_any(before, "BY ,") ||
        (at + 1 < parts->order.end && !token_is_any(token_at(rewrite, at + 1), ", ASC DESC NULLS")))
        return false;
    while (earlier.first < at) /* A comma inside brackets starts no term. */
        earlier.first = select_parts_find(rewrite->tokens, earlier, ",") + 1;
    for (size_t result = parts->results.first; earlier.first == at && result < parts->results.end;
         result++)
        if (token_is_any(token_at(rewrite, result - 1), "AS )") &&
            token_is_any(token_at(rewrite, result + 1), ", FROM") && same_name(rewrite, result, at))
            return true;
    return false;
}

/* Every field that is still named anywhere becomes a key. One too many does no harm. */
static bool find_keys(Rewrite *rewrite)
{
    for (size_t at = rewrite->parts.results.first, after; at < rewrite->tokens.len; at = after) {
        size_t field = field_at(rewrite, at, &after);
        if (field == SIZE_MAX || rewrite->changes[at] || is_result_name(rewrite, at))
            continue;
        if (type_of(rewrite, field) == FIELD_ANY ||
            add_to_set(&rewrite->rollup.keys, field) == SIZE_MAX)
            return false;
    }
    return true;
}

static void write_range(const Rewrite *rewrite, Out *out, TokenRange range)
{
    TokenList changed = {0};
    for (size_t at = range.first; at < range.end; at++) {
        Token token = *token_at(rewrite, at);
        if (rewrite->changes[at])
            token = (Token){
                .kind = TOKEN_SYMBOL, .text = bytes_of(rewrite->changes[at]), .before = BYTES(" ")};
        VEC_PUSH(rewrite->arena, &changed, token);
    }
    out_byte(out, ' ');
    tokens_write(out, (Tokens){changed.items, changed.len}, NULL);
}

static const char *write_statement(const Rewrite *rewrite, sqlite3_stmt *described)
{
    Out *sql = out_to_memory(rewrite->arena);
    TokenRange rest = rewrite->parts.results;
    write_range(rewrite, sql, (TokenRange){0, rest.first});
    for (int column = 0; rest.first < rest.end; column++) {
        TokenRange result = {rest.first, select_parts_find(rewrite->tokens, rest, ",")};
        Bytes name = bytes_of(sqlite3_column_name(described, column));
        out_text(sql, column ? "," : "");
        write_range(rewrite, sql, result);
        /* A result without a name of its own is called by its text. */
        if (result.end - result.first > 1 && bytes_is(name, text_of(rewrite, result))) {
            out_text(sql, " AS ");
            escape_sql_name(sql, name);
        }
        rest.first = result.end + 1;
    }
    write_range(rewrite, sql, (TokenRange){rest.end, rewrite->tokens.len});
    return out_cstring(sql);
}

sqlite3_stmt *aggregate_prepare(SqlEngine *engine, Arena *arena, Tokens tokens,
                                sqlite3_stmt *described)
{
    Rewrite rewrite = {.engine = engine,
                       .arena = arena,
                       .tokens = tokens,
                       .changes = ARENA_ARRAY(arena, const char *, tokens.len)};
    const SelectParts *parts = &rewrite.parts;
    if (!select_parts_read(arena, tokens, &rewrite.parts) || !choose_table(&rewrite) ||
        !take_aggregates(&rewrite, parts->results) || !take_aggregates(&rewrite, parts->tail) ||
        !(rewrite.has_aggregate || parts->has_group_by) || !take_conditions(&rewrite) ||
        !find_keys(&rewrite))
        return NULL;

    const char *name = arena_printf(arena, "__rollup%zu", engine->rollup_count++);
    Relation *groups = relation_new(engine, name);
    if (!vtab_lend(arena, groups) || !rollup_run(&rewrite.rollup, groups))
        return NULL;
    FromTable table = rewrite.table;
    rewrite.changes[table.name] =
        table.alias != table.name
            ? name
            : arena_printf(arena, "%s AS %.*s", name, BYTES_ARG(tokens.items[table.name].text));
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(engine->db, write_statement(&rewrite, described), -1, &statement, NULL);
    connection_finalize_with(arena, statement);
    return statement;
}
