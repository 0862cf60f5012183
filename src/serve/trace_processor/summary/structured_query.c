#include "serve/trace_processor/summary/structured_query.h"

#include "codec/escape.h"
#include "sql/lang/tokens.h"

/* Shared queries can name each other in a cycle, or many times over. */
enum { MAX_NESTING = 32, MAX_SQL_SIZE = 16 * 1024 * 1024 };

typedef struct {
    Arena *arena;
    Out *out;
    NodeList shared;
    GeneratedSql *result;
    int depth;
} Writer;

static bool write_query(Writer *writer, const ConfigNode *query, Error *err);

const ConfigNode *structured_query_find(NodeList nodes, Bytes id, Error *err)
{
    const ConfigNode *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < nodes.len; i++) {
        if (bytes_equal(config_text(nodes.items[i], "id"), id)) {
            found = nodes.items[i];
            count++;
        }
    }
    if (count != 1)
        error_set(err, ERROR_NOT_FOUND, "%s has the id %.*s",
                  count ? "more than one spec" : "no spec", BYTES_ARG(id));
    return count == 1 ? found : NULL;
}

static bool lacks(const char *what, const char *field, Error *err)
{
    return error_set(err, ERROR_CORRUPT, "%s needs %s", what, field);
}

static bool write_nested(Writer *writer, const ConfigNode *query, Error *err)
{
    out_byte(writer->out, '(');
    bool ok = write_query(writer, query, err);
    out_byte(writer->out, ')');
    return ok;
}

/* `first` goes before the first of a repeated text, and a comma before the others. */
static bool write_list(Out *out, const char *first, const ConfigNode *message, const char *name)
{
    CONFIG_EACH(item, message, name)
    {
        out_printf(out, "%s%.*s", first, BYTES_ARG(item->text));
        first = ", ";
    }
    return config_find(message, name) != NULL;
}

static void include(const Writer *writer, Bytes module)
{
    if (module.len > 0)
        VEC_PUSH(writer->arena, &writer->result->preambles,
                 bytes_of(arena_printf(writer->arena, "INCLUDE PERFETTO MODULE %.*s",
                                       BYTES_ARG(module))));
}

static bool write_table(Writer *writer, const ConfigNode *table, Error *err)
{
    include(writer, config_text(table, "module_name"));
    out_bytes(writer->out, config_text(table, "table_name"));
    return config_text(table, "table_name").len > 0 || lacks("a table", "a table_name", err);
}

static bool write_token(Writer *writer, const ConfigNode *sql, const Token *token, Error *err)
{
    if (token->before.len > 0)
        out_byte(writer->out, ' ');
    CONFIG_EACH(dependency, sql, "dependencies")
    if (token->kind == TOKEN_VARIABLE &&
        bytes_equal(bytes_skip(token->text, 1), config_text(dependency, "alias")))
        return write_nested(writer, config_find(dependency, "query"), err);
    out_bytes(writer->out, token->text);
    return true;
}

/* Its last statement gives the rows. */
static bool write_sql(Writer *writer, const ConfigNode *sql, Error *err)
{
    Bytes text = config_text(sql, "sql"), rest = text;
    Tokens last = {0};
    bool is_closed;
    for (Tokens next; (next = tokens_next_statement(writer->arena, &rest, &is_closed)).len > 0;)
        last = next;
    if (last.len == 0)
        return lacks("an sql source", "a SELECT", err);
    VEC_PUSH(writer->arena, &writer->result->preambles, config_text(sql, "preamble"));
    VEC_PUSH(writer->arena, &writer->result->preambles,
             bytes_take(text, (size_t)(last.items[0].text.ptr - text.ptr)));
    if (!write_list(writer->out, "(SELECT ", sql, "column_names"))
        out_text(writer->out, "(SELECT *");
    out_text(writer->out, " FROM (");
    for (size_t i = 0; i < last.len; i++)
        if (!write_token(writer, sql, &last.items[i], err))
            return false;
    out_text(writer->out, "))");
    return true;
}

/* Each field is a column's name and "_glob". */
static bool write_slices(Writer *writer, const ConfigNode *slices, Error *err)
{
    (void)err;
    out_text(writer->out,
             "(SELECT id, ts, dur, name AS slice_name, thread_name, process_name, track_name"
             " FROM thread_or_process_slice");
    for (const ConfigNode *glob = slices->first; glob; glob = glob->next) {
        Bytes field = bytes_of(glob->field->name);
        out_printf(writer->out, " %s %.*s GLOB ", glob == slices->first ? "WHERE" : "AND",
                   BYTES_ARG(bytes_take(field, field.len - strlen("_glob"))));
        escape_sql_text(writer->out, glob->text);
    }
    out_byte(writer->out, ')');
    return true;
}

