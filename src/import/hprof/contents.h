/* The values in an hprof's objects: where they lie, and leaving them out of a copy. */
#pragma once

#include "base/out.h"
#include "import/hprof/classes.h"
#include "model/heap_contents.h"

/* By row of heap_graph_class, once the classes are resolved. */
HeapLayout *hprof_layouts(Arena *arena, HprofClasses *classes);
HeapData hprof_data(const HprofRecord *record, size_t id_size);

/* Writes the file with zeros for every value but those that the model keeps, so that the copy gives
 * the same tables. What the reader cannot make sense of is left out too. */
bool hprof_write_blank(Arena *scratch, const Model *model, const HeapContents *contents, Out *out,
                       Error *err);
/* Whether that wrote this record, to mark its copy. */
bool hprof_is_blank_mark(const HprofRecord *record);
