/* Tells classes of one name apart in a way that lasts from dump to dump. A loader's object has no
 * such identity, but its class has. The label depends on nothing else in the dump, or else the
 * coming of a namesake would rename a class and look like growth. */
#pragma once

#include "model/schema_heap.h"

/* The name of the class of the loader of this row of heap_graph_class. NO_STR for the loaders that
 * every app has. */
StrId loader_kind(const Model *model, RowId type);
/* Without its package. */
Bytes loader_short_name(const Model *model, StrId kind);
/* "a.Plugin (loader DexClassLoader)", or only the name if `kind` is NO_STR. */
Bytes loader_label(Arena *arena, const Model *model, StrId class_name, StrId kind);
