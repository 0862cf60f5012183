/* A Java heap by the fields that hold its objects, under names that stay the same from one dump
 * to the next. */
#pragma once

#include "model/heap_graph.h"

typedef struct {
    Bytes name; /* "App.instance > Cache.entries" */
    int64_t bytes;
} PathSize;

typedef VEC(PathSize) PathSizes;

/* A name has the path's first field and then the app's own, up to a few. Each strongly reachable
 * object counts once, under the longest name that leads to it. */
PathSizes heap_path_sizes(Arena *arena, const Model *model, RowId dump);
