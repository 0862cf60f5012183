/* An object's dominator is the nearest one that every path from a root to it passes through:
 * were that one collected, this would go too. */
#pragma once

#include "model/heap_graph.h"

/* Roots, and objects that several roots hold by separate paths, have no parent.
 * Takes O(references * log objects) time, no recursion, and while it runs about 40 bytes an
 * object and 4 a reference. */
HeapTree heap_dominators(Arena *arena, const HeapGraph *graph);
