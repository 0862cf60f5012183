#include "analysis/heap/leaks.h"

/* Every step of a Fragment's life sets mCalled, and the last takes its manager away. A new
 * Fragment has no manager either, but has not been called. */
static bool is_detached(Arena *arena, const Model *model, RowId fragment, Bytes called_field)
{
    Bytes class_name = bytes_take(called_field, bytes_find_last_byte(called_field, '.'));
    StrId manager =
        model_find(model, arena_printf(arena, "%.*s.mFragmentManager", BYTES_ARG(class_name)));
    return manager.index && heap_graph_follow(model, fragment, manager) == NO_ROW;
}

static int compare_leaks(const void *left, const void *right)
{
    const HeapLeak *a = left, *b = right;
    int order = COMPARE(b->retained_bytes, a->retained_bytes);
    return order ? order : COMPARE(a->object, b->object);
}

HeapLeaks heap_find_leaks(Arena *arena, const JavaHeap *heap)
{
    const Model *model = heap->model;
    HeapLeaks leaks = {0};
    for (RowId row = 0; row < heap_graph_field_value_row_count(model); row++) {
        HeapFieldValueRow field = heap_graph_field_value_row(model, row);
        uint32_t object = field.object_id - heap->graph.first;
        if (object >= heap->graph.count || !field.value || !java_heap_is_reachable(heap, object))
            continue;
        HeapLeak leak = {object, LEAK_ACTIVITY, retained_total(java_heap_retained(heap, object))};
        Bytes name = model_text(model, field.field_name);
        if (bytes_ends_with(name, HEAP_FIELD_FRAGMENT_CALLED) &&
            is_detached(arena, model, field.object_id, name))
            leak.kind = LEAK_FRAGMENT;
        else if (!bytes_is(name, HEAP_FIELD_ACTIVITY_DESTROYED))
            continue;
        VEC_PUSH(arena, &leaks, leak);
    }
    VEC_SORT(&leaks, compare_leaks);
    return leaks;
}
