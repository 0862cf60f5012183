/* One dump of a Java heap, with what each object keeps alive. Objects go by their numbers in the
 * graph. Once made it is constant, and any thread may read it. */
#pragma once

#include "model/derived.h"
#include "model/heap_graph.h"

/* An object and all that only it keeps alive. Zeros if it is unreachable. */
typedef struct {
    int64_t bytes, native_bytes;
    uint32_t objects;
} Retained;

typedef struct {
    const Model *model;
    RowId dump;
    HeapGraph graph;
    HeapTree dominators;
    int64_t *retained_bytes, *retained_native; /* The second is NULL if no object has any. */
    uint32_t *retained_objects;
} JavaHeap;

extern const Derivation java_heaps;

/* As the commands and pages show it, by HEAP_STRICT. `dump` is a row of heap_dump. */
const JavaHeap *java_heap_of(const Model *model, RowId dump);
/* One that is not kept with the model, for going through every dump. */
JavaHeap *java_heap_new(Arena *arena, const Model *model, RowId dump, HeapRule rule);

/* The dump that `--app` and `--dump` mean: by default the last of the process with the most
 * objects. `app` may be NULL and `number` zero. NO_ROW on failure. */
RowId java_heap_choose(Arena *arena, const Model *model, const char *app, int64_t number,
                       Error *err);

/* Calls `visit` for every Java dump, with an arena that is freed after each. */
void java_heap_each_dump(Arena *arena, const Model *model,
                         void (*visit)(Arena *scratch, const Model *model, RowId dump,
                                       void *context),
                         void *context);

static inline Retained java_heap_retained(const JavaHeap *heap, uint32_t object)
{
    return (Retained){heap->retained_bytes[object],
                      heap->retained_native ? heap->retained_native[object] : 0,
                      heap->retained_objects[object]};
}

static inline int64_t retained_total(Retained retained)
{
    return wrapping_add(retained.bytes, retained.native_bytes);
}

static inline void retained_add(Retained *sum, Retained part)
{
    sum->bytes = wrapping_add(sum->bytes, part.bytes);
    sum->native_bytes = wrapping_add(sum->native_bytes, part.native_bytes);
    sum->objects += part.objects;
}

static inline bool java_heap_is_reachable(const JavaHeap *heap, uint32_t object)
{
    return heap->dominators.parents[object] != HEAP_UNREACHED;
}

/* For people; "[unknown]" if the dump lost it. */
Bytes java_heap_name(const Model *model, StrId name);
Bytes java_heap_class_name(const Model *model, RowId object);

/* The size of its pixels. */
int64_t java_heap_bitmap_size(const Model *model, RowId bitmap);
/* Fails unless the dump has this row of heap_graph_object. */
bool java_heap_check_object(const JavaHeap *heap, int64_t id, Error *err);

/* Shortest paths, with ties between roots going to the first class by name, so that two dumps of
 * one program give the same paths. */
HeapTree java_heap_shortest_paths(Arena *arena, const Model *model, const HeapGraph *graph);
/* The same by the names that were recorded, even where a map has restored others. */
HeapTree java_heap_paths_as_perfetto(Arena *arena, const Model *model, const HeapGraph *graph);

/* Keeps the `limit` objects with the most bytes, largest first. */
typedef struct {
    uint32_t object;
    int64_t bytes;
} RankedObject;

typedef struct {
    size_t limit;
    VEC(RankedObject) best;
    bool is_full;
    int64_t threshold;
} ObjectRanking;

void object_ranking_offer(Arena *arena, ObjectRanking *ranking, uint32_t object, int64_t bytes);
/* Call this before reading `best`. */
void object_ranking_finish(ObjectRanking *ranking);
