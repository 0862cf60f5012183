#include "serve/trace_processor/summary/summary.h"

#include "serve/trace_processor/summary/messages.h"
#include "serve/trace_processor/summary/structured_query.h"

typedef enum { TYPE_ANY, TYPE_STRING, TYPE_INT64, TYPE_DOUBLE, TYPE_BOOLEAN } DimensionType;
enum { UNIQUE_DIMENSIONS = 2 };

typedef struct {
    Bytes name;
    DimensionType type;
    size_t position; /* In the query's result. */
    StrPool *seen;   /* Its values, if other rows describe them. */
} Column;

typedef VEC(Column) Columns;

typedef struct {
    Arena *arena;
    SqlEngine *engine;
    Config *result;
    NodeList metrics, queries;
    StrPool *preambles_run;
    Out *key;
} Summary;

bool trace_summary_add_spec(Arena *arena, SummaryRequest *request, const char *name, Bytes spec,
                            SpecForm form, Error *err)
{
    Config *config = config_new_of(arena, name, &summary_spec_message);
    VEC_PUSH(arena, &request->specs, config);
    if (form == SPEC_TEXT)
        return config_parse_text(config, spec, NULL, err);
    return (config_decode(config, spec, err) && !config->needs_binary) ||
           error_set(err, ERROR_CORRUPT,
                     "%s is no whole TraceSummarySpec, or has a field that Sonde does not know",
                     name);
}

/* Makes `node` a field of another message too, under `name`. Their insides are shared. */
static void lend(Config *config, ConfigNode *message, const char *name, const ConfigNode *node)
{
    ConfigNode copy = *node;
    copy.field = config_field_named(message->field->fields, bytes_of(name));
    copy.name = bytes_of(name);
    copy.next = NULL;
    if (copy.field)
        config_append(config, message, copy);
}

/* A metric takes each field of its template and of its column that it has a place for. */
static void expand(Summary *summary, const ConfigNode *template, const ConfigNode *column)
{
    Config *made = config_new_of(summary->arena, "", &summary_spec_message);
    ConfigNode *metric = config_put_message(made, made->root, "metric_spec");
    Bytes prefix = config_text(template, "id_prefix");
    Bytes value = column->kind == NODE_TEXT ? column->text : config_text(column, "name");
    config_put_text(
        made, metric, "id",
        bytes_of(arena_printf(summary->arena, "%.*s_%.*s", BYTES_ARG(prefix), BYTES_ARG(value))));
    config_put_text(made, metric, "value", value);
    for (const ConfigNode *field = column->first; field; field = field->next)
        lend(made, metric, field->field->name, field);
    for (const ConfigNode *field = template->first; field; field = field->next)
        lend(made, metric, field->field->name, field);
    if (!config_number(template, "disable_auto_bundling"))
        config_put_text(made, metric, "bundle_id", prefix);
    VEC_PUSH(summary->arena, &summary->metrics, metric);
}

static bool gather(Summary *summary, const ConfigNode *spec, Error *err)
{
    CONFIG_EACH(query, spec, "query")
    VEC_PUSH(summary->arena, &summary->queries, query);
    CONFIG_EACH(metric, spec, "metric_spec")
    {
        if (config_text(metric, "id").len == 0)
            return error_set(err, ERROR_CORRUPT, "a metric_spec needs an id");
        VEC_PUSH(summary->arena, &summary->metrics, metric);
    }
    CONFIG_EACH(template, spec, "metric_template_spec")
    {
        if (config_text(template, "id_prefix").len == 0)
            return error_set(err, ERROR_CORRUPT, "a metric_template_spec needs an id_prefix");
        CONFIG_EACH(column, template, "value_columns")
        expand(summary, template, column);
        CONFIG_EACH(column, template, "value_column_specs")
        expand(summary, template, column);
    }
    return true;
}

static bool run_preamble(const Summary *summary, Bytes script, Error *err)
{
    if (script.len == 0 || strpool_find(summary->preambles_run, script).index)
        return true;
    strpool_intern(summary->preambles_run, script);
    SqlQuery *query = sql_start(summary->arena, summary->engine, (SqlScript){.text = script});
    while (sql_next_result(query, err))
        while (sql_next_row(query, err))
            continue;
    return err->kind == ERROR_NONE;
}

