#include "sql/functions/graph_searches.h"

#include "analysis/heap/dominators.h"
#include "base/intmap.h"
#include "sql/functions/functions.h"

typedef HeapTree Search(Arena *arena, const HeapGraph *graph);

typedef struct {
    uint32_t source, target;
} Edge;

/* Nodes are numbered in the order of their first mention, so ids may be sparse or negative. */
typedef struct {
    Arena *arena; /* NULL before the first edge. */
    IntMap numbers;
    VEC(int64_t) ids;
    VEC(Edge) edges;
    HeapGraph graph;
} Gathering;

typedef struct {
    sqlite3_context *context;
    Gathering *gathering;
    sqlite3_value **arguments;
    Search *search;
} Call;

static uint32_t number_of(Gathering *gathering, sqlite3_value *node)
{
    int64_t id = sqlite3_value_int64(node);
    bool is_new;
    uint64_t *number = intmap_slot(gathering->arena, &gathering->numbers, (uint64_t)id, &is_new);
    if (is_new) {
        *number = gathering->ids.len;
        VEC_PUSH(gathering->arena, &gathering->ids, id);
    }
    return (uint32_t)*number;
}

static bool add_edge(void *context, Error *err)
{
    enum { MAX_EDGES = 1 << 30 };
    const Call *call = context;
    Gathering *gathering = call->gathering;
    sqlite3_value *source = call->arguments[0], *target = call->arguments[1];
    if (sqlite3_value_type(target) == SQLITE_NULL)
        return true;
    bool is_start = sqlite3_value_type(source) == SQLITE_NULL;
    if (sqlite3_value_numeric_type(target) != SQLITE_INTEGER ||
        (!is_start && sqlite3_value_numeric_type(source) != SQLITE_INTEGER))
        return error_set(err, ERROR_CORRUPT, "the nodes of a graph must be integers");
    if (gathering->edges.len + gathering->graph.roots.len == MAX_EDGES)
        return error_set(err, ERROR_CORRUPT, "a graph may have at most %d edges", MAX_EDGES);

    if (!gathering->arena)
        gathering->arena = arena_new(((SqlEngine *)sqlite3_user_data(call->context))->arena);
    Edge edge = {.target = number_of(gathering, target)};
    if (is_start) {
        VEC_PUSH(gathering->arena, &gathering->graph.roots, edge.target);
    } else {
        edge.source = number_of(gathering, source);
        VEC_PUSH(gathering->arena, &gathering->edges, edge);
    }
    return true;
}

/* Groups the edges by source, and keeps their order. */
static const HeapGraph *link_graph(Gathering *gathering)
{
    HeapGraph *graph = &gathering->graph;
    const Edge *edges = gathering->edges.items;
    graph->count = (uint32_t)gathering->ids.len;
    graph->starts = ARENA_ARRAY(gathering->arena, uint32_t, gathering->ids.len + 1);
    graph->targets = ARENA_ARRAY(gathering->arena, uint32_t, gathering->edges.len);
    for (size_t i = 0; i < gathering->edges.len; i++)
        graph->starts[edges[i].source]++;
    for (uint32_t node = 0; node < graph->count; node++)
        graph->starts[node + 1] += graph->starts[node];
    for (size_t i = gathering->edges.len; i > 0; i--)
        graph->targets[--graph->starts[edges[i - 1].source]] = edges[i - 1].target;
    return graph;
}

static HeapTree depth_first(Arena *arena, const HeapGraph *graph)
{
    HeapTree tree = {.order = ARENA_ARRAY(arena, uint32_t, graph->count),
                     .parents = ARENA_ARRAY(arena, uint32_t, graph->count)};
    uint32_t *next_edges = ARENA_ARRAY(arena, uint32_t, graph->count);
    for (uint32_t node = 0; node < graph->count; node++) {
        tree.parents[node] = HEAP_UNREACHED;
        next_edges[node] = graph->starts[node];
    }
    for (size_t i = 0; i < graph->roots.len; i++) {
        uint32_t at = HEAP_NO_PARENT, next = graph->roots.items[i];
        do {
            if (tree.parents[next] == HEAP_UNREACHED) {
                tree.parents[next] = at;
                tree.order[tree.count++] = at = next;
            }
            while (at != HEAP_NO_PARENT && next_edges[at] == graph->starts[at + 1])
                at = tree.parents[at];
            if (at != HEAP_NO_PARENT)
                next = graph->targets[next_edges[at]++];
        } while (at != HEAP_NO_PARENT);
    }
    return tree;
}

static bool give_tree(void *context, Error *err)
{
    (void)err;
    const Call *call = context;
    const int64_t *ids = call->gathering->ids.items;
    HeapTree tree = call->search(call->gathering->arena, link_graph(call->gathering));
    sqlite3_str *json = sqlite3_str_new(sqlite3_context_db_handle(call->context));
    sqlite3_str_appendall(json, "{");
    for (uint32_t i = 0; i < tree.count; i++) {
        uint32_t node = tree.order[i], parent = tree.parents[node];
        sqlite3_str_appendf(json, "%s\"%lld\":", i ? "," : "", (long long)ids[node]);
        if (parent == HEAP_NO_PARENT)
            sqlite3_str_appendall(json, "null");
        else
            sqlite3_str_appendf(json, "%lld", (long long)ids[parent]);
    }
    sqlite3_str_appendall(json, "}");
    functions_give_text(call->context, json);
    return true;
}

static void run_guarded(bool (*work)(void *context, Error *err), Call *call)
{
    Error *err = &((SqlEngine *)sqlite3_user_data(call->context))->callback_error;
    if (!guard_run(work, call, err))
        functions_fail(call->context, "%s", err->message);
}

static void step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Gathering *gathering = sqlite3_aggregate_context(context, sizeof *gathering);
    if (gathering)
        run_guarded(add_edge,
                    &(Call){.context = context, .gathering = gathering, .arguments = arguments});
    else
        sqlite3_result_error_nomem(context);
}

static void finish(sqlite3_context *context, Search *search)
{
    Gathering *gathering = sqlite3_aggregate_context(context, 0);
    if (!gathering || !gathering->arena)
        return;
    run_guarded(give_tree, &(Call){.context = context, .gathering = gathering, .search = search});
    arena_free(gathering->arena);
}

static void finish_depth_first(sqlite3_context *context)
{
    finish(context, depth_first);
}

static void finish_breadth_first(sqlite3_context *context)
{
    finish(context, heap_graph_shortest_paths);
}

static void finish_dominators(sqlite3_context *context)
{
    finish(context, heap_dominators);
}

bool graph_searches_register(SqlEngine *engine, Error *err)
{
    static const struct {
        const char *name;
        void (*finish)(sqlite3_context *context);
    } searches[] = {{"_graph_depth_first", finish_depth_first},
                    {"_graph_breadth_first", finish_breadth_first},
                    {"_graph_dominators", finish_dominators}};
    for (size_t i = 0; i < COUNT_OF(searches); i++)
        if (sqlite3_create_function(engine->db, searches[i].name, 2, SQLITE_UTF8 | SQLITE_INNOCUOUS,
                                    engine, NULL, step, searches[i].finish) != SQLITE_OK)
            return connection_fail(engine, err);
    return true;
}
