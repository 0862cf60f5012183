#include "sql/planner/lend.h"

#include "codec/escape.h"
#include "sql/planner/delegate.h"
#include "sql/planner/planner.h"
#include "sql/table/builder.h"
#include "sql/table/vtab.h"

/* Keeps the recording's ids where it can, which spares a copy of each string. */
static void store_texts(Run *run, Relation *relation, Field *field, Cell *cells, size_t count)
{
    field->strings = run->texts->recorded;
    size_t row = 0;
    while (row < count && cells[row] < run->texts->recorded_limit)
        row++;
    if (row == count)
        return;
    StrPool *own = strpool_new(relation->contents);
    for (row = 0; row < count; row++)
        if (cells[row] != CELL_NULL)
            cells[row] = cell_from_text(strpool_intern(own, texts_get(run, cells[row])));
    field->strings = own;
}

static void store_mixed(Run *run, Relation *relation, Field *field, Cell *cells, size_t count)
{
    uint8_t *types = ARENA_ARRAY(relation->contents, uint8_t, count + 1);
    StrPool *own = strpool_new(relation->contents);
    for (size_t row = 0; row < count; row++) {
        Typed typed = cell_unbox(run, cells[row]);
        Value value = cell_to_value(run, typed);
        types[row] = (uint8_t)value.type;
        cells[row] = value.type == VALUE_TEXT ? cell_from_text(strpool_intern(own, value.bytes))
                                              : typed.cell;
        if (value.type == VALUE_REAL)
            memcpy(&cells[row], &value.real, sizeof value.real);
    }
    field->row_types = types;
    field->strings = own;
}

/* A table's column of reals cannot hold it, but one of mixed values can. */
static bool has_negative_zero(const Cell *cells, size_t count)
{
    for (size_t row = 0; row < count; row++)
        if (cells[row] == CELL_NEGATIVE_ZERO)
            return true;
    return false;
}

static void store(Run *run, Relation *relation, Node *node, sqlite3_stmt *described)
{
    static const FieldType field_types[] = {
        [TYPE_REAL] = FIELD_REAL, [TYPE_TEXT] = FIELD_TEXT, [TYPE_ANY] = FIELD_ANY};
    for (size_t i = 0; i < node->columns.len; i++) {
        const char *declared = sqlite3_column_decltype(described, (int)i);
        builder_add_field(relation, arena_printf(run->arena, "c%zu", i),
                          field_types[node->columns.items[i]->type], declared ? declared : "");
        Field *field = &VEC_LAST(&relation->fields);
        if (field->type == FIELD_REAL && has_negative_zero(node->cells[i], node->row_count))
            field->type = FIELD_ANY;
        if (field->type == FIELD_TEXT)
            store_texts(run, relation, field, node->cells[i], node->row_count);
        else if (field->type == FIELD_ANY)
            store_mixed(run, relation, field, node->cells[i], node->row_count);
    }
    builder_pack(relation, node->cells, node->row_count);
}

Relation *lend_rows(Binder *binder, Arena *arena, Bound bound, sqlite3_stmt *described,
                    size_t most_cells)
{
    Run *run = binder->run;
    Node *node = bind_project(binder, bound, 0, SIZE_MAX).stream.inputs.items[0]->node;
    node->most_rows = most_cells / bound.columns.len;
    if (bound.columns.len != (size_t)sqlite3_column_count(described))
        run_stop(run, "a column that the planner cannot name");
    if (!node_run(run, node, NULL))
        return NULL;
    Relation *relation = relation_new(
        run->engine, arena_printf(run->arena, "__planned%zu", run->engine->lent_count++));
    if (!vtab_lend(arena, relation))
        run_stop(run, "a lack of memory");
    store(run, relation, node, described);
    return run->stopped_by ? NULL : relation;
}

typedef struct {
    Binder trial, real;
    Arena *arena;
    Tokens tokens;
    /* By the position of a table's first token: the table, and what replaces it. */
    const FromItem **items;
    const char **replacements;
    bool has_lent;
} Lender;

/* Each CTE is bound once on trial and once for real, so there is a scope for each. */
typedef struct {
    const WithScope *trial, *real;
} Scopes;

static bool is_worth_lending(Lender *lender, Scopes scopes, const FromItem *item)
{
    Binder *trial = &lender->trial;
    trial->declined = NULL;
    trial->most_rows = 0;
    Bound bound = bind_table(trial, scopes.trial, item);
    if (trial->declined || bound.has_bare_limit ||
        !planner_is_large(trial->run->engine, trial->most_rows))
        return false;
    for (size_t i = 0; i < bound.columns.len; i++) {
        const Expr *column = bound.columns.items[i].value;
        if (column->affinity == AFFINITY_UNKNOWN || column->holds & HOLDS_UNREADABLE)
            return false;
    }
    const Node *node = bound.stream.inputs.items[0]->node;
    return node && node->kind != NODE_GIVEN && node->kind != NODE_UNION;
}

