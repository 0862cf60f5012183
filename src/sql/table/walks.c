#include "sql/table/walks.h"

#include <inttypes.h>

#include "model/derived.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"
#include "sql/table/model_tables.h"

static bool check_id(const Table *table, int64_t id, Error *err)
{
    return (id >= 0 && id < table->row_count) ||
           error_set(err, ERROR_NOT_FOUND, "%s has no row with id %" PRId64, table->spec->name, id);
}

/* From the root down. The bound keeps a damaged recording's cycle from running for ever. */
static void add_ancestors(Arena *arena, const Table *table, size_t parent_column, RowId start,
                          RowList *rows)
{
    size_t first = rows->len;
    RowId row = start;
    while ((row = cell_to_ref(table_get(table, parent_column, row))) < table->row_count &&
           rows->len - first < table->row_count)
        VEC_PUSH(arena, rows, row);
    for (size_t end = rows->len; first + 1 < end; first++, end--) {
        row = rows->items[first];
        rows->items[first] = rows->items[end - 1];
        rows->items[end - 1] = row;
    }
}

static RowSpan rows_with(const Model *model, const Table *table, size_t column, RowId value)
{
    return index_find(derived_index(model, table, column), value);
}

static RowSpan children_of(SqlEngine *engine, RowId slice)
{
    return rows_with(engine->model, slice_table(engine->model), slice_column_parent_id, slice);
}

static int compare_rows(const void *a, const void *b)
{
    return COMPARE(*(const RowId *)a, *(const RowId *)b);
}

static bool slice_ancestors(SqlEngine *engine, Arena *arena, int64_t id, RowList *rows, Error *err)
{
    const Table *table = slice_table(engine->model);
    if (!check_id(table, id, err))
        return false;
    add_ancestors(arena, table, slice_column_parent_id, (RowId)id, rows);
    return true;
}

static bool callsite_ancestors(SqlEngine *engine, Arena *arena, int64_t id, RowList *rows,
                               Error *err)
{
    const Table *table = stack_profile_callsite_table(engine->model);
    if (!check_id(table, id, err))
        return false;
    add_ancestors(arena, table, stack_profile_callsite_column_parent_id, (RowId)id, rows);
    return true;
}

static bool slice_descendants(SqlEngine *engine, Arena *arena, int64_t id, RowList *rows,
                              Error *err)
{
    if (!check_id(slice_table(engine->model), id, err))
        return false;
    for (size_t done = 0; done <= rows->len; done++) {
        RowSpan children = children_of(engine, done == 0 ? (RowId)id : rows->items[done - 1]);
        for (size_t i = 0; i < children.len; i++)
            if (children.rows[i] != id)
                VEC_PUSH(arena, rows, children.rows[i]);
    }
    VEC_SORT(rows, compare_rows);
    return true;
}

typedef struct {
    Arena *arena;
    IntMap seen;
    RowList slices;
} Search;

static void visit(Search *search, RowId slice)
{
    bool is_new;
    intmap_slot(search->arena, &search->seen, slice, &is_new);
    if (is_new && slice != NO_ROW)
        VEC_PUSH(search->arena, &search->slices, slice);
}

/* With `widen`, a flow also continues from the slices inside one that it enters or, backwards,
 * from those around one that it leaves. */
static void follow_flows(SqlEngine *engine, Arena *arena, RowId start, bool forwards, bool widen,
                         RowList *flows)
{
    const Model *model = engine->model;
    Search search = {.arena = arena_new(arena)};
    visit(&search, start);
    for (size_t done = 0; done < search.slices.len; done++) {
        RowId slice = search.slices.items[done];
        RowSpan found = rows_with(model, flow_table(model),
                                  forwards ? flow_column_slice_out : flow_column_slice_in, slice);
        for (size_t i = 0; i < found.len; i++) {
            RowId flow = found.rows[i];
            VEC_PUSH(arena, flows, flow);
            visit(&search, forwards ? flow_slice_in(model, flow) : flow_slice_out(model, flow));
        }
        if (widen && !forwards)
            visit(&search, slice_parent_id(model, slice));
        RowSpan children = widen && forwards ? children_of(engine, slice) : (RowSpan){0};
        for (size_t i = 0; i < children.len; i++)
            visit(&search, children.rows[i]);
    }
    arena_free(search.arena);
}

static bool connected_flows(SqlEngine *engine, Arena *arena, int64_t id, RowList *rows, Error *err)
{
    if (!check_id(slice_table(engine->model), id, err))
        return false;
    follow_flows(engine, arena, (RowId)id, false, false, rows);
    follow_flows(engine, arena, (RowId)id, true, false, rows);
    VEC_SORT(rows, compare_rows);
    size_t kept = 0; /* A cycle is found in both directions. */
    for (size_t i = 0; i < rows->len; i++)
        if (kept == 0 || rows->items[kept - 1] != rows->items[i])
            rows->items[kept++] = rows->items[i];
    rows->len = kept;
    return true;
}

static bool following_flows(SqlEngine *engine, Arena *arena, int64_t id, RowList *rows, Error *err)
{
    if (!check_id(slice_table(engine->model), id, err))
        return false;
    follow_flows(engine, arena, (RowId)id, true, true, rows);
    return true;
}

static bool preceding_flows(SqlEngine *engine, Arena *arena, int64_t id, RowList *rows, Error *err)
{
    if (!check_id(slice_table(engine->model), id, err))
        return false;
    follow_flows(engine, arena, (RowId)id, false, true, rows);
    return true;
}

static const struct {
    const char *name;
    TableId table;
    bool (*walk)(SqlEngine *engine, Arena *arena, int64_t start, RowList *rows, Error *err);
    const char *doc;
} walks[WALK_COUNT] = {
    {"ancestor_slice", TABLE_slice, slice_ancestors, "The slices that enclose a slice"},
    {"descendant_slice", TABLE_slice, slice_descendants, "The slices inside a slice, at any depth"},
    {"experimental_ancestor_stack_profile_callsite", TABLE_stack_profile_callsite,
     callsite_ancestors, "The callers of a callsite"},
    {"directly_connected_flow", TABLE_flow, connected_flows,
     "The chains of flows that lead to a slice and from it"},
    {"following_flow", TABLE_flow, following_flows,
     "The flows that leave a slice or one inside it, and so on from where they arrive"},
    {"preceding_flow", TABLE_flow, preceding_flows,
     "The flows that enter a slice or one around it, and so on from where they came"},
};

const char *walks_name(size_t number)
{
    return walks[number].name;
}

void walks_set_up(Relation *relation, size_t number)
{
    relation->walk = walks[number].walk;
    model_tables_set_up(relation, walks[number].table);
    relation->doc = walks[number].doc;
    VEC_PUSH(relation->arena, &relation->fields,
             (Field){.name = "start_id",
                     .doc = "The id to start from",
                     .declared_type = "INTEGER",
                     .type = FIELD_ANY,
                     .source = SOURCE_ARGUMENT,
                     .hidden = true});
}
