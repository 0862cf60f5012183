/* One object with its fields, for `sonde object` and the page. It shows contents. */
#pragma once

#include "analysis/heap/java_heap.h"
#include "analysis/heap/values.h"
#include "codec/document.h"

/* A few words on what an object holds: a string's text, a boxed number, an array's length. */
Value object_preview(Arena *arena, const HeapValues *values, RowId object);

/* `object` is a row of heap_graph_object in the heap's dump. At most `most` elements of an array
 * are listed. */
Document *object_view(Arena *arena, const JavaHeap *heap, const HeapContents *contents,
                      RowId object, size_t most);
