/* Lengauer and Tarjan's algorithm with path compression ("A Fast Algorithm for Finding Dominators
 * in a Flowgraph", 1979). It works on vertices, which are the reachable objects numbered in the
 * order of a depth-first search, below an added vertex that refers to every root. */
#include "analysis/heap/dominators.h"

enum { TOP = 0 }; /* The added vertex. In a bucket or in `vertex_of`, it means none. */

typedef struct {
    uint32_t ancestor; /* Its parent in the search, until paths are compressed. */
    uint32_t best;     /* The vertex with the lowest semidominator on the way to `ancestor`. */
    uint32_t semi;
    /* First the head of its bucket, the vertices that it semidominates. Once that is empty, the
     * next in the bucket that it is in itself. At last its dominator. */
    uint32_t link;
} Vertex;

typedef struct {
    Arena *arena;
    const HeapGraph *graph;
    uint32_t count;
    Vertex *vertices;
    uint32_t *vertex_of, *object_of;
    uint32_t *owner_starts, *owners; /* Each vertex's predecessors with a higher number. */
    VEC(uint32_t) stack;
} Solver;

static uint32_t add_vertex(Solver *solver, uint32_t object, uint32_t parent)
{
    uint32_t vertex = solver->count++;
    solver->vertex_of[object] = vertex;
    solver->object_of[vertex] = object;
    /* Until the search is over, `link` is the next reference to follow. */
    solver->vertices[vertex] = (Vertex){parent, vertex, parent, solver->graph->starts[object]};
    return vertex;
}

/* A predecessor with a lower number is its own candidate for semidominator, so it is dealt with
 * here. In a heap, which is mostly a tree, that leaves few edges to store. */
static void search_from(Solver *solver, uint32_t root)
{
    const HeapGraph *graph = solver->graph;
    for (uint32_t at = add_vertex(solver, root, TOP); at != TOP;) {
        Vertex *vertex = &solver->vertices[at];
        if (vertex->link == graph->starts[solver->object_of[at] + 1]) {
            vertex->link = TOP;
            at = vertex->ancestor;
            continue;
        }
        uint32_t target = graph->targets[vertex->link++], known = solver->vertex_of[target];
        if (known == TOP)
            at = add_vertex(solver, target, at);
        else if (known > at)
            solver->vertices[known].semi = MIN_OF(solver->vertices[known].semi, at);
        else if (known < at)
            solver->owner_starts[known]++;
    }
}

static void list_owners(Solver *solver)
{
    const HeapGraph *graph = solver->graph;
    uint32_t *starts = solver->owner_starts;
    for (uint32_t vertex = 1; vertex <= solver->count; vertex++)
        starts[vertex] += starts[vertex - 1];
    solver->owners = ARENA_ARRAY(solver->arena, uint32_t, starts[solver->count]);
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t owner = solver->vertex_of[object];
        for (uint32_t edge = graph->starts[object]; edge < graph->starts[object + 1]; edge++) {
            uint32_t owned = solver->vertex_of[graph->targets[edge]];
            if (owned < owner)
                solver->owners[--starts[owned]] = owner;
        }
    }
}

/* The vertex with the lowest semidominator among `start` and those of its ancestors that are
 * numbered above `current`, which are the ones already done. */
static uint32_t evaluate(Solver *solver, uint32_t start, uint32_t current)
{
    Vertex *vertices = solver->vertices;
    for (uint32_t at = start; vertices[at].ancestor > current; at = vertices[at].ancestor)
        VEC_PUSH(solver->arena, &solver->stack, at);
    while (solver->stack.len > 0) {
        Vertex *vertex = &vertices[solver->stack.items[--solver->stack.len]];
        const Vertex *above = &vertices[vertex->ancestor];
        if (vertices[above->best].semi < vertices[vertex->best].semi)
            vertex->best = above->best;
        vertex->ancestor = above->ancestor;
    }
    return vertices[start].best;
}

static void solve(Solver *solver)
{
    Vertex *vertices = solver->vertices;
    for (uint32_t at = solver->count - 1; at != TOP; at--) {
        Vertex *vertex = &vertices[at];
        for (uint32_t member = vertex->link, next; member != TOP; member = next) {
            next = vertices[member].link;
            uint32_t best = evaluate(solver, member, at);
            vertices[member].link = vertices[best].semi < at ? best : at;
        }
        for (uint32_t i = solver->owner_starts[at]; i < solver->owner_starts[at + 1]; i++) {
            uint32_t best = evaluate(solver, solver->owners[i], at);
            vertex->semi = MIN_OF(vertex->semi, vertices[best].semi);
        }
        /* Nothing is above the top, so what it semidominates it dominates. */
        vertex->link = TOP;
        if (vertex->semi != TOP) {
            vertex->link = vertices[vertex->semi].link;
            vertices[vertex->semi].link = at;
        }
    }
    for (uint32_t at = 1; at < solver->count; at++)
        if (vertices[at].link != vertices[at].semi)
            vertices[at].link = vertices[vertices[at].link].link;
}

HeapTree heap_dominators(Arena *arena, const HeapGraph *graph)
{
    size_t room = (size_t)graph->count + 2;
    Solver solver = {arena_new(arena), graph, .count = 1};
    solver.vertex_of = ARENA_ARRAY(arena, uint32_t, room);
    solver.object_of = ARENA_ARRAY(arena, uint32_t, room);
    solver.vertices = ARENA_ARRAY(solver.arena, Vertex, room);
    solver.owner_starts = ARENA_ARRAY(solver.arena, uint32_t, room);
    for (size_t i = 0; i < graph->roots.len; i++) {
        uint32_t root = graph->roots.items[i];
        if (solver.vertex_of[root] == TOP)
            search_from(&solver, root);
        solver.vertices[solver.vertex_of[root]].semi = TOP;
    }
    list_owners(&solver);
    solve(&solver);

    HeapTree tree = {solver.object_of + 1, solver.count - 1, .parents = solver.vertex_of};
    solver.object_of[TOP] = HEAP_NO_PARENT;
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t vertex = solver.vertex_of[object];
        tree.parents[object] =
            vertex == TOP ? HEAP_UNREACHED : solver.object_of[solver.vertices[vertex].link];
    }
    arena_free(solver.arena);
    return tree;
}
