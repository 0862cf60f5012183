/* What the importers of Java heaps share. One thread at a time. */
#pragma once

#include "model/heap_graph.h"

/* Longer names of classes and fields are cut, since each field repeats its class's name. */
enum { HEAP_MAX_NAME_LENGTH = 2048 };

/* Perfetto's numbers. Up to ROOT_THREAD_OBJECT they are hprof's too. */
typedef enum {
    ROOT_UNKNOWN,
    ROOT_JNI_GLOBAL,
    ROOT_JNI_LOCAL,
    ROOT_JAVA_FRAME,
    ROOT_NATIVE_STACK,
    ROOT_STICKY_CLASS,
    ROOT_THREAD_BLOCK,
    ROOT_MONITOR_USED,
    ROOT_THREAD_OBJECT,
    ROOT_INTERNED_STRING,
    ROOT_FINALIZING,
    ROOT_DEBUGGER,
    ROOT_REFERENCE_CLEANUP,
    ROOT_VM_INTERNAL,
    ROOT_JNI_MONITOR,
    ROOT_KIND_COUNT,
} HeapRootKind;

/* The trace processor treats the two sources differently, and queries written for it depend on
 * that: in the spelling of roots, and in native sizes. */
typedef enum { HEAP_FROM_TRACE, HEAP_FROM_HPROF } HeapOrigin;

/* Why each object of a dump is a root. */
typedef struct {
    uint8_t *marks; /* By object: zero, or one more than its kind. */
    StrId names[ROOT_KIND_COUNT + 1];
} HeapRoots;

HeapRoots heap_roots_new(Arena *arena, Model *model, size_t object_count, HeapOrigin origin);
/* An object that is a root in several ways keeps the most telling. `object` may be NO_ROW. */
void heap_roots_mark(HeapRoots *roots, uint32_t object, HeapRootKind kind);

/* NO_STR if it is none. */
static inline StrId heap_roots_name(const HeapRoots *roots, uint32_t object)
{
    return roots->names[roots->marks[object]];
}

/* The classes in an order where each follows its superclass. `superclasses` holds an index or
 * NO_ROW for each, and is changed to break any cycle. */
uint32_t *heap_order_classes(Arena *arena, uint32_t *superclasses, size_t count);

/* Appends a reference to the set of the object whose row will be appended next. */
static inline void heap_add_reference(Model *model, HeapObjectRow *owner, RowId owned, StrId field,
                                      StrId field_type)
{
    if (owner->reference_set_id == NO_ROW)
        owner->reference_set_id = heap_graph_reference_row_count(model);
    heap_graph_reference_append(model, &(HeapReferenceRow){owner->reference_set_id,
                                                           heap_graph_object_row_count(model),
                                                           owned, field, field_type});
}

/* Ends a dump whose objects are those from `dump.first_object_id` on. Adds its row, and fills in
 * the objects' reachable, root_distance and native_size. */
void heap_finish_dump(Arena *scratch, Model *model, HeapDumpRow dump, HeapOrigin origin);
