#include "sql/lang/span_join.h"

#include "codec/escape.h"
#include "sql/lang/define.h"
#include "sql/lang/macros.h"
#include "sql/lang/prepare.h"
#include "sql/planner/planner.h"
#include "sql/table/span_sweep.h"
#include "sql/table/vtab.h"

typedef struct {
    const char *table, *partition;
    const Token *token;
    sqlite3_stmt *columns;
    bool has_dur;
} Input;

typedef struct {
    const char *selects[2]; /* Each gives ts, dur, a partition, then the other columns. */
    SpanSide sides[2];
} SpanJoin;

static bool load_side(Relation *join, Arena *arena, const char *select, SpanSide *side, Error *err)
{
    SqlEngine *engine = join->engine;
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(engine->db, select, -1, &query, NULL) != SQLITE_OK)
        return connection_fail(engine, err);
    connection_finalize_with(arena, query);

    Relation *rows = side->rows = ARENA_NEW(arena, Relation);
    *rows = (Relation){.engine = engine, .arena = arena, .contents = arena, .name = join->name};
    for (int i = 0; i < sqlite3_column_count(query); i++)
        builder_add_field(rows, "", FIELD_INT, NULL);
    Planned planned = planner_run(engine, arena, tokens_of_statement(arena, select), query, true);
    if (!(planned.rows ? builder_copy(rows, planned.rows, err)
                       : builder_run(rows, planned.statement ? planned.statement : query, err)))
        return false;
    if (rows->fields.items[SPAN_PARTITION].type != FIELD_INT)
        return error_set(err, ERROR_CORRUPT, "a partition column must hold integers");
    return (rows->fields.items[SPAN_TS].type == FIELD_INT &&
            rows->fields.items[SPAN_DUR].type == FIELD_INT) ||
           error_set(err, ERROR_CORRUPT, "a time is out of range");
}

typedef struct {
    Relation *relation;
    Arena *scratch;
    SpanJoin *join;
} Loading;

static bool load_sides(void *context, Error *err)
{
    const Loading *loading = context;
    SpanJoin *join = loading->join;
    return load_side(loading->relation, loading->scratch, join->selects[0], &join->sides[0], err) &&
           load_side(loading->relation, loading->scratch, join->selects[1], &join->sides[1], err);
}

static bool load_join(Relation *relation, Error *err)
{
    SqlEngine *engine = relation->engine;
    if (engine->call_depth >= SQL_MAX_CALL_DEPTH)
        return error_set(err, ERROR_LIMIT, "span joins nest more than %d deep", SQL_MAX_CALL_DEPTH);
    SpanJoin join = *(const SpanJoin *)relation->load_context;
    Arena *scratch = arena_new(relation->contents);
    engine->call_depth++;
    bool ok = guard_run(load_sides, &(Loading){relation, scratch, &join}, err);
    engine->call_depth--;
    if (ok) {
        for (size_t i = 0; i < relation->fields.len; i++)
            relation->fields.items[i].type = FIELD_INT;
        Builder *builder = builder_begin(relation);
        ok = span_sweep(scratch, join.sides, builder, err);
        builder_end(builder);
    }
    arena_free(scratch);
    return ok || (err->kind != ERROR_CANCELLED && error_wrap(err, "%s", relation->name));
}

static bool fail_at(const Statement *statement, const Token *token, Error *err)
{
    error_wrap(err, "%s", statement->name);
    return tokens_point_at(statement->source, token, err);
}

static bool parse_input(SqlEngine *engine, Arena *arena, const Statement *statement, Tokens tokens,
                        Input *input, Error *err)
{
    bool is_partitioned = tokens.len == 3 && token_is(&tokens.items[1], "PARTITIONED");
    if ((tokens.len != 1 && !is_partitioned) || !token_is_name(tokens.items)) {
        error_set(err, ERROR_CORRUPT, "%s takes two inputs, each TABLE or TABLE PARTITIONED COLUMN",
                  statement->returns);
        return fail_at(statement, tokens.len ? tokens.items : statement->name_token, err);
    }
    *input = (Input){.table = token_name(arena, tokens.items),
                     .partition = is_partitioned ? token_name(arena, &tokens.items[2]) : NULL,
                     .token = tokens.items,
                     .columns = prepare_table(engine, arena, statement->source, tokens.items, err)};
    return input->columns != NULL;
}