static bool write_intersection(Writer *writer, const ConfigNode *intersection, Error *err)
{
    Out *out = writer->out;
    NodeList inputs = {0};
    VEC_PUSH(writer->arena, &inputs, config_find(intersection, "base"));
    CONFIG_EACH(input, intersection, "interval_intersect")
    VEC_PUSH(writer->arena, &inputs, input);
    if (!inputs.items[0] || inputs.len == 1)
        return lacks("an interval_intersect", "a base and another interval_intersect", err);
    int depth = writer->depth;
    for (size_t i = 0; i < inputs.len; i++) {
        out_printf(out, "%s _input_%d_%zu AS MATERIALIZED ", i ? "," : "(WITH", depth, i);
        if (!write_nested(writer, inputs.items[i], err))
            return false;
    }
    out_text(out, " SELECT part.ts, part.dur");
    CONFIG_EACH(column, intersection, "partition_columns")
    out_printf(out, ", part.%.*s", BYTES_ARG(column->text));
    for (size_t i = 0; i < inputs.len; i++)
        out_printf(out, ", id_%zu, t%zu.ts AS ts_%zu, t%zu.dur AS dur_%zu, t%zu.*", i, i, i, i, i,
                   i);
    for (size_t i = 0; i < inputs.len; i++)
        out_printf(out, "%s_input_%d_%zu", i ? ", " : " FROM _interval_intersect!((", depth, i);
    out_text(out, "), (");
    write_list(out, "", intersection, "partition_columns");
    out_text(out, ")) part");
    for (size_t i = 0; i < inputs.len; i++)
        out_printf(out, " JOIN _input_%d_%zu t%zu ON t%zu.id = part.id_%zu", depth, i, i, i, i);
    out_byte(out, ')');
    return true;
}

static bool write_shared(Writer *writer, const ConfigNode *id, Error *err)
{
    const ConfigNode *query = structured_query_find(writer->shared, id->text, err);
    return query && write_nested(writer, query, err);
}

static bool write_source(Writer *writer, const ConfigNode *query, Error *err)
{
    static const struct {
        const char *field;
        bool (*write)(Writer *writer, const ConfigNode *source, Error *err);
    } sources[] = {{"table", write_table},          {"sql", write_sql},
                   {"simple_slices", write_slices}, {"interval_intersect", write_intersection},
                   {"inner_query", write_nested},   {"inner_query_id", write_shared}};
    size_t count = 0, chosen = 0;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (config_find(query, sources[i].field)) {
            chosen = i;
            count++;
        }
    }
    out_text(writer->out, " FROM ");
    return count == 1
               ? sources[chosen].write(writer, config_find(query, sources[chosen].field), err)
               : lacks("a query", "exactly one source, such as a table or sql", err);
}

/* It holds if it does for any of its values. */
static bool write_filter(Out *out, const ConfigNode *filter, Error *err)
{
    enum { FIRST_WITHOUT_VALUE = 8 };
    static const char *const operators[] = {
        NULL, "=", "!=", "<", "<=", ">", ">=", "GLOB", "IS NULL", "IS NOT NULL"};
    uint64_t op = config_number(filter, "op");
    Bytes column = config_text(filter, "column_name");
    if (op == 0 || op >= COUNT_OF(operators) || column.len == 0)
        return lacks("a filter", "a column_name and an op", err);
    if (op >= FIRST_WITHOUT_VALUE) {
        out_printf(out, "%.*s %s", BYTES_ARG(column), operators[op]);
        return true;
    }
    size_t count = 0;
    for (const ConfigNode *value = filter->first; value; value = value->next) {
        if (value->field->count != MANY)
            continue;
        out_printf(out, "%s%.*s %s ", count++ ? " OR " : "(", BYTES_ARG(column), operators[op]);
        if (value->kind == NODE_TEXT)
            escape_sql_text(out, value->text);
        else if (value->field->type == FIELD_DOUBLE)
            out_real(out, config_real(value));
        else
            out_int(out, (int64_t)value->number);
    }
    out_byte(out, ')');
    return count > 0 || lacks("a filter", "a string_rhs, double_rhs or int64_rhs", err);
}

