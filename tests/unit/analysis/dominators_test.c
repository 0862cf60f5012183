#include "analysis/heap/dominators.h"
#include "support/test.h"

enum { NOBODY = UINT32_MAX };

/* Edges mostly go to near objects, which gives deep trees; `far` of 16 go anywhere. */
static HeapGraph random_graph(Arena *arena, uint64_t *seed)
{
    HeapGraph graph = {.count = 1 + test_random(seed) % 60};
    uint32_t most_edges = 2 + test_random(seed) % 4, far = test_random(seed) % 17, edges = 0;
    graph.starts = ARENA_ARRAY(arena, uint32_t, graph.count + 1);
    graph.targets = ARENA_ARRAY(arena, uint32_t, graph.count * most_edges);
    for (uint32_t object = 0; object < graph.count; object++) {
        for (uint64_t i = 1 + test_random(seed) % most_edges; i > 0; i--) {
            uint64_t step =
                test_random(seed) % 16 < far ? test_random(seed) : test_random(seed) % 4;
            graph.targets[edges++] = (uint32_t)((object + step) % graph.count);
        }
        graph.starts[object + 1] = edges;
    }
    for (uint64_t i = test_random(seed) % 4; i > 0; i--)
        VEC_PUSH(arena, &graph.roots, (uint32_t)(test_random(seed) % graph.count));
    return graph;
}

static const bool *reachable_without(Arena *arena, const HeapGraph *graph, uint32_t removed)
{
    bool *reached = ARENA_ARRAY(arena, bool, graph->count);
    VEC(uint32_t) pending = {0};
    for (size_t i = 0; i < graph->roots.len; i++)
        VEC_PUSH(arena, &pending, graph->roots.items[i]);
    while (pending.len > 0) {
        uint32_t object = pending.items[--pending.len];
        if (object == removed || reached[object])
            continue;
        reached[object] = true;
        for (uint32_t edge = graph->starts[object]; edge < graph->starts[object + 1]; edge++)
            VEC_PUSH(arena, &pending, graph->targets[edge]);
    }
    return reached;
}

static bool is_above(const HeapTree *tree, uint32_t ancestor, uint32_t object)
{
    while (object < HEAP_UNREACHED && object != ancestor)
        object = tree->parents[object];
    return object == ancestor;
}

/* By the definition: one object dominates another if removing it makes the other unreachable. */
static void check_against_definition(Arena *arena, const HeapGraph *graph)
{
    HeapTree tree = heap_dominators(arena, graph);
    const bool *reachable = reachable_without(arena, graph, NOBODY);
    uint32_t reachable_count = 0;
    for (uint32_t removed = 0; removed < graph->count; removed++) {
        assert_int_equal(tree.parents[removed] != HEAP_UNREACHED, reachable[removed]);
        reachable_count += reachable[removed];
        const bool *left = reachable_without(arena, graph, removed);
        for (uint32_t object = 0; object < graph->count; object++)
            if (reachable[object])
                assert_int_equal(is_above(&tree, removed, object), !left[object]);
    }
    assert_int_equal(tree.count, reachable_count);
    bool *seen = ARENA_ARRAY(arena, bool, graph->count);
    for (uint32_t i = 0; i < tree.count; i++) {
        uint32_t parent = tree.parents[tree.order[i]];
        assert_true(parent == HEAP_NO_PARENT || seen[parent]);
        seen[tree.order[i]] = true;
    }
}

static void agrees_with_the_definition_on_random_graphs(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        Arena *arena = arena_new(*state);
        HeapGraph graph = random_graph(arena, &seed);
        check_against_definition(arena, &graph);
        arena_free(arena);
    }
}

/* Each link refers to the one before and the one after, and the two ends to each other. */
static HeapGraph ring(Arena *arena, uint32_t count, bool is_closed)
{
    HeapGraph graph = {.count = count,
                       .starts = ARENA_ARRAY(arena, uint32_t, count + 1),
                       .targets = ARENA_ARRAY(arena, uint32_t, 2 * count)};
    for (uint32_t link = 0; link < count; link++) {
        graph.targets[2 * link] = (link + 1) % count;
        graph.targets[2 * link + 1] = link ? link - 1 : is_closed ? count - 1 : 0;
        graph.starts[link + 1] = 2 * link + 2;
    }
    VEC_PUSH(arena, &graph.roots, 0);
    return graph;
}

static void handles_a_chain_of_a_million(void **state)
{
    HeapGraph graph = ring(*state, 1000000, false);
    HeapTree tree = heap_dominators(*state, &graph);
    assert_int_equal(tree.parents[0], HEAP_NO_PARENT);
    for (uint32_t link = 1; link < graph.count; link++)
        assert_int_equal(tree.parents[link], link - 1);
}

static void handles_a_ring_of_a_million(void **state)
{
    HeapGraph graph = ring(*state, 1000000, true);
    HeapTree tree = heap_dominators(*state, &graph);
    for (uint32_t link = 1; link < graph.count; link++)
        assert_int_equal(tree.parents[link], 0);
}

TEST_MAIN(TEST(agrees_with_the_definition_on_random_graphs), TEST(handles_a_chain_of_a_million),
          TEST(handles_a_ring_of_a_million))
