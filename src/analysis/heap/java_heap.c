#include "analysis/heap/java_heap.h"

#include <inttypes.h>

#include "analysis/facts/app.h"
#include "analysis/heap/dominators.h"
#include "analysis/heap/dumps.h"
#include "model/heap_names.h"
#include "model/notes.h"

static void read_own_sizes(Arena *arena, JavaHeap *heap)
{
    const HeapGraph *graph = &heap->graph;
    heap->retained_bytes = ARENA_ARRAY(arena, int64_t, graph->count);
    heap->retained_objects = ARENA_ARRAY(arena, uint32_t, graph->count);
    for (uint32_t object = 0; object < graph->count; object++) {
        if (!java_heap_is_reachable(heap, object))
            continue;
        heap->retained_objects[object] = 1;
        heap->retained_bytes[object] =
            heap_graph_object_self_size(heap->model, graph->first + object);
        int64_t native = heap_graph_object_native_size(heap->model, graph->first + object);
        if (LIKELY(native == 0))
            continue;
        if (!heap->retained_native)
            heap->retained_native = ARENA_ARRAY(arena, int64_t, graph->count);
        heap->retained_native[object] = native;
    }
}

JavaHeap *java_heap_new(Arena *arena, const Model *model, RowId dump, HeapRule rule)
{
    JavaHeap *heap = ARENA_NEW(arena, JavaHeap);
    HeapGraph graph = heap_graph_read(arena, model, dump, rule);
    *heap = (JavaHeap){model, dump, graph, heap_dominators(arena, &graph)};
    read_own_sizes(arena, heap);
    int64_t *bytes = heap->retained_bytes, *native = heap->retained_native;
    for (uint32_t i = heap->dominators.count; i-- > 0;) {
        uint32_t object = heap->dominators.order[i], parent = heap->dominators.parents[object];
        if (parent == HEAP_NO_PARENT)
            continue;
        heap->retained_objects[parent] += heap->retained_objects[object];
        bytes[parent] = wrapping_add(bytes[parent], bytes[object]);
        if (native)
            native[parent] = wrapping_add(native[parent], native[object]);
    }
    return heap;
}

static bool build_heap(DerivedBuild *build, Error *err)
{
    (void)err;
    const RowId *dump = build->context;
    build->result.value = java_heap_new(build->arena, build->model, *dump, HEAP_STRICT);
    return true;
}

const Derivation java_heaps = {.build = build_heap};

const JavaHeap *java_heap_of(const Model *model, RowId dump)
{
    DerivedRequest request = {
        .derivation = &java_heaps, .key = {(const uint8_t *)&dump, sizeof dump}, .context = &dump};
    return derived_need(model, request)->value;
}

static void explain_no_heap(const Model *model, const char *app, Error *err)
{
    if (heap_is_in(model, HEAP_JAVA)) {
        error_set(err, ERROR_NOT_FOUND, "the recording has no Java heap dump of %s", app);
        error_hint(err, "`sonde summary` lists the processes that were dumped.");
        return;
    }
    error_set(err, ERROR_NOT_FOUND, "the recording (%.*s) holds no Java heap dump",
              BYTES_ARG(notes_text(model, METADATA_FORMAT_TITLE)));
    error_hint(err, heap_is_in(model, HEAP_NATIVE)
                        ? "It holds a native heap profile, which `sonde report` shows."
                        : "`sonde summary` shows what it holds. `sonde heap --java` records one.");
}

RowId java_heap_choose(Arena *arena, const Model *model, const char *app, int64_t number,
                       Error *err)
{
    const bool *in_app = app ? app_select(arena, model, app, err) : NULL;
    if (app && !in_app)
        return NO_ROW;
    HeapList list = heap_list(arena, model, HEAP_JAVA, in_app);
    if (list.series.len == 0) {
        explain_no_heap(model, app, err);
        return NO_ROW;
    }
    if (number != 0 && !heap_check_dump(&list, number, err))
        return NO_ROW;
    RowId chosen = NO_ROW;
    for (size_t i = 0; i < list.series.len; i++) {
        const HeapSeries *series = &list.series.items[i];
        if ((size_t)number > series->dumps.len)
            continue;
        RowId dump = number ? series->dumps.items[number - 1] : VEC_LAST(&series->dumps);
        if (chosen == NO_ROW ||
            heap_dump_object_count(model, dump) > heap_dump_object_count(model, chosen))
            chosen = dump;
    }
    return chosen;
}