/* At its result, with the columns' positions found. NULL on failure. */
static SqlQuery *start(const Summary *summary, const ConfigNode *structured, Columns columns,
                       Error *err)
{
    GeneratedSql sql;
    if (!structured_query_write(summary->arena, structured, summary->queries, &sql, err))
        return NULL;
    for (size_t i = 0; i < sql.preambles.len; i++)
        if (!run_preamble(summary, sql.preambles.items[i], err))
            return NULL;
    SqlQuery *query = sql_start(summary->arena, summary->engine, (SqlScript){.text = sql.select});
    if (!sql_next_result(query, err))
        return NULL;
    for (size_t i = 0; i < columns.len; i++) {
        Column *column = &columns.items[i];
        while (column->position < query->column_count &&
               !bytes_is(column->name, query->columns[column->position].key))
            column->position++;
        if (column->position == query->column_count) {
            error_set(err, ERROR_NOT_FOUND, "its query has no column %.*s",
                      BYTES_ARG(column->name));
            return NULL;
        }
    }
    return query;
}

static void add_columns(Arena *arena, Columns *columns, const ConfigNode *message,
                        const char *field)
{
    CONFIG_EACH(node, message, field)
    VEC_PUSH(arena, columns,
             (Column){.name = node->kind == NODE_TEXT ? node->text : config_text(node, "name"),
                      .type = (DimensionType)MIN_OF(config_number(node, "type"),
                                                    (uint64_t)TYPE_BOOLEAN)});
}

static Columns dimensions_of(Arena *arena, const ConfigNode *metric)
{
    Columns columns = {0};
    add_columns(arena, &columns, metric, "dimensions");
    add_columns(arena, &columns, metric, "dimensions_specs");
    return columns;
}

/* Equal for rows that agree in those columns. It lasts until the next call. */
static Bytes key_of(const Summary *summary, const Column *columns, size_t count, const Value *row)
{
    summary->key->len = 0;
    for (size_t i = 0; i < count; i++) {
        Value value = row[columns[i].position];
        bool is_text = value.type == VALUE_TEXT;
        int64_t number = is_text                    ? (int64_t)value.bytes.len
                         : value.type == VALUE_NULL ? 0
                                                    : value.integer;
        out_byte(summary->key, (uint8_t)value.type);
        out_write(summary->key, &number, sizeof number);
        if (is_text)
            out_bytes(summary->key, value.bytes);
    }
    return out_contents(summary->key);
}

static bool is_first_time(StrPool *seen, Bytes key)
{
    bool is_new = !strpool_find(seen, key).index;
    strpool_intern(seen, key);
    return is_new;
}

static bool put_dimension(Config *result, ConfigNode *row, const char *field, const Column *column,
                          Value value, Error *err)
{
    ConfigNode *node = config_put_message(result, row, field);
    DimensionType type = column->type;
    if (value.type == VALUE_NULL)
        config_put_message(result, node, "null_value");
    else if (value.type == VALUE_TEXT && (type == TYPE_ANY || type == TYPE_STRING))
        config_put_text(result, node, "string_value", arena_copy(result->arena, value.bytes));
    else if (value.type == VALUE_REAL && (type == TYPE_ANY || type == TYPE_DOUBLE))
        config_put_number(result, node, "double_value", config_bits_of_real(value.real));
    else if (value.type == VALUE_INT && (type == TYPE_ANY || type == TYPE_INT64))
        config_put_number(result, node, "int64_value", (uint64_t)value.integer);
    else if (value.type == VALUE_INT && type == TYPE_BOOLEAN && (uint64_t)value.integer <= 1)
        config_put_number(result, node, "bool_value", (uint64_t)value.integer);
    else
        return error_set(err, ERROR_CORRUPT, "%.*s has a value that is not of its type",
                         BYTES_ARG(column->name));
    return true;
}

static bool put_value(Config *result, ConfigNode *row, const Column *column, Value value,
                      Error *err)
{
    ConfigNode *node = config_put_message(result, row, "values");
    if (value.type == VALUE_NULL)
        config_put_message(result, node, "null_value");
    else if (value.type == VALUE_INT || value.type == VALUE_REAL)
        config_put_number(
            result, node, "double_value",
            config_bits_of_real(value.type == VALUE_INT ? (double)value.integer : value.real));
    else
        return error_set(err, ERROR_CORRUPT, "%.*s has a value that is no number",
                         BYTES_ARG(column->name));
    return true;
}

/* Metrics that share one query. */
typedef struct {
    ConfigNode *node;
    Columns columns; /* The dimensions, and then each metric's value. */
    size_t dimension_count;
    StrPool *seen; /* NULL unless the dimensions must be unique. */
} Bundle;

