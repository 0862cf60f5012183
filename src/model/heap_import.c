#include "model/heap_import.h"

HeapRoots heap_roots_new(Arena *arena, Model *model, size_t object_count, HeapOrigin origin)
{
    static const char *const names[ROOT_KIND_COUNT] = {
        "UNKNOWN",      "JNI_GLOBAL",   "JNI_LOCAL",         "JAVA_FRAME",    "NATIVE_STACK",
        "STICKY_CLASS", "THREAD_BLOCK", "MONITOR_USED",      "THREAD_OBJECT", "INTERNED_STRING",
        "FINALIZING",   "DEBUGGER",     "REFERENCE_CLEANUP", "VM_INTERNAL",   "JNI_MONITOR",
    };
    HeapRoots roots = {ARENA_ARRAY(arena, uint8_t, object_count)};
    const char *prefix = origin == HEAP_FROM_TRACE ? "ROOT_" : "";
    for (size_t kind = 0; kind < ROOT_KIND_COUNT; kind++)
        roots.names[kind + 1] =
            model_intern_cstring(model, arena_printf(arena, "%s%s", prefix, names[kind]));
    return roots;
}

void heap_roots_mark(HeapRoots *roots, uint32_t object, HeapRootKind kind)
{
    static const uint8_t ranks[ROOT_KIND_COUNT] = {
        [ROOT_STICKY_CLASS] = 3, [ROOT_JNI_GLOBAL] = 2, [ROOT_JNI_LOCAL] = 1};
    if (object == NO_ROW)
        return;
    uint8_t *mark = &roots->marks[object];
    if (*mark == 0 || ranks[kind] > ranks[*mark - 1])
        *mark = (uint8_t)(kind + 1);
}

uint32_t *heap_order_classes(Arena *arena, uint32_t *superclasses, size_t count)
{
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
    uint32_t *climbs = ARENA_ARRAY(arena, uint32_t, count); /* Which climb first met each. */
    size_t placed = 0;
    for (uint32_t start = 0; start < count; start++) {
        size_t length = 0;
        for (uint32_t at = start; at != NO_ROW && !climbs[at]; at = superclasses[at]) {
            climbs[at] = start + 1;
            length++;
            if (superclasses[at] != NO_ROW && climbs[superclasses[at]] == start + 1)
                superclasses[at] = NO_ROW;
        }
        placed += length;
        for (uint32_t at = start, step = 1; step <= length; at = superclasses[at], step++)
            order[placed - step] = at;
    }
    return order;
}

static void mark_reachable(Arena *scratch, Model *model, RowId dump)
{
    HeapGraph graph = heap_graph_read(scratch, model, dump, HEAP_AS_PERFETTO);
    HeapTree tree = heap_graph_shortest_paths(scratch, &graph);
    /* Each parent gives way to a distance, after which its children still need only that. */
    uint32_t *distances = tree.parents;
    for (uint32_t i = 0; i < tree.count; i++) {
        uint32_t object = tree.order[i], parent = tree.parents[object];
        distances[object] = parent == HEAP_NO_PARENT ? 0 : distances[parent] + 1;
    }
    for (uint32_t object = 0; object < graph.count; object++) {
        bool reachable = distances[object] != HEAP_UNREACHED;
        heap_graph_object_set_reachable(model, graph.first + object, reachable);
        heap_graph_object_set_root_distance(model, graph.first + object,
                                            reachable ? (int64_t)distances[object] : -1);
    }
}

/* Android frees an object's native memory through a Cleaner whose referent is the object, and
 * whose thunk is an inner object of the NativeAllocationRegistry that knows the size. */
static void add_native_sizes(Arena *scratch, Model *model, RowId first, HeapOrigin origin)
{
    enum { FROM_MALLOC_FLAG = 1 };
    StrId cleaner = model_find(model, "sun.misc.Cleaner");
    StrId referent = model_find(model, HEAP_REFERENT_FIELD);
    StrId next = model_find(model, "sun.misc.Cleaner.next");
    StrId thunk_field = model_find(model, "sun.misc.Cleaner.thunk");
    StrId outer = model_find(model, "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0");
    StrId size_field = model_find(model, HEAP_FIELD_REGISTRY_SIZE);
    if (!cleaner.index || !size_field.index)
        return;
    IntMap registries = {0}; /* By thunk, so that none is searched twice. */
    for (RowId row = first; row < heap_graph_object_row_count(model); row++) {
        if (!str_same(heap_graph_class_name(model, heap_graph_object_type_id(model, row)), cleaner))
            continue;
        RowId object = heap_graph_follow(model, row, referent);
        RowId thunk = heap_graph_follow(model, row, thunk_field);
        bool is_new, has_run = heap_graph_follow(model, row, next) == row;
        uint64_t *registry = intmap_slot(scratch, &registries, thunk, &is_new);
        if (is_new)
            *registry = heap_graph_follow(model, thunk, outer);
        int64_t size = heap_graph_field(model, (RowId)*registry, size_field);
        if (object == NO_ROW || size <= 0 || (has_run && origin == HEAP_FROM_TRACE))
            continue;
        if (origin == HEAP_FROM_TRACE)
            size &= ~(int64_t)FROM_MALLOC_FLAG;
        heap_graph_object_set_native_size(
            model, object, wrapping_add(heap_graph_object_native_size(model, object), size));
    }
}

void heap_finish_dump(Arena *scratch, Model *model, HeapDumpRow dump, HeapOrigin origin)
{
    dump.object_count = heap_graph_object_row_count(model) - dump.first_object_id;
    Arena *arena = arena_new(scratch);
    mark_reachable(arena, model, heap_dump_append(model, &dump));
    add_native_sizes(arena, model, dump.first_object_id, origin);
    arena_free(arena);
}