static bool write_aggregate(Out *out, const ConfigNode *aggregate, Error *err)
{
    enum { COUNT = 1, PERCENTILE = 8, CUSTOM = 10 };
    static const struct {
        const char *before, *after;
    } forms[] = {{0},
                 {"count(", ")"},
                 {"sum(", ")"},
                 {"min(", ")"},
                 {"max(", ")"},
                 {"avg(", ")"},
                 {"percentile(", ", 50)"},
                 {"sum(CAST(", " AS REAL) * dur) / sum(dur)"},
                 {"percentile(", ", "},
                 {"count(DISTINCT ", ")"},
                 {"(", ")"}};
    uint64_t op = config_number(aggregate, "op");
    const char *field = op == CUSTOM ? "custom_sql_expression" : "column_name";
    Bytes operand = config_text(aggregate, field);
    const ConfigNode *percentile = config_find(aggregate, "percentile");
    if (op == 0 || op >= COUNT_OF(forms))
        return lacks("an aggregate", "an op", err);
    if ((operand.len == 0 && op != COUNT) || (op == PERCENTILE && !percentile))
        return lacks("this aggregate", operand.len ? "percentile" : field, err);
    out_printf(out, "%s%.*s%s", forms[op].before, BYTES_ARG(operand.len ? operand : BYTES("*")),
               forms[op].after);
    if (op == PERCENTILE) {
        out_real(out, config_real(percentile));
        out_byte(out, ')');
    }
    return true;
}

static bool write_groups(Out *out, const ConfigNode *grouping, Error *err)
{
    const char *before = write_list(out, "", grouping, "column_names") ? ", " : "";
    CONFIG_EACH(aggregate, grouping, "aggregates")
    {
        Bytes name = config_text(aggregate, "result_column_name");
        out_text(out, before);
        if (name.len == 0)
            return lacks("an aggregate", "a result_column_name", err);
        if (!write_aggregate(out, aggregate, err))
            return false;
        out_printf(out, " AS %.*s", BYTES_ARG(name));
        before = ", ";
    }
    return true;
}

static void write_selection(Out *out, const ConfigNode *query)
{
    const char *before = "";
    CONFIG_EACH(column, query, "select_columns")
    {
        Bytes expression = config_text(column, "column_name_or_expression");
        out_printf(out, "%s%.*s", before,
                   BYTES_ARG(expression.len ? expression : config_text(column, "column_name")));
        write_list(out, " AS ", column, "alias");
        before = ", ";
    }
    if (!*before)
        out_byte(out, '*');
}

static bool write_order_and_limit(Out *out, const ConfigNode *query, Error *err)
{
    enum { DESCENDING = 2 };
    const char *before = " ORDER BY ";
    CONFIG_EACH(key, config_find(query, "order_by"), "ordering_specs")
    {
        out_printf(out, "%s%.*s%s", before, BYTES_ARG(config_text(key, "column_name")),
                   config_number(key, "direction") == DESCENDING ? " DESC" : "");
        before = ", ";
    }
    int64_t limit = (int64_t)config_number(query, "limit"),
            offset = (int64_t)config_number(query, "offset");
    if (limit < 0 || offset < 0 || (offset > 0 && !config_find(query, "limit")))
        return error_set(err, ERROR_CORRUPT,
                         "an offset needs a limit, and neither may be negative");
    if (config_find(query, "limit"))
        out_printf(out, " LIMIT %lld OFFSET %lld", (long long)limit, (long long)offset);
    return true;
}

/* With groups, select_columns chooses among the groups' columns. */
static bool write_select(Writer *writer, const ConfigNode *query, Error *err)
{
    Out *out = writer->out;
    const ConfigNode *grouping = config_find(query, "group_by");
    bool is_wrapped = grouping && config_find(query, "select_columns");
    out_text(out, "SELECT ");
    if (!grouping || is_wrapped)
        write_selection(out, query);
    out_text(out, is_wrapped ? " FROM (SELECT " : "");
    if ((grouping && !write_groups(out, grouping, err)) || !write_source(writer, query, err))
        return false;
    const char *before = " WHERE ";
    CONFIG_EACH(filter, query, "filters")
    {
        out_text(out, before);
        if (!write_filter(out, filter, err))
            return false;
        before = " AND ";
    }
    write_list(out, " GROUP BY ", grouping, "column_names");
    out_text(out, is_wrapped ? ")" : "");
    return write_order_and_limit(out, query, err);
}

static bool write_query(Writer *writer, const ConfigNode *query, Error *err)
{
    if (!query)
        return error_set(err, ERROR_CORRUPT, "a query is missing");
    if (writer->depth == MAX_NESTING || writer->out->len > MAX_SQL_SIZE)
        return error_set(
            err, ERROR_LIMIT,
            "its queries name each other in a cycle, nest more than %d deep, or are too long",
            MAX_NESTING);
    CONFIG_EACH(module, query, "referenced_modules")
    include(writer, module->text);
    writer->depth++;
    bool ok = write_select(writer, query, err);
    writer->depth--;
    return ok;
}

bool structured_query_write(Arena *arena, const ConfigNode *query, NodeList shared,
                            GeneratedSql *sql, Error *err)
{
    *sql = (GeneratedSql){0};
    Writer writer = {.arena = arena, .out = out_to_memory(arena), .shared = shared, .result = sql};
    if (!write_query(&writer, query, err))
        return false;
    sql->select = out_contents(writer.out);
    return true;
}
