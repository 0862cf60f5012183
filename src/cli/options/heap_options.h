/* What the commands on a Java heap share. */
#pragma once

#include "analysis/heap/java_heap.h"
#include "cli/command.h"

extern const Option heap_options[];

/* The dump that the options mean, in the recording that the first argument names. If `object` is
 * an id of heap_graph_object and no option says otherwise, it is that object's dump. */
const JavaHeap *open_java_heap(const Invocation *call, const char *object, Error *err);
