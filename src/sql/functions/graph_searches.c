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
    /* A third argument, if there is one: for each edge, for each root, and for each of the targets.
     */
    VEC(int64_t) edge_values, root_values;
    int64_t *target_values;
    bool keeps_last; /* A fourth argument. */
} Gathering;

typedef struct {
    sqlite3_context *context;
    Gathering *gathering;
    int count;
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
    if (call->count == 2)
        return true;
    if (sqlite3_value_numeric_type(call->arguments[2]) != SQLITE_INTEGER)
        return error_set(err, ERROR_CORRUPT, "the weights and groups of a graph must be integers");
    int64_t value = sqlite3_value_int64(call->arguments[2]);
    if (is_start)
        VEC_PUSH(gathering->arena, &gathering->root_values, value);
    else
        VEC_PUSH(gathering->arena, &gathering->edge_values, value);
    gathering->keeps_last = call->count > 3 && sqlite3_value_int(call->arguments[3]);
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
    gathering->target_values = ARENA_ARRAY(gathering->arena, int64_t, gathering->edge_values.len);
    for (size_t i = gathering->edges.len; i-- > 0;) {
        uint32_t place = --graph->starts[edges[i].source];
        graph->targets[place] = edges[i].target;
        if (gathering->edge_values.len > 0)
            gathering->target_values[place] = gathering->edge_values.items[i];
    }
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

/* A node, its parent or HEAP_NO_PARENT, and a number. */
static void write_triple(Out *json, const Gathering *gathering, uint32_t node, uint32_t parent,
                         int64_t number)
{
    out_printf(json, "%s[%lld,", json->len > 1 ? "," : "", (long long)gathering->ids.items[node]);
    if (parent == HEAP_NO_PARENT)
        out_text(json, "null");
    else
        out_int(json, gathering->ids.items[parent]);
    out_printf(json, ",%lld]", (long long)number);
}

static Out *begin_triples(Gathering *gathering)
{
    link_graph(gathering);
    Out *json = out_to_memory(gathering->arena);
    out_byte(json, '[');
    return json;
}

static bool give_triples(const Call *call, Out *json)
{
    out_byte(json, ']');
    connection_result(call->context, value_text(out_contents(json)));
    return true;
}

typedef struct {
    uint32_t search; /* The last that came here, counted from 1. */
    uint32_t parent, next_edge;
} Visit;

static void search_within_weight(Out *json, const Gathering *gathering, Visit *visits,
                                 uint32_t search)
{
    const HeapGraph *graph = &gathering->graph;
    uint32_t root = graph->roots.items[search - 1], at = HEAP_NO_PARENT, next = root;
    int64_t left = gathering->root_values.items[search - 1], weight = 0;
    for (;;) {
        if (visits[next].search != search) {
            left = wrapping_sub(left, weight);
            if (left >= 0 || gathering->keeps_last)
                write_triple(json, gathering, next, at, gathering->ids.items[root]);
            if (left < 0)
                return;
            visits[next] =
                (Visit){.search = search, .parent = at, .next_edge = graph->starts[next]};
            at = next;
        }
        while (at != HEAP_NO_PARENT && visits[at].next_edge == graph->starts[at + 1])
            at = visits[at].parent;
        if (at == HEAP_NO_PARENT)
            return;
        weight = gathering->target_values[visits[at].next_edge];
        next = graph->targets[visits[at].next_edge++];
    }
}

static bool give_bounded(void *context, Error *err)
{
    const Call *call = context;
    Gathering *gathering = call->gathering;
    const SqlEngine *engine = sqlite3_user_data(call->context);
    Out *json = begin_triples(gathering);
    Visit *visits = ARENA_ARRAY(gathering->arena, Visit, gathering->graph.count);
    for (uint32_t search = 1; search <= gathering->graph.roots.len; search++) {
        if (!monitor_continue(engine->options.monitor, err))
            return false;
        search_within_weight(json, gathering, visits, search);
    }
    return give_triples(call, json);
}

/* A node's group came with the edge that leads to it. */
static bool give_partition(void *context, Error *err)
{
    const Call *call = context;
    Gathering *gathering = call->gathering;
    Arena *arena = gathering->arena;
    Out *json = begin_triples(gathering);
    HeapTree tree = depth_first(arena, &gathering->graph);
    if (tree.count != gathering->graph.count ||
        tree.count != gathering->edges.len + gathering->graph.roots.len)
        return error_set(
            err, ERROR_CORRUPT,
            "that is no tree: an id repeats, a parent_id is missing, or they form a cycle");
    int64_t *groups = ARENA_ARRAY(arena, int64_t, tree.count);
    for (size_t i = 0; i < gathering->edges.len; i++)
        groups[gathering->edges.items[i].target] = gathering->edge_values.items[i];
    for (size_t i = 0; i < gathering->graph.roots.len; i++)
        groups[gathering->graph.roots.items[i]] = gathering->root_values.items[i];
    uint32_t *new_parents = ARENA_ARRAY(arena, uint32_t, tree.count);
    IntMap innermost = {0}; /* By group, among the ancestors of the node at hand. */
    for (uint32_t i = 0, at = HEAP_NO_PARENT; i < tree.count; i++) {
        uint32_t node = tree.order[i];
        for (; at != tree.parents[node]; at = tree.parents[at])
            intmap_put(arena, &innermost, (uint64_t)groups[at], new_parents[at]);
        new_parents[node] =
            (uint32_t)intmap_get(&innermost, (uint64_t)groups[node], HEAP_NO_PARENT);
        intmap_put(arena, &innermost, (uint64_t)groups[node], node);
        write_triple(json, gathering, node, new_parents[node], groups[node]);
        at = node;
    }
    return give_triples(call, json);
}

static void run_guarded(bool (*work)(void *context, Error *err), Call *call)
{
    Error *err = &((SqlEngine *)sqlite3_user_data(call->context))->callback_error;
    if (!guard_run(work, call, err))
        functions_fail(call->context, "%s", err->message);
}

static void step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Gathering *gathering = sqlite3_aggregate_context(context, sizeof *gathering);
    if (gathering)
        run_guarded(add_edge, &(Call){.context = context,
                                      .gathering = gathering,
                                      .count = count,
                                      .arguments = arguments});
    else
        sqlite3_result_error_nomem(context);
}