static bool add_row(const Summary *summary, const Bundle *bundle, const Value *values, Error *err)
{
    const Column *columns = bundle->columns.items;
    bool has_value = false;
    for (size_t i = bundle->dimension_count; i < bundle->columns.len; i++)
        has_value |= values[columns[i].position].type != VALUE_NULL;
    if (!has_value)
        return true;
    if (bundle->seen &&
        !is_first_time(bundle->seen, key_of(summary, columns, bundle->dimension_count, values)))
        return error_set(err, ERROR_CORRUPT,
                         "two rows have the same dimensions, which are to be UNIQUE");
    ConfigNode *row = config_put_message(summary->result, bundle->node, "row");
    for (size_t i = 0; i < bundle->columns.len; i++) {
        Value value = values[columns[i].position];
        if (columns[i].seen)
            strpool_intern(columns[i].seen, key_of(summary, &columns[i], 1, values));
        if (!(i < bundle->dimension_count
                  ? put_dimension(summary->result, row, "dimension", &columns[i], value, err)
                  : put_value(summary->result, row, &columns[i], value, err)))
            return false;
    }
    return true;
}

static Column *described_dimension(const Bundle *bundle, const ConfigNode *interned, Error *err)
{
    Bytes key = config_text(config_find(interned, "key_column_spec"), "name");
    for (size_t i = 0; i < bundle->dimension_count; i++)
        if (bytes_equal(bundle->columns.items[i].name, key))
            return &bundle->columns.items[i];
    error_set(err, ERROR_CORRUPT, "an interned dimension's key_column_spec must name a dimension");
    return NULL;
}

/* Further columns for each value that one of the bundle's dimensions had. */
static bool add_interned(const Summary *summary, const Bundle *bundle, const ConfigNode *spec,
                         Error *err)
{
    const Column *dimension = described_dimension(bundle, spec, err);
    Columns columns = {0};
    add_columns(summary->arena, &columns, spec, "key_column_spec");
    add_columns(summary->arena, &columns, spec, "data_column_specs");
    SqlQuery *query = dimension ? start(summary, config_find(spec, "query"), columns, err) : NULL;
    ConfigNode *node =
        config_put_message(summary->result, bundle->node, "interned_dimension_bundles");
    StrPool *described = strpool_new(summary->arena);
    while (query && sql_next_row(query, err)) {
        Bytes key = key_of(summary, columns.items, 1, query->row);
        if (!strpool_find(dimension->seen, key).index)
            continue;
        if (!is_first_time(described, key))
            return error_set(err, ERROR_CORRUPT, "two interned rows have the same %.*s",
                             BYTES_ARG(dimension->name));
        ConfigNode *row = config_put_message(summary->result, node, "interned_dimension_rows");
        for (size_t i = 0; i < columns.len; i++)
            if (!put_dimension(summary->result, row,
                               i ? "interned_dimension_values" : "key_dimension_value",
                               &columns.items[i], query->row[columns.items[i].position], err))
                return false;
    }
    return err->kind == ERROR_NONE;
}

static bool is_same_tree(const ConfigNode *a, const ConfigNode *b)
{
    if (!a || !b || a->number != b->number || !bytes_equal(a->text, b->text) ||
        strcmp(a->field->name, b->field->name) != 0)
        return a == b;
    for (a = a->first, b = b->first; a && b; a = a->next, b = b->next)
        if (!is_same_tree(a, b))
            return false;
    return a == b;
}

static bool can_share(const ConfigNode *first, const ConfigNode *other, Error *err)
{
    static const char *const shared[] = {"query", "dimensions", "dimensions_specs",
                                         "dimension_uniqueness"};
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        const ConfigNode *a = config_find(first, shared[i]), *b = config_find(other, shared[i]);
        for (; a || b; a = config_find_next(a), b = config_find_next(b))
            if (!is_same_tree(a, b))
                return error_set(err, ERROR_CORRUPT,
                                 "the metrics of a bundle must have the same %s", shared[i]);
    }
    return true;
}

