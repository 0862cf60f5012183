/* experimental_flamegraph: a heap or a profile as a tree in which equal names share a node. */
#include "analysis/heap/class_tree.h"
#include "analysis/profile/frame_functions.h"
#include "analysis/profile/tree.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "sql/functions/computed_tables.h"
#include "sql/functions/functions.h"

// clang-format off
#define FLAME_COLUMNS(X, T) \
    X(T, ts,                     Int,  COL_PLAIN,    "") \
    X(T, depth,                  Int,  COL_PLAIN,    "") \
    X(T, name,                   Text, COL_PLAIN,    "") \
    X(T, map_name,               Text, COL_PLAIN,    "") \
    X(T, count,                  Int,  COL_PLAIN,    "") \
    X(T, cumulative_count,       Int,  COL_PLAIN,    "") \
    X(T, size,                   Int,  COL_PLAIN,    "") \
    X(T, cumulative_size,        Int,  COL_PLAIN,    "") \
    X(T, alloc_count,            Int,  COL_PLAIN,    "") \
    X(T, cumulative_alloc_count, Int,  COL_PLAIN,    "") \
    X(T, alloc_size,             Int,  COL_PLAIN,    "") \
    X(T, cumulative_alloc_size,  Int,  COL_PLAIN,    "") \
    X(T, parent_id,              Ref,  COL_NULLABLE, "") \
    X(T, source_file,            Text, COL_NULLABLE, "") \
    X(T, line_number,            Int,  COL_NULLABLE, "")
// clang-format on

