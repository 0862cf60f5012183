#include "analysis/heap/histogram.h"

#include "analysis/heap/loaders.h"
#include "model/heap_names.h"

typedef enum { KEY_NAME_AND_LOADER_KIND, KEY_NAME_AND_LOADER, KEY_TYPE } KeyKind;

typedef struct {
    Arena *arena;
    const Model *model;
    KeyKind key;
    Histogram histogram;
    IntMap indexes, index_of_type;
    RowId last_class;
    uint32_t last_index;
} Counter;

static uint32_t find_index(Counter *counter, RowId type)
{
    const Model *model = counter->model;
    StrId name = heap_names_class(model, type);
    uint32_t loader = counter->key == KEY_NAME_AND_LOADER
                          ? heap_graph_class_classloader_id(model, type) + 1
                          : loader_kind(model, type).index;
    bool is_new;
    uint64_t *index =
        intmap_slot(counter->arena, &counter->indexes,
                    counter->key == KEY_TYPE ? type : intmap_pair(loader, name.index), &is_new);
    if (is_new) {
        *index = counter->histogram.classes.len;
        VEC_PUSH(counter->arena, &counter->histogram.classes,
                 (ClassTotals){.name = name, .type = type});
    }
    return (uint32_t)*index;
}

static uint32_t class_index(Counter *counter, RowId object)
{
    RowId type = heap_graph_object_type_id(counter->model, object);
    if (type == counter->last_class)
        return counter->last_index;
    bool is_new;
    uint64_t *index = intmap_slot(counter->arena, &counter->index_of_type, type, &is_new);
    if (is_new)
        *index = find_index(counter, type);
    counter->last_class = type;
    return counter->last_index = (uint32_t)*index;
}

/* `heap` may be NULL. */
static Counter count_objects(Arena *arena, const Model *model, RowId dump, const JavaHeap *heap,
                             KeyKind key)
{
    Counter counter = {arena, model, key, .last_class = NO_ROW};
    Histogram *histogram = &counter.histogram;
    VEC_RESERVE(arena, &histogram->classes, 1);
    RowId first = heap_dump_first_object_id(model, dump);
    RowId end = first + (RowId)heap_dump_object_count(model, dump);
    for (RowId row = first; row < end; row++) {
        uint32_t index = class_index(&counter, row);
        ClassTotals *totals = &histogram->classes.items[index];
        bool reachable = heap ? java_heap_is_reachable(heap, row - first)
                              : heap_graph_object_reachable(model, row);
        retained_add(reachable ? &totals->own : &totals->unreachable,
                     (Retained){heap_graph_object_self_size(model, row),
                                heap_graph_object_native_size(model, row), 1});
    }
    for (size_t i = 0; i < histogram->classes.len; i++) {
        retained_add(&histogram->reachable, histogram->classes.items[i].own);
        retained_add(&histogram->unreachable, histogram->classes.items[i].unreachable);
    }
    return counter;
}

Histogram histogram_of_dump(Arena *arena, const Model *model, RowId dump)
{
    return count_objects(arena, model, dump, NULL, KEY_NAME_AND_LOADER_KIND).histogram;
}

Bytes histogram_lasting_name(Arena *arena, const Model *model, const ClassTotals *totals)
{
    return loader_label(arena, model, totals->name, loader_kind(model, totals->type));
}

/* The objects in an order where each is followed at once by all that it dominates. */
static uint32_t *nested_order(Arena *arena, const JavaHeap *heap)
{
    const HeapTree *tree = &heap->dominators;
    uint32_t *nested = ARENA_ARRAY(arena, uint32_t, tree->count);
    uint32_t *next_child = ARENA_ARRAY(arena, uint32_t, heap->graph.count), next_top = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t object = tree->order[i], parent = tree->parents[object];
        uint32_t *place = parent == HEAP_NO_PARENT ? &next_top : &next_child[parent];
        nested[*place] = object;
        next_child[object] = *place + 1;
        *place += heap->retained_objects[object];
    }
    return nested;
}