static bool is_named(const char *name, const char *wanted)
{
    return wanted && strcasecmp(name, wanted) == 0;
}

/* Adds the input's own columns to the join, and writes the query that reads it. */
static bool add_input(Relation *relation, Input *input, const char **select, Error *err)
{
    Out *others = out_to_memory(relation->arena);
    bool has_ts = false;
    bool has_partition = !input->partition;
    for (int i = 0; i < sqlite3_column_count(input->columns); i++) {
        const char *name = sqlite3_column_name(input->columns, i);
        const char *type = sqlite3_column_decltype(input->columns, i);
        if (is_named(name, "ts") || is_named(name, "dur")) {
            *(is_named(name, "ts") ? &has_ts : &input->has_dur) = true;
        } else if (is_named(name, input->partition)) {
            has_partition = true;
        } else if (relation_find_field(relation, name) != SIZE_MAX) {
            return error_set(err, ERROR_CORRUPT, "both inputs have a column %s; rename one", name);
        } else {
            builder_add_field(relation, name, FIELD_INT, type ? type : "");
            out_text(others, ", ");
            escape_sql_name(others, bytes_of(name));
        }
    }
    if (!has_ts || !has_partition)
        return error_set(err, ERROR_NOT_FOUND, "%s has no column %s%s", input->table,
                         has_ts ? input->partition : "ts", has_ts ? " to partition by" : "");

    Out *sql = out_to_memory(relation->arena);
    out_printf(sql, "SELECT ifnull(CAST(ts AS INT), 0), %s, ",
               input->has_dur ? "ifnull(CAST(dur AS INT), 0)" : "0");
    if (input->partition)
        escape_sql_name(sql, bytes_of(input->partition));
    out_printf(sql, "%s%s FROM ", input->partition ? "" : "0", out_cstring(others));
    escape_sql_name(sql, bytes_of(input->table));
    *select = out_cstring(sql);
    return true;
}

static bool describe_join(Relation *relation, const Statement *statement, Input inputs[2],
                          Error *err)
{
    const char *partition = inputs[0].partition ? inputs[0].partition : inputs[1].partition;
    if (inputs[1].partition && !is_named(partition, inputs[1].partition)) {
        error_set(err, ERROR_CORRUPT, "the inputs must be partitioned by one column, not %s and %s",
                  partition, inputs[1].partition);
        return fail_at(statement, inputs[1].token, err);
    }
    builder_add_field(relation, "ts", FIELD_INT, "INTEGER");
    builder_add_field(relation, "dur", FIELD_INT, "DURATION");
    if (partition)
        builder_add_field(relation, partition, FIELD_INT, "INTEGER");

    SpanJoin *join = ARENA_NEW(relation->arena, SpanJoin);
    relation->load_context = join;
    join->sides[0].has_gaps = is_named(statement->returns, "span_outer_join");
    join->sides[1].has_gaps = !is_named(statement->returns, "span_join");
    for (size_t i = 0; i < 2; i++) {
        join->sides[i].is_partitioned = inputs[i].partition != NULL;
        if (!add_input(relation, &inputs[i], &join->selects[i], err))
            return fail_at(statement, inputs[i].token, err);
    }
    if (inputs[0].has_dur || inputs[1].has_dur)
        return true;
    error_set(err, ERROR_NOT_FOUND, "one of the inputs must have a column dur");
    return fail_at(statement, inputs[0].token, err);
}

bool span_join_define(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err)
{
    const char *existing;
    if (!define_existing_type(engine, statement->name, &existing, err))
        return false;
    if (existing && statement->is_optional)
        return true;
    Tokens rest = statement->body;
    Input inputs[2] = {0};
    if (!define_make_way(engine, statement, err) ||
        !macros_expand(engine, arena, statement->source, &rest, err) ||
        !parse_input(engine, arena, statement, tokens_cut_item(&rest), &inputs[0], err) ||
        !parse_input(engine, arena, statement, rest, &inputs[1], err))
        return false;

    Relation *relation = relation_new(engine, statement->name);
    relation->load = load_join;
    relation->loads_late = true;
    relation->version = &engine->change_count;
    if (describe_join(relation, statement, inputs, err))
        return vtab_declare(relation, err);
    arena_free(relation->arena);
    return false;
}