void java_heap_each_dump(Arena *arena, const Model *model,
                         void (*visit)(Arena *scratch, const Model *model, RowId dump,
                                       void *context),
                         void *context)
{
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++) {
        if (heap_dump_first_object_id(model, dump) == NO_ROW)
            continue;
        Arena *scratch = arena_new(arena);
        visit(scratch, model, dump, context);
        arena_free(scratch);
    }
}

Bytes java_heap_name(const Model *model, StrId name)
{
    return name.index ? model_text(model, name) : BYTES("[unknown]");
}

Bytes java_heap_class_name(const Model *model, RowId object)
{
    return java_heap_name(model, heap_names_class(model, heap_graph_object_type_id(model, object)));
}

/* Before Android 8 the pixels are an array, which native code holds as well. */
int64_t java_heap_bitmap_size(const Model *model, RowId bitmap)
{
    RowId pixels =
        heap_graph_follow(model, bitmap, model_find(model, "android.graphics.Bitmap.mBuffer"));
    return pixels == NO_ROW ? heap_graph_object_native_size(model, bitmap)
                            : heap_graph_object_self_size(model, pixels);
}

bool java_heap_check_object(const JavaHeap *heap, int64_t id, Error *err)
{
    return (id >= heap->graph.first && id - heap->graph.first < heap->graph.count) ||
           error_set(err, ERROR_NOT_FOUND,
                     "the dump has no object %" PRId64 "\n"
                     "Ids are those of heap_graph_object, as `sonde summary` shows them.",
                     id);
}

typedef struct {
    Bytes name;
    uint32_t object;
} NamedRoot;

static int compare_roots(const void *left, const void *right)
{
    const NamedRoot *a = left, *b = right;
    int order = a->name.ptr == b->name.ptr ? 0 : bytes_compare(a->name, b->name);
    return order ? order : COMPARE(a->object, b->object);
}

static HeapTree paths_by_name(Arena *arena, const Model *model, const HeapGraph *graph,
                              Bytes (*name_of)(const Model *model, RowId object))
{
    VEC(NamedRoot) roots = {0};
    for (size_t i = 0; i < graph->roots.len; i++) {
        uint32_t root = graph->roots.items[i];
        VEC_PUSH(arena, &roots, (NamedRoot){name_of(model, graph->first + root), root});
    }
    VEC_SORT(&roots, compare_roots);
    HeapGraph sorted = *graph;
    sorted.roots.items = ARENA_ARRAY(arena, uint32_t, roots.len);
    for (size_t i = 0; i < roots.len; i++)
        sorted.roots.items[i] = roots.items[i].object;
    VEC_RELEASE(arena, &roots);
    return heap_graph_shortest_paths(arena, &sorted);
}

HeapTree java_heap_shortest_paths(Arena *arena, const Model *model, const HeapGraph *graph)
{
    return paths_by_name(arena, model, graph, java_heap_class_name);
}

static Bytes recorded_class_name(const Model *model, RowId object)
{
    return model_text(model,
                      heap_graph_class_name(model, heap_graph_object_type_id(model, object)));
}

HeapTree java_heap_paths_as_perfetto(Arena *arena, const Model *model, const HeapGraph *graph)
{
    return paths_by_name(arena, model, graph, recorded_class_name);
}

static int compare_ranked(const void *left, const void *right)
{
    const RankedObject *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->object, b->object);
}

void object_ranking_finish(ObjectRanking *ranking)
{
    VEC_SORT(&ranking->best, compare_ranked);
    ranking->best.len = MIN_OF(ranking->best.len, ranking->limit);
}

void object_ranking_offer(Arena *arena, ObjectRanking *ranking, uint32_t object, int64_t bytes)
{
    if (ranking->limit == 0 || (ranking->is_full && bytes <= ranking->threshold))
        return;
    VEC_PUSH(arena, &ranking->best, (RankedObject){object, bytes});
    if (ranking->best.len / 2 < ranking->limit)
        return;
    object_ranking_finish(ranking);
    ranking->is_full = true;
    ranking->threshold = VEC_LAST(&ranking->best).bytes;
}