static void add_retained(Counter *counter, const JavaHeap *heap)
{
    Arena *scratch = arena_new(counter->arena);
    const uint32_t *nested = nested_order(scratch, heap);
    uint32_t *counted_until = ARENA_ARRAY(scratch, uint32_t, counter->histogram.classes.len);
    for (uint32_t i = 0; i < heap->dominators.count; i++) {
        uint32_t index = class_index(counter, heap->graph.first + nested[i]);
        if (i < counted_until[index])
            continue;
        Retained retained = java_heap_retained(heap, nested[i]);
        retained_add(&counter->histogram.classes.items[index].retained, retained);
        counted_until[index] = i + retained.objects;
    }
    arena_free(scratch);
}

static int compare_sizes(const void *left, const void *right)
{
    const ClassTotals *a = left, *b = right;
    int order = COMPARE(retained_total(b->own), retained_total(a->own));
    order = order ? order : COMPARE(a->name.index, b->name.index);
    return order ? order : COMPARE(a->type, b->type);
}

static int compare_retained(const void *left, const void *right)
{
    const ClassTotals *a = left, *b = right;
    int order = COMPARE(retained_total(b->retained), retained_total(a->retained));
    return order ? order : compare_sizes(left, right);
}

static int compare_counts(const void *left, const void *right)
{
    const ClassTotals *a = left, *b = right;
    int order = COMPARE(b->own.objects, a->own.objects);
    return order ? order : compare_sizes(left, right);
}

static void mark_namesakes(Arena *arena, Histogram *histogram)
{
    IntMap counts = {0};
    for (size_t i = 0; i < histogram->classes.len; i++)
        ++*intmap_slot(arena, &counts, histogram->classes.items[i].name.index, NULL);
    for (size_t i = 0; i < histogram->classes.len; i++)
        histogram->classes.items[i].has_namesake =
            intmap_get(&counts, histogram->classes.items[i].name.index, 0) > 1;
    intmap_release(arena, &counts);
}

Histogram histogram_of_heap(Arena *arena, const JavaHeap *heap, HistogramOrder order)
{
    static int (*const comparisons[])(const void *, const void *) = {
        [BY_RETAINED] = compare_retained, [BY_SIZE] = compare_sizes, [BY_COUNT] = compare_counts};
    Counter counter = count_objects(arena, heap->model, heap->dump, heap, KEY_NAME_AND_LOADER);
    add_retained(&counter, heap);
    mark_namesakes(arena, &counter.histogram);
    VEC_SORT(&counter.histogram.classes, comparisons[order]);
    return counter.histogram;
}

Histogram histogram_by_type(Arena *arena, const JavaHeap *heap)
{
    Counter counter = count_objects(arena, heap->model, heap->dump, heap, KEY_TYPE);
    add_retained(&counter, heap);
    return counter.histogram;
}

const RowColumn histogram_columns[HISTOGRAM_COLUMN_COUNT] = {
    {"class", "Class"},
    {"objects", "Objects", UNIT_COUNT},
    {"self_bytes", "Self", UNIT_BYTES},
    {"native_bytes", "Native", UNIT_BYTES},
    {"retained_bytes", "Retained", UNIT_BYTES},
    {"retained_objects", ""},
    {"unreachable_objects", ""},
    {"unreachable_bytes", ""},
};

static Bytes label_of(Arena *arena, const Model *model, const ClassTotals *totals)
{
    Bytes name = java_heap_name(model, totals->name);
    RowId loader = heap_graph_class_classloader_id(model, totals->type);
    if (!totals->has_namesake)
        return name;
    return bytes_of(
        loader == NO_ROW
            ? arena_printf(arena, "%.*s" HISTOGRAM_BOOT_LOADER, BYTES_ARG(name))
            : arena_printf(arena, "%.*s" HISTOGRAM_LOADER "%u)", BYTES_ARG(name), loader));
}

void histogram_values(Arena *arena, const Model *model, const ClassTotals *totals,
                      Value values[HISTOGRAM_COLUMN_COUNT])
{
    const Value row[HISTOGRAM_COLUMN_COUNT] = {
        value_text(label_of(arena, model, totals)),
        value_int(totals->own.objects),
        value_int(totals->own.bytes),
        value_int(totals->own.native_bytes),
        value_int(retained_total(totals->retained)),
        value_int(totals->retained.objects),
        value_int(totals->unreachable.objects),
        value_int(totals->unreachable.bytes),
    };
    memcpy(values, row, sizeof row);
}
