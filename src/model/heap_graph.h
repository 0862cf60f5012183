/* One Java heap dump as a graph. Objects are numbered from zero: an object's row is `first` plus
 * its number. Importers append a dump's objects together, and references in order of owner.
 * A graph is a snapshot that any thread may read. */
#pragma once

#include "model/schema_heap.h"

#define HEAP_REFERENT_FIELD "java.lang.ref.Reference.referent"
#define HEAP_KIND_SOFT "KIND_SOFT_REFERENCE"
#define HEAP_KIND_WEAK "KIND_WEAK_REFERENCE"
#define HEAP_KIND_FINALIZER "KIND_FINALIZER_REFERENCE"
#define HEAP_KIND_FINAL "KIND_FINAL_REFERENCE" /* A JVM's finalizer reference. */
#define HEAP_KIND_PHANTOM "KIND_PHANTOM_REFERENCE"

/* What heap_graph_field_value keeps. */
#define HEAP_FIELD_REGISTRY_SIZE "libcore.util.NativeAllocationRegistry.size"
#define HEAP_FIELD_BITMAP_WIDTH "android.graphics.Bitmap.mWidth"
#define HEAP_FIELD_BITMAP_HEIGHT "android.graphics.Bitmap.mHeight"
#define HEAP_FIELD_ACTIVITY_DESTROYED "android.app.Activity.mDestroyed"
/* How the field's name ends in three libraries. */
#define HEAP_FIELD_FRAGMENT_CALLED ".app.Fragment.mCalled"

/* The references that keep an object alive: all but the referents of weak, phantom and
 * finalizer references. */
typedef struct {
    RowId first;
    uint32_t count;
    uint32_t *starts; /* Object n refers to targets[starts[n]] up to targets[starts[n + 1]]. */
    uint32_t *targets;
    VEC(uint32_t) roots;
} HeapGraph;

#define HEAP_NO_PARENT UINT32_MAX
#define HEAP_UNREACHED (UINT32_MAX - 1)

/* A forest over the reachable objects. */
typedef struct {
    uint32_t *order; /* Each after its parent. */
    uint32_t count;
    uint32_t *parents; /* By object: an object, HEAP_NO_PARENT or HEAP_UNREACHED. */
} HeapTree;

/* Perfetto knows Android's finalizer references but follows a JVM's. The tables that are named
 * after its own do the same, so that a query gives one answer in both. */
typedef enum { HEAP_STRICT, HEAP_AS_PERFETTO } HeapRule;

/* `dump` is a row of heap_dump that has objects. Takes 4 bytes an object and a reference. */
HeapGraph heap_graph_read(Arena *arena, const Model *model, RowId dump, HeapRule rule);

/* Each object's parent on a shortest path from a root. Earlier roots and fields win ties. */
HeapTree heap_graph_shortest_paths(Arena *arena, const HeapGraph *graph);

/* The row of heap_graph_reference by which `owner` keeps `owned` alive, or NO_ROW.
 * This and the next search all of the owner's references. */
RowId heap_graph_find_reference(const Model *model, RowId owner, RowId owned);
/* The object in a field, or NO_ROW. `owner` may be NO_ROW. */
RowId heap_graph_follow(const Model *model, RowId owner, StrId field);
/* A field's entry in heap_graph_field_value, or CELL_NULL. `object` may be NO_ROW. */
int64_t heap_graph_field(const Model *model, RowId object, StrId field);
