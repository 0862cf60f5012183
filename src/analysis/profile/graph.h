/* Call graphs, as lists of lines in reading order. */
#pragma once

#include "analysis/profile/tree.h"

typedef enum {
    GRAPH_CALLER, /* Starts at callers, and shows what each calls. */
    GRAPH_CALLEE, /* Starts at the functions that ran, and shows who called each. */
} GraphKind;

typedef struct {
    uint32_t function, depth;
    Amount self, total;     /* In a callee graph, `self` is zero below the top. */
    bool is_first, is_last; /* Among its siblings that were kept. */
} GraphLine;

typedef struct {
    VEC(GraphLine) lines;
    size_t pruned; /* Branches that were left out. */
} Graph;

/* Keeps the branches that weigh at least `least`. After a filter by library or symbol, the graph
 * starts at the functions that passed it, with their total weight. */
Graph graph_build(Arena *arena, const Profile *profile, const ProfileMeasure *measure,
                  GraphKind kind, int64_t least);