static void finish(sqlite3_context *context, GuardedFunction give, Search *search)
{
    Gathering *gathering = sqlite3_aggregate_context(context, 0);
    if (!gathering || !gathering->arena)
        return;
    run_guarded(give, &(Call){.context = context, .gathering = gathering, .search = search});
    arena_free(gathering->arena);
}

static void finish_depth_first(sqlite3_context *context)
{
    finish(context, give_tree, depth_first);
}

static void finish_breadth_first(sqlite3_context *context)
{
    finish(context, give_tree, heap_graph_shortest_paths);
}

static void finish_dominators(sqlite3_context *context)
{
    finish(context, give_tree, heap_dominators);
}

static void finish_bounded(sqlite3_context *context)
{
    finish(context, give_bounded, NULL);
}

static void finish_partition(sqlite3_context *context)
{
    finish(context, give_partition, NULL);
}

bool graph_searches_register(SqlEngine *engine, Error *err)
{
    static const struct {
        const char *name;
        int argument_count;
        void (*finish)(sqlite3_context *context);
    } searches[] = {{"_graph_depth_first", 2, finish_depth_first},
                    {"_graph_breadth_first", 2, finish_breadth_first},
                    {"_graph_dominators", 2, finish_dominators},
                    {"_graph_bounded", 4, finish_bounded},
                    {"_graph_partition", 3, finish_partition}};
    for (size_t i = 0; i < COUNT_OF(searches); i++)
        if (sqlite3_create_function(engine->db, searches[i].name, searches[i].argument_count,
                                    SQLITE_UTF8 | SQLITE_INNOCUOUS, engine, NULL, step,
                                    searches[i].finish) != SQLITE_OK)
            return connection_fail(engine, err);
    return true;
}