static bool add_bundle(const Summary *summary, Bytes id, NodeList metrics, Error *err)
{
    const ConfigNode *first = metrics.items[0];
    Bundle bundle = {
        .node = config_put_message(summary->result, summary->result->root, "metric_bundles"),
        .columns = dimensions_of(summary->arena, first),
        .seen = config_number(first, "dimension_uniqueness") == UNIQUE_DIMENSIONS
                    ? strpool_new(summary->arena)
                    : NULL};
    bundle.dimension_count = bundle.columns.len;
    config_put_text(summary->result, bundle.node, "bundle_id", id);
    for (size_t i = 0; i < metrics.len; i++) {
        if (!can_share(first, metrics.items[i], err))
            return false;
        lend(summary->result, bundle.node, "specs", metrics.items[i]);
        VEC_PUSH(summary->arena, &bundle.columns,
                 (Column){.name = config_text(metrics.items[i], "value")});
    }
    CONFIG_EACH(interned, first, "interned_dimension_specs")
    {
        Column *dimension = described_dimension(&bundle, interned, err);
        if (!dimension)
            return false;
        dimension->seen = strpool_new(summary->arena);
    }
    SqlQuery *query = start(summary, config_find(first, "query"), bundle.columns, err);
    while (query && sql_next_row(query, err))
        if (!add_row(summary, &bundle, query->row, err))
            return false;
    CONFIG_EACH(interned, first, "interned_dimension_specs")
    if (err->kind != ERROR_NONE || !add_interned(summary, &bundle, interned, err))
        return false;
    return err->kind == ERROR_NONE;
}

static bool add_metrics(const Summary *summary, const SummaryRequest *request, Error *err)
{
    StrPool *ids = strpool_new(summary->arena);
    VEC(NodeList) bundles = {0}; /* By id. */
    size_t count = request->wants_all_metrics ? summary->metrics.len : request->metric_ids.len;
    if (request->wants_all_metrics && count == 0 && request->metadata_query_id.len == 0)
        return error_set(err, ERROR_NOT_FOUND, "no spec defines a metric");
    for (size_t i = 0; i < count; i++) {
        Bytes id = request->wants_all_metrics ? config_text(summary->metrics.items[i], "id")
                                              : request->metric_ids.items[i];
        const ConfigNode *metric = structured_query_find(summary->metrics, id, err);
        if (!metric)
            return false;
        Bytes bundle = config_text(metric, "bundle_id");
        uint32_t number = strpool_intern(ids, bundle.len ? bundle : id).index;
        VEC_EXTEND_TO(summary->arena, &bundles, (size_t)number + 1);
        VEC_PUSH(summary->arena, &bundles.items[number], metric);
    }
    for (uint32_t number = 1; number < bundles.len; number++) {
        Bytes id = strpool_get(ids, (StrId){number});
        if (!add_bundle(summary, id, bundles.items[number], err))
            return error_wrap(err, "the metric %.*s", BYTES_ARG(id));
    }
    return true;
}

static bool add_metadata(const Summary *summary, Bytes id, Error *err)
{
    Column pair[] = {{.name = BYTES("key")}, {.name = BYTES("value")}};
    const ConfigNode *structured = structured_query_find(summary->queries, id, err);
    SqlQuery *query = structured ? start(summary, structured,
                                         (Columns){.items = pair, .len = COUNT_OF(pair)}, err)
                                 : NULL;
    while (query && sql_next_row(query, err)) {
        Value key = query->row[pair[0].position], value = query->row[pair[1].position];
        if (value.type == VALUE_NULL)
            continue;
        if (key.type != VALUE_TEXT || value.type != VALUE_TEXT)
            return error_set(err, ERROR_CORRUPT, "the metadata's key and value must be text");
        ConfigNode *node = config_put_message(summary->result, summary->result->root, "metadata");
        config_put_text(summary->result, node, "key", arena_copy(summary->arena, key.bytes));
        config_put_text(summary->result, node, "value", arena_copy(summary->arena, value.bytes));
    }
    return err->kind == ERROR_NONE || error_wrap(err, "the metadata");
}

const Config *trace_summary_compute(Arena *arena, SqlEngine *engine, const SummaryRequest *request,
                                    Error *err)
{
    Summary summary = {.arena = arena,
                       .engine = engine,
                       .result = config_new_of(arena, "the summary", &summary_message),
                       .preambles_run = strpool_new(arena),
                       .key = out_to_memory(arena)};
    for (size_t i = 0; i < request->specs.len; i++)
        if (!gather(&summary, request->specs.items[i]->root, err))
            return NULL;
    bool ok = add_metrics(&summary, request, err) &&
              (request->metadata_query_id.len == 0 ||
               add_metadata(&summary, request->metadata_query_id, err));
    return ok ? summary.result : NULL;
}