/* A subquery with the same names and affinities. The OFFSET keeps SQLite from merging it into the
 * query around it, so that it makes an index for a join, as it would have. */
static const char *write_subquery(Run *run, const Relation *rows, Bound bound,
                                  sqlite3_stmt *described)
{
    Out *sql = out_to_memory(run->arena);
    for (size_t i = 0; i < rows->fields.len; i++) {
        Field field = rows->fields.items[i];
        bool is_declared = *field.declared_type;
        field.declared_type = NULL;
        if (bound.columns.items[i].value->type == TYPE_REAL)
            field.type = FIELD_REAL;
        out_text(sql, i ? ", " : "(SELECT ");
        if (bound.columns.items[i].value->affinity == AFFINITY_NONE)
            out_printf(sql, "+%s", field.name);
        else if (is_declared)
            out_text(sql, field.name);
        else
            out_printf(sql, "CAST(%s AS %s)", field.name, relation_declared_type(&field));
        out_text(sql, " AS ");
        escape_sql_name(sql, bytes_of(sqlite3_column_name(described, (int)i)));
    }
    out_printf(sql, " FROM %s LIMIT -1 OFFSET 0)", rows->name);
    return out_cstring(sql);
}

static void lend_item(Lender *lender, Scopes scopes, const FromItem *item)
{
    Run *run = lender->real.run;
    Arena *scratch = arena_new(run->arena);
    sqlite3_stmt *described = delegate_prepare(run, scratch, scopes.real, item->tokens);
    Bound bound = bind_table(&lender->real, scopes.real, item);
    if (!described || lender->real.declined)
        run_stop(run, described ? lender->real.declined : "a subquery that failed");
    Relation *rows = run->stopped_by ? NULL
                                     : lend_rows(&lender->real, lender->arena, bound, described,
                                                 PLANNER_MOST_RESULT_CELLS);
    if (rows) {
        size_t at = (size_t)(item->tokens.items - lender->tokens.items);
        lender->items[at] = item;
        lender->replacements[at] = write_subquery(run, rows, bound, described);
        lender->has_lent = true;
    }
    arena_free(scratch);
}

static void lend_from(Lender *lender, Scopes scopes, const Select *select)
{
    scopes = (Scopes){bind_with(&lender->trial, scopes.trial, select),
                      bind_with(&lender->real, scopes.real, select)};
    for (size_t i = 0; i < select->cores.len; i++) {
        const SelectCore *core = &select->cores.items[i];
        for (size_t at = 0; at < core->from.len && !lender->real.run->stopped_by; at++) {
            const FromItem *item = &core->from.items[at];
            if (is_worth_lending(lender, scopes, item))
                lend_item(lender, scopes, item);
            else if (item->select)
                lend_from(lender, scopes, item->select);
        }
    }
    /* The inside of a CTE matters only if the planner does not know the whole of it. */
    for (size_t i = 0; i < select->with.len; i++) {
        const CommonTable *table = &select->with.items[i];
        lender->trial.declined = NULL;
        bind_table(&lender->trial, scopes.trial, &(FromItem){.name = table->name});
        if (lender->trial.declined && table->mentions > 0 && !lender->real.run->stopped_by)
            lend_from(lender, scopes, table->select);
    }
}

const char *lend_subqueries(const Binder *binder, Arena *arena, Tokens tokens, const Select *select)
{
    Run *run = binder->run;
    Binder fresh = {.run = run, .hazards = binder->hazards};
    Lender lender = {.trial = fresh,
                     .real = fresh,
                     .arena = arena,
                     .tokens = tokens,
                     .items = ARENA_ARRAY(run->arena, const FromItem *, tokens.len),
                     .replacements = ARENA_ARRAY(run->arena, const char *, tokens.len)};
    lender.trial.is_trial = true;
    lend_from(&lender, (Scopes){0}, select);
    if (!lender.has_lent || run->stopped_by)
        return NULL;
    Out *sql = out_to_memory(arena);
    size_t written = 0;
    for (size_t at = 0; at < tokens.len; at++) {
        const FromItem *item = lender.items[at];
        if (!item)
            continue;
        tokens_write(sql, tokens_slice(tokens, written, at), NULL);
        out_printf(sql, " %s ", lender.replacements[at]);
        if (item->name && !item->alias)
            escape_sql_name(sql, bytes_of(item->name));
        out_byte(sql, ' ');
        written = at + item->tokens.len;
    }
    tokens_write(sql, tokens_slice(tokens, written, tokens.len), NULL);
    return out_cstring(sql);
}
