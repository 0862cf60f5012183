/* Memory that an app could do without while holding the same data. It shows contents. */
#pragma once

#include "analysis/heap/java_heap.h"
#include "codec/document.h"
#include "model/heap_contents.h"

/* The totals, and the `most` largest of each kind. NULL if the contents are absent. */
Document *heap_waste(Arena *arena, const JavaHeap *heap, const HeapContents *contents, size_t most,
                     Error *err);
