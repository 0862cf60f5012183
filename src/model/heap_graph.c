#include "model/heap_graph.h"

typedef struct {
    StrId referent;
    StrId kinds[4];
} WeakNames;

static WeakNames find_weak_names(const Model *model, HeapRule rule)
{
    return (WeakNames){model_find(model, HEAP_REFERENT_FIELD),
                       {model_find(model, HEAP_KIND_WEAK), model_find(model, HEAP_KIND_FINALIZER),
                        model_find(model, HEAP_KIND_PHANTOM),
                        rule == HEAP_STRICT ? model_find(model, HEAP_KIND_FINAL) : NO_STR}};
}

static bool retains(const Model *model, const WeakNames *names, RowId owner, StrId field)
{
    if (LIKELY(!str_same(field, names->referent) || !field.index))
        return true;
    StrId kind = heap_graph_class_kind(model, heap_graph_object_type_id(model, owner));
    for (size_t i = 0; kind.index && i < COUNT_OF(names->kinds); i++)
        if (str_same(kind, names->kinds[i]))
            return false;
    return true;
}

static void read_references(Arena *arena, const Model *model, HeapRule rule, HeapGraph *graph)
{
    const Table *table = heap_graph_reference_table(model);
    RowId row = table_lower_bound(table, heap_graph_reference_column_owner_id, graph->first);
    RowId end =
        table_lower_bound(table, heap_graph_reference_column_owner_id, graph->first + graph->count);
    graph->starts = ARENA_ARRAY(arena, uint32_t, (size_t)graph->count + 1);
    graph->targets = ARENA_ARRAY(arena, uint32_t, end - row);

    WeakNames names = find_weak_names(model, rule);
    Cell owners[BLOCK_ROWS], owned[BLOCK_ROWS], fields[BLOCK_ROWS];
    for (uint32_t kept = 0, count; row < end; row += count) {
        count = MIN_OF(end - row, (RowId)BLOCK_ROWS);
        table_read(table, heap_graph_reference_column_owner_id, row, count, owners);
        table_read(table, heap_graph_reference_column_owned_id, row, count, owned);
        table_read(table, heap_graph_reference_column_field_name, row, count, fields);
        for (size_t i = 0; i < count; i++) {
            RowId owner = (RowId)owners[i];
            if (owned[i] == CELL_NULL || !retains(model, &names, owner, cell_to_text(fields[i])))
                continue;
            graph->targets[kept++] = (RowId)owned[i] - graph->first;
            graph->starts[owner - graph->first + 1]++;
        }
    }
    for (uint32_t object = 0; object < graph->count; object++)
        graph->starts[object + 1] += graph->starts[object];
}

HeapGraph heap_graph_read(Arena *arena, const Model *model, RowId dump, HeapRule rule)
{
    HeapGraph graph = {heap_dump_first_object_id(model, dump),
                       (uint32_t)heap_dump_object_count(model, dump)};
    read_references(arena, model, rule, &graph);
    for (uint32_t object = 0; object < graph.count; object++)
        if (heap_graph_object_root_type(model, graph.first + object).index)
            VEC_PUSH(arena, &graph.roots, object);
    return graph;
}

static void reach(HeapTree *tree, uint32_t object, uint32_t parent)
{
    if (tree->parents[object] != HEAP_UNREACHED)
        return;
    tree->parents[object] = parent;
    tree->order[tree->count++] = object;
}

HeapTree heap_graph_shortest_paths(Arena *arena, const HeapGraph *graph)
{
    HeapTree tree = {.order = ARENA_ARRAY(arena, uint32_t, graph->count),
                     .parents = ARENA_ARRAY(arena, uint32_t, graph->count)};
    for (uint32_t object = 0; object < graph->count; object++)
        tree.parents[object] = HEAP_UNREACHED;
    for (size_t i = 0; i < graph->roots.len; i++)
        reach(&tree, graph->roots.items[i], HEAP_NO_PARENT);
    for (uint32_t i = 0; i < tree.count; i++) {
        uint32_t owner = tree.order[i];
        for (uint32_t edge = graph->starts[owner]; edge < graph->starts[owner + 1]; edge++)
            reach(&tree, graph->targets[edge], owner);
    }
    return tree;
}

RowId heap_graph_find_reference(const Model *model, RowId owner, RowId owned)
{
    WeakNames names = find_weak_names(model, HEAP_STRICT);
    for (RowId row = heap_graph_object_reference_set_id(model, owner);
         heap_graph_is_reference_of(model, row, owner); row++) {
        if (heap_graph_reference_owned_id(model, row) == owned &&
            retains(model, &names, owner, heap_graph_reference_field_name(model, row)))
            return row;
    }
    return NO_ROW;
}

RowId heap_graph_follow(const Model *model, RowId owner, StrId field)
{
    if (owner == NO_ROW || !field.index)
        return NO_ROW;
    for (RowId row = heap_graph_object_reference_set_id(model, owner);
         heap_graph_is_reference_of(model, row, owner); row++) {
        if (str_same(heap_graph_reference_field_name(model, row), field) ||
            str_same(heap_graph_reference_deobfuscated_field_name(model, row), field))
            return heap_graph_reference_owned_id(model, row);
    }
    return NO_ROW;
}

int64_t heap_graph_field(const Model *model, RowId object, StrId field)
{
    const Table *table = heap_graph_field_value_table(model);
    for (RowId row = table_lower_bound(table, heap_graph_field_value_column_object_id, object);
         row < table->row_count && heap_graph_field_value_object_id(model, row) == object; row++) {
        if (str_same(heap_graph_field_value_field_name(model, row), field))
            return heap_graph_field_value_value(model, row);
    }
    return CELL_NULL;
}

bool heap_graph_keeps_value(Bytes field)
{
    static const char *const kept[] = {
        HEAP_FIELD_REGISTRY_SIZE,      HEAP_FIELD_BITMAP_WIDTH,     HEAP_FIELD_BITMAP_HEIGHT,
        HEAP_FIELD_ACTIVITY_DESTROYED, HEAP_FIELD_WINDOW_DESTROYED, HEAP_FIELD_VIEW_ATTACHMENTS,
        HEAP_FIELD_QUEUE_QUITTING,     HEAP_FIELD_MODEL_CLEARED,    HEAP_FIELD_MODEL_IMPL_CLEARED,
        HEAP_FIELD_WATCH_RETAINED,     HEAP_FIELD_BITMAP_DENSITY,   HEAP_FIELD_BITMAP_ID,
        HEAP_FIELD_BITMAP_SOURCE};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (bytes_is(field, kept[i]))
            return true;
    return bytes_ends_with(field, HEAP_FIELD_FRAGMENT_CALLED);
}
