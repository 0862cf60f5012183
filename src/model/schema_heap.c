#include "model/schema_heap.h"

TABLE_DEFINE(heap_dump, HEAP_DUMP_COLUMNS, "Each dump of a native or Java heap")
TABLE_DEFINE(heap_profile_allocation, HEAP_PROFILE_ALLOCATION_COLUMNS,
             "Native allocations and frees, by dump and stack")
TABLE_DEFINE(heap_graph_class, HEAP_GRAPH_CLASS_COLUMNS, "Java classes")
TABLE_DEFINE(heap_graph_object, HEAP_GRAPH_OBJECT_COLUMNS, "Java objects")
TABLE_DEFINE(heap_graph_reference, HEAP_GRAPH_REFERENCE_COLUMNS, "References between Java objects")
TABLE_DEFINE(heap_graph_field_value, HEAP_GRAPH_FIELD_VALUE_COLUMNS,
             "Primitive fields that the analyses need")
TABLE_DEFINE(out_of_memory, OUT_OF_MEMORY_COLUMNS, "Each OutOfMemoryError that Android reported")
TABLE_DEFINE(profiler_smaps, PROFILER_SMAPS_COLUMNS,
             "Processes' mappings, as a trace recorded them")
