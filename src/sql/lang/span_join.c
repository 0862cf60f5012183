#include "sql/lang/span_join.h"

#include "codec/escape.h"
#include "sql/lang/define.h"
#include "sql/lang/macros.h"
#include "sql/lang/prepare.h"
#include "sql/lang/span_join_load.h"
#include "sql/table/builder.h"
#include "sql/table/vtab.h"

typedef struct {
    const char *table, *partition;
    const Token *token;
    sqlite3_stmt *columns;
    bool has_dur;
} Input;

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

static const char *quoted(Arena *arena, const char *name)
{
    Out *out = out_to_memory(arena);
    escape_sql_name(out, bytes_of(name));
    return out_cstring(out);
}

/* Adds the input's own columns to the join, and says how to read it. */
static bool add_input(Relation *relation, Input *input, SpanInput *query, Error *err)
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

    query->table = quoted(relation->arena, input->table);
    query->partition = input->partition ? quoted(relation->arena, input->partition) : NULL;
    query->other_columns = out_cstring(others);
    query->has_dur = input->has_dur;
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
    SpanInput *queries = join->inputs;
    queries[0].has_gaps = is_named(statement->returns, "span_outer_join");
    queries[1].has_gaps = !is_named(statement->returns, "span_join");
    for (size_t i = 0; i < 2; i++)
        if (!add_input(relation, &inputs[i], &queries[i], err))
            return fail_at(statement, inputs[i].token, err);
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
    relation->load = span_join_load;
    relation->loads_late = true;
    relation->version = &engine->change_count;
    if (describe_join(relation, statement, inputs, err))
        return vtab_declare(relation, err);
    arena_free(relation->arena);
    return false;
}
