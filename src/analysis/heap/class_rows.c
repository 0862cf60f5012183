#include "analysis/heap/class_rows.h"

#include "analysis/heap/class_tree.h"
#include "analysis/heap/module_tables.h"
#include "analysis/profile/tree.h"
#include "base/hash.h"

TABLE_DECLARE(class_rows, ClassRow, CLASS_ROW_COLUMNS, Table, TABLE_ITSELF)

typedef struct {
    StrPool *strings;
    Table *table;
    ObjectTree *tree_of;
} Builder;

typedef VEC(ClassRow) ClassRows;

static ClassRow native_row(Arena *scratch, const Model *model, StrPool *strings, ClassRow owner,
                           const ClassNode *node)
{
    owner.parent_id = owner.id;
    owner.name = strpool_intern_cstring(
        strings, arena_printf(scratch, HEAP_NATIVE_PREFIX "%s", model_cstring(model, node->name)));
    owner.self_count = node->native_objects;
    owner.self_size = node->own.native_bytes;
    owner.heap_type = strpool_intern(strings, BYTES("HEAP_TYPE_NATIVE"));
    return owner;
}

static uint64_t hash_path(const StrPool *strings, uint64_t above, const ClassRow *row)
{
    const StrId parts[] = {row->name, row->root_type, row->heap_type};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        above = hash_u64(above ^ hash_bytes(strpool_get(strings, parts[i])));
    return above & INT64_MAX;
}

static void write_rows(Arena *scratch, const Builder *builder, ClassRows rows)
{
    RowId first = builder->table->row_count;
    CallTree totals = tree_new(scratch, rows.len);
    for (size_t i = 0; i < rows.len; i++) {
        const ClassRow *row = &rows.items[i];
        uint32_t parent = row->parent_id == NO_ROW ? PROFILE_ROOT : row->parent_id - first;
        uint64_t above = parent == PROFILE_ROOT
                             ? hash_u64(row->upid) ^ (uint64_t)row->graph_sample_ts
                             : (uint64_t)rows.items[parent].path_hash_stable;
        rows.items[i].path_hash_stable =
            (int64_t)hash_path(builder->strings, above, &rows.items[i]);
        tree_add(&totals, tree_append(&totals, parent),
                 (Amount){.samples = row->self_count, .weight = row->self_size});
    }
    tree_sum(&totals);
    for (size_t i = 0; i < rows.len; i++) {
        rows.items[i].cumulative_count = totals.nodes[i].total.samples;
        rows.items[i].cumulative_size = totals.nodes[i].total.weight;
        class_rows_append(builder->table, &rows.items[i]);
    }
}

static void add_dump(Arena *scratch, const Model *model, RowId dump, void *context)
{
    const Builder *builder = context;
    HeapGraph graph = heap_graph_read(scratch, model, dump, HEAP_AS_PERFETTO);
    HeapTree objects = builder->tree_of(scratch, model, &graph);
    ClassTree tree = class_tree_fold(scratch, model, &graph, &objects, FOLD_BY_NAME);

    RowId first = builder->table->row_count;
    ClassRows rows = {0};
    for (uint32_t i = 0; i < tree.nodes.len; i++) {
        const ClassNode *node = &tree.nodes.items[i];
        ClassRow row = {.graph_sample_ts = heap_dump_ts(model, dump),
                        .upid = heap_dump_upid(model, dump),
                        .id = first + i,
                        .parent_id = node->parent == HEAP_NO_PARENT ? NO_ROW : first + node->parent,
                        .name = module_text(builder->strings, model, node->name),
                        .root_type = module_text(builder->strings, model, node->root_type),
                        .self_count = node->own.objects,
                        .self_size = node->own.bytes,
                        .heap_type = module_text(builder->strings, model, node->heap_type)};
        VEC_PUSH(scratch, &rows, row);
    }
    for (uint32_t i = 0; i < tree.nodes.len; i++) {
        if (tree.nodes.items[i].native_objects == 0)
            continue;
        ClassRow native =
            native_row(scratch, model, builder->strings, rows.items[i], &tree.nodes.items[i]);
        native.id = first + (RowId)rows.len;
        VEC_PUSH(scratch, &rows, native);
    }
    write_rows(scratch, builder, rows);
}

void class_rows_build(DerivedBuild *build, ObjectTree *tree_of)
{
    Builder builder = {.strings = derived_own_strings(build),
                       .table = build->result.tables[0],
                       .tree_of = tree_of};
    java_heap_each_dump(build->scratch, build->model, add_dump, &builder);
}