TABLE_DECLARE(flame, FlameRow, FLAME_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(flame, FLAME_COLUMNS, "")

enum { IN_TYPE, IN_TS, IN_TS_CONSTRAINTS, IN_UPID, IN_UPID_GROUP, IN_FOCUS, IN_COUNT };

typedef struct {
    uint32_t parent; /* A lower index, or PROFILE_ROOT. */
    FrameFunction function;
    Amount held, allocated;
    int64_t ts;
} Node;

typedef struct {
    const Model *model;
    Arena *arena;
    StrPool *strings;
    VEC(Node) nodes;
    IntMap labels;   /* Numbers each pair of a name and a library. */
    IntMap children; /* By parent and label. */
    int64_t ts;
} Flames;

static uint32_t find_child(Flames *flames, uint32_t parent, FrameFunction function)
{
    bool is_new;
    uint64_t *label =
        intmap_slot(flames->arena, &flames->labels,
                    intmap_pair(function.name.index, function.mapping_name.index), &is_new);
    if (is_new)
        *label = flames->nodes.len;
    uint64_t *child = intmap_slot(flames->arena, &flames->children,
                                  intmap_pair(parent, (uint32_t)*label), &is_new);
    if (is_new) {
        *child = flames->nodes.len;
        VEC_PUSH(flames->arena, &flames->nodes,
                 (Node){.parent = parent, .function = function, .ts = flames->ts});
    }
    return (uint32_t)*child;
}

static uint32_t add_objects(Flames *flames, uint32_t parent, StrId name, StrId java, int64_t size)
{
    uint32_t node =
        find_child(flames, parent,
                   (FrameFunction){.name = name, .mapping_name = java, .line_number = CELL_NULL});
    amount_add(&flames->nodes.items[node].held, (Amount){.samples = 1, .weight = size});
    return node;
}

static StrId object_label(const Flames *flames, Out *text, const char *prefix, RowId object)
{
    const Model *model = flames->model;
    StrId root = heap_graph_object_root_type(model, object);
    text->len = 0;
    out_text(text, prefix);
    out_bytes(text, java_heap_class_name(model, object));
    if (root.index)
        out_printf(text, " [%s]", model_cstring(model, root));
    return strpool_intern(flames->strings, out_contents(text));
}

static bool add_java_heap(Flames *flames, Upid upid, Error *err)
{
    const Model *model = flames->model;
    RowId dump = 0;
    while (dump < heap_dump_row_count(model) &&
           (heap_dump_heap_name(model, dump).index || heap_dump_ts(model, dump) != flames->ts ||
            heap_dump_upid(model, dump) != upid))
        dump++;
    if (dump == heap_dump_row_count(model))
        return error_set(err, ERROR_NOT_FOUND, "heap_graph has no dump with that ts and upid");
    HeapGraph graph = heap_graph_read(flames->arena, model, dump, HEAP_AS_PERFETTO);
    HeapTree paths = java_heap_paths_as_perfetto(flames->arena, model, &graph);
    StrId java = strpool_intern(flames->strings, BYTES("JAVA"));
    /* Perfetto's own placeholder, which scripts look for. */
    if (paths.count == 0 && !heap_dump_is_complete(model, dump))
        add_objects(flames, PROFILE_ROOT,
                    strpool_intern(flames->strings,
                                   BYTES("ERROR: INCOMPLETE GRAPH (try increasing buffer size)")),
                    java, 1);
    uint32_t *node_of = ARENA_ARRAY(flames->arena, uint32_t, graph.count);
    Out *text = out_to_memory(flames->arena);
    for (uint32_t i = 0; i < paths.count; i++) {
        uint32_t object = paths.order[i], owner = paths.parents[object];
        RowId row = graph.first + object;
        node_of[object] = add_objects(
            flames, owner == HEAP_NO_PARENT ? PROFILE_ROOT : node_of[owner],
            object_label(flames, text, "", row), java, heap_graph_object_self_size(model, row));
        int64_t native = heap_graph_object_native_size(model, row);
        if (native != 0)
            add_objects(flames, node_of[object],
                        object_label(flames, text, HEAP_NATIVE_PREFIX, row), java, native);
    }
    return true;
}

/* Gives each callsite's innermost node. */
static const uint32_t *add_callsites(Flames *flames)
{
    const Model *model = flames->model;
    FrameNamer namer = {.model = model, .strings = flames->strings};
    uint32_t *node_of =
        ARENA_ARRAY(flames->arena, uint32_t, stack_profile_callsite_row_count(model));
    for (RowId id = 0; id < stack_profile_callsite_row_count(model); id++) {
        CallsiteRow callsite = stack_profile_callsite_row(model, id);
        node_of[id] = callsite.parent_id == NO_ROW ? PROFILE_ROOT : node_of[callsite.parent_id];
        for (RowId i = frame_functions_count(model, callsite.frame_id); i-- > 0;)
            node_of[id] = find_child(flames, node_of[id],
                                     frame_functions_describe(&namer, callsite.frame_id, i));
    }
    return node_of;
}

static bool add_native_heap(Flames *flames, Upid upid, Error *err)
{
    const uint32_t *node_of = add_callsites(flames);
    bool is_found = false;
    for (RowId id = 0; id < heap_profile_allocation_row_count(flames->model); id++) {
        AllocationRow row = heap_profile_allocation_row(flames->model, id);
        if (row.upid != upid || row.ts > flames->ts)
            continue;
        Node *node = &flames->nodes.items[node_of[row.callsite_id]];
        amount_add(&node->held, (Amount){.samples = row.count, .weight = row.size});
        amount_add(&node->allocated,
                   (Amount){.samples = MAX_OF(row.count, 0), .weight = MAX_OF(row.size, 0)});
        is_found = true;
    }
    return is_found || error_set(err, ERROR_NOT_FOUND,
                                 "heap_profile_allocation has no row of that upid up to that ts");
}

/* The first and last time that a list such as ">=100,<200" allows. */
static bool read_constraints(Flames *flames, Bytes list, int64_t *first, int64_t *last, Error *err)
{
    for (bool is_first = true; list.len > 0; is_first = false) {
        Bytes text = bytes_trim(bytes_cut(&list, ','));
        int side = bytes_eat(&text, ">") ? 1 : bytes_eat(&text, "<") ? -1 : 0;
        bool is_inclusive = bytes_eat(&text, "=");
        int64_t ts;
        if (!bytes_to_int(bytes_trim(text), &ts) || (!side && !is_inclusive) || ts == INT64_MIN ||
            ts == INT64_MAX)
            return error_set(err, ERROR_CORRUPT, "ts_constraints must be like '>=100,<200'");
        ts += is_inclusive ? 0 : side;
        *first = side >= 0 ? MAX_OF(*first, ts) : *first;
        *last = side <= 0 ? MIN_OF(*last, ts) : *last;
        flames->ts = is_first ? ts : flames->ts;
    }
    return true;
}

static bool add_samples(Flames *flames, sqlite3_value **arguments, Error *err)
{
    const Model *model = flames->model;
    Bytes upids = functions_text(arguments[IN_UPID]);
    upids = upids.ptr ? upids : functions_text(arguments[IN_UPID_GROUP]);
    const bool *is_wanted =
        upids.ptr ? computed_id_flags(flames->arena, upids, process_row_count(model)) : NULL;
    int64_t first = INT64_MIN, last = INT64_MAX;
    if (!is_wanted)
        return error_set(err, ERROR_CORRUPT, "'perf' needs a upid, or a upid_group such as '1,2'");
    flames->ts = 0;
    if (!read_constraints(flames, functions_text(arguments[IN_TS_CONSTRAINTS]), &first, &last, err))
        return false;
    const uint32_t *node_of = add_callsites(flames);
    for (RowId id = 0; id < perf_sample_row_count(model); id++) {
        PerfSampleRow sample = perf_sample_row(model, id);
        Upid upid = thread_upid(model, sample.utid);
        if (sample.callsite_id == NO_ROW || upid == NO_ROW || !is_wanted[upid] ||
            sample.ts < first || sample.ts > last ||
            perf_event_kind(model, sample.perf_session_id) == EVENT_OFF_CPU)
            continue;
        Node *node = &flames->nodes.items[node_of[sample.callsite_id]];
        amount_add(&node->held, (Amount){.samples = sample.samples, .weight = sample.samples});
        node->ts = sample.ts;
    }
    return true;
}

static bool add_nodes(Flames *flames, sqlite3_value **arguments, Error *err)
{
    Bytes type = functions_text(arguments[IN_TYPE]);
    if (bytes_is(type, "perf"))
        return add_samples(flames, arguments, err);
    if (!bytes_is(type, "graph") && !bytes_is(type, "native"))
        return error_set(err, ERROR_CORRUPT, "profile_type must be 'graph', 'native' or 'perf'");
    if (sqlite3_value_type(arguments[IN_TS]) == SQLITE_NULL ||
        sqlite3_value_type(arguments[IN_UPID]) == SQLITE_NULL)
        return error_set(err, ERROR_CORRUPT, "'%.*s' needs a ts and a upid", BYTES_ARG(type));
    flames->ts = sqlite3_value_int64(arguments[IN_TS]);
    int64_t given = sqlite3_value_int64(arguments[IN_UPID]);
    Upid upid = given >= 0 && given < NO_ROW ? (Upid)given : NO_ROW;
    return bytes_is(type, "graph") ? add_java_heap(flames, upid, err)
                                   : add_native_heap(flames, upid, err);
}

static bool mentions(Bytes name, Bytes focus)
{
    for (size_t at = 0; at + focus.len <= name.len; at++)
        if (sqlite3_strnicmp((const char *)name.ptr + at, (const char *)focus.ptr,
                             (int)focus.len) == 0)
            return true;
    return false;
}

/* The nodes that mention the focus, all below them, and those that lead to them. */
static const bool *find_focused(const Flames *flames, Bytes focus)
{
    const Node *nodes = flames->nodes.items;
    bool *is_kept = ARENA_ARRAY(flames->arena, bool, flames->nodes.len);
    for (size_t i = 0; i < flames->nodes.len; i++)
        is_kept[i] = focus.len == 0 ||
                     (nodes[i].parent != PROFILE_ROOT && is_kept[nodes[i].parent]) ||
                     mentions(strpool_get(flames->strings, nodes[i].function.name), focus);
    for (size_t i = flames->nodes.len; i-- > 0;)
        if (is_kept[i] && nodes[i].parent != PROFILE_ROOT)
            is_kept[nodes[i].parent] = true;
    return is_kept;
}

/* Depth first, so that a node's id is followed by those below it. */
static void write_rows(const Flames *flames, const bool *is_kept, Table *table)
{
    CallTree held = tree_new(flames->arena, flames->nodes.len),
             allocated = tree_new(flames->arena, flames->nodes.len);
    for (uint32_t i = 0; i < flames->nodes.len; i++) {
        const Node *node = &flames->nodes.items[i];
        tree_append(&held, node->parent);
        tree_append(&allocated, node->parent);
        if (is_kept[i]) {
            tree_add(&held, i, node->held);
            tree_add(&allocated, i, node->allocated);
        }
    }
    tree_sum(&held);
    tree_sum(&allocated);
    RowId *rows = ARENA_ARRAY(flames->arena, RowId, flames->nodes.len);
    for (uint32_t at = held.first; at != PROFILE_ROOT; at = tree_next(&held, at, true)) {
        const Node *node = &flames->nodes.items[at];
        rows[at] = flame_append(
            table,
            &(FlameRow){.ts = node->ts,
                        .depth = held.nodes[at].depth,
                        .name = node->function.name,
                        .map_name = node->function.mapping_name,
                        .count = node->held.samples,
                        .cumulative_count = held.nodes[at].total.samples,
                        .size = node->held.weight,
                        .cumulative_size = held.nodes[at].total.weight,
                        .alloc_count = node->allocated.samples,
                        .cumulative_alloc_count = allocated.nodes[at].total.samples,
                        .alloc_size = node->allocated.weight,
                        .cumulative_alloc_size = allocated.nodes[at].total.weight,
                        .parent_id = node->parent == PROFILE_ROOT ? NO_ROW : rows[node->parent],
                        .source_file = node->function.source_file,
                        .line_number = node->function.line_number});
    }
}

static bool compute(Computation *computation, Error *err)
{
    Flames flames = {.model = computation->model,
                     .arena = computation->arena,
                     .strings = strpool_new(computation->arena)};
    computation->strings = flames.strings;
    if (!add_nodes(&flames, computation->arguments, err))
        return error_wrap(err, "experimental_flamegraph");
    write_rows(&flames, find_focused(&flames, functions_text(computation->arguments[IN_FOCUS])),
               computation->table);
    return true;
}

const ComputedTable computed_flamegraph = {
    .name = "_flamegraph", .spec = &flame_spec, .argument_count = IN_COUNT, .compute = compute};
