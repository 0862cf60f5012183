/* A tree of objects folded by class, as a flame graph shows it: objects share a node when the
 * classes on the way to them are the same. A child of its parent's class, such as the next link
 * of a list, shares its parent's node. */
#pragma once

#include "analysis/heap/java_heap.h"

/* Native memory is shown as a child of its owner, under this and the name of its class. */
#define HEAP_NATIVE_PREFIX "[native] "

typedef struct {
    uint32_t parent;                  /* A lower index, or HEAP_NO_PARENT. */
    StrId name, heap_type, root_type; /* In the model. Each may be NO_STR. */
    StrId loader;                     /* See loader_kind. */
    Retained own;
    uint32_t native_objects; /* How many of its objects have native bytes. */
} ClassNode;

typedef struct {
    VEC(ClassNode) nodes;
    uint32_t *node_of; /* By reachable object. */
} ClassTree;

typedef enum { FOLD_BY_NAME, FOLD_BY_LOADER_TOO } FoldKey;

/* `objects` is a tree of shortest paths or of dominators. */
ClassTree class_tree_fold(Arena *arena, const Model *model, const HeapGraph *graph,
                          const HeapTree *objects, FoldKey key);
