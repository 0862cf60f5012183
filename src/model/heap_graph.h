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
#define HEAP_FIELD_BITMAP_DENSITY "android.graphics.Bitmap.mDensity"
#define HEAP_FIELD_BITMAP_ID "android.graphics.Bitmap.mId"
#define HEAP_FIELD_BITMAP_SOURCE "android.graphics.Bitmap.mSourceId"
#define HEAP_FIELD_ACTIVITY_DESTROYED "android.app.Activity.mDestroyed"
#define HEAP_FIELD_WINDOW_DESTROYED "android.view.Window.mDestroyed"
#define HEAP_FIELD_VIEW_ATTACHMENTS "android.view.View.mWindowAttachCount"
#define HEAP_FIELD_QUEUE_QUITTING "android.os.MessageQueue.mQuitting"
#define HEAP_FIELD_MODEL_CLEARED "androidx.lifecycle.ViewModel.mCleared"
#define HEAP_FIELD_MODEL_IMPL_CLEARED                                                              \
    "androidx.lifecycle.viewmodel.internal.ViewModelImpl.isCleared"
#define HEAP_FIELD_WATCH_RETAINED "leakcanary.KeyedWeakReference.retainedUptimeMillis"
/* How the field's name ends in three libraries. */
#define HEAP_FIELD_FRAGMENT_CALLED ".app.Fragment.mCalled"

/* A name no longer than this is taken for one that R8 gave. */
enum { HEAP_LONGEST_R8_NAME = 2 };

/* Whether the field is one of those. Flags that R8 has renamed are kept too, where they are set,
 * since only a mapping file tells what they are. */
bool heap_graph_keeps_value(Bytes field);

/* How far superclasses are searched. */
enum { HEAP_MAX_INHERITANCE = 64 };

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

/* For going through an object's references, which start at its reference_set_id. */
static inline bool heap_graph_is_reference_of(const Model *model, RowId row, RowId owner)
{
    return row < heap_graph_reference_row_count(model) &&
           heap_graph_reference_owner_id(model, row) == owner;
}

/* The row of heap_graph_reference by which `owner` keeps `owned` alive, or NO_ROW.
 * This and the next search all of the owner's references. */
RowId heap_graph_find_reference(const Model *model, RowId owner, RowId owned);
/* The object in a field of this recorded or original name, or NO_ROW. `owner` may be NO_ROW. */
RowId heap_graph_follow(const Model *model, RowId owner, StrId field);
/* A field's entry in heap_graph_field_value, or CELL_NULL. `object` may be NO_ROW. */
int64_t heap_graph_field(const Model *model, RowId object, StrId field);
