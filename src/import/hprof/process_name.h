/* The format does not say which process was dumped, but Android keeps that name in the heap. It is
 * the one piece of an hprof's contents that goes into a table. */
#pragma once

#include "import/hprof/records.h"
#include "model/heap_graph.h"

enum { HPROF_LONGEST_PROCESS_NAME = 255 };

/* The row of heap_graph_object of the array that has the name's characters, or NO_ROW. */
RowId hprof_find_process_name(const Model *model);
/* Empty unless the array holds what could be the name of an Android process. */
Bytes hprof_read_process_name(Arena *arena, const HprofRecord *array);
