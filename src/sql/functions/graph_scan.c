#include "sql/functions/graph_scan.h"

#include "sql/functions/functions.h"
#include "sql/functions/packed_rows.h"

#define NO_EDGE UINT32_MAX

typedef struct {
    int64_t id;
    uint32_t first_edge, last_edge;
    uint32_t round;   /* The earliest in which it may be computed. */
    uint32_t pending; /* Its edges from nodes that have no round yet. */
    bool is_reached;
} Node;

typedef struct {
    uint32_t target, next;
} Edge;

/* A row of the result, on its way to a node. */
typedef struct {
    uint32_t target;
    size_t offset;
} Input;

typedef VEC(Input) Inputs;
typedef VEC(uint32_t) NodeList;

typedef struct {
    SqlEngine *engine;
    sqlite3_value **arguments;
    Arena *arena;
    IntMap numbers; /* From a node's id. */
    VEC(Node) nodes;
    VEC(Edge) edges;
    VEC(Inputs) rounds;
    Out *result;
} Scan;

enum { EDGES, STARTS, STEP, WAITS, IGNORED, ARGUMENT_COUNT };

static uint32_t number_of(Scan *scan, int64_t id)
{
    bool is_new;
    uint64_t *number = intmap_slot(scan->arena, &scan->numbers, (uint64_t)id, &is_new);
    if (is_new) {
        *number = scan->nodes.len;
        VEC_PUSH(scan->arena, &scan->nodes, ((Node){.id = id, .first_edge = NO_EDGE}));
    }
    return (uint32_t)*number;
}

static bool check_node(Value id, Error *err)
{
    return id.type == VALUE_INT ||
           error_set(err, ERROR_CORRUPT, "the nodes of a graph must be integers");
}

/* A blob is under 2 GiB, so 32 bits can count its rows. */
static bool read_edges(Scan *scan, Error *err)
{
    PackedRow row;
    for (Bytes rows = packed_argument(scan->arguments[EDGES]); packed_read(&rows, &row);) {
        Value from = row.values[0], to = row.values[row.count - 1];
        if (from.type == VALUE_NULL || to.type == VALUE_NULL)
            continue;
        if (!check_node(from, err) || !check_node(to, err))
            return false;
        uint32_t target = number_of(scan, to.integer), number = number_of(scan, from.integer);
        Node *source = &scan->nodes.items[number];
        uint32_t edge = (uint32_t)scan->edges.len;
        VEC_PUSH(scan->arena, &scan->edges, ((Edge){.target = target, .next = NO_EDGE}));
        if (source->first_edge == NO_EDGE)
            source->first_edge = edge;
        else
            scan->edges.items[source->last_edge].next = edge;
        source->last_edge = edge;
    }
    return true;
}

#define EACH_EDGE(scan, node, edge)                                                                \
    for (uint32_t edge = (scan)->nodes.items[node].first_edge; (edge) != NO_EDGE;                  \
         (edge) = (scan)->edges.items[edge].next)

static void reach(Scan *scan, NodeList *reached, uint32_t node)
{
    if (!scan->nodes.items[node].is_reached)
        VEC_PUSH(scan->arena, reached, node);
    scan->nodes.items[node].is_reached = true;
}

/* Puts each node that the starts lead to in a round after all of those that lead to it. */
static bool assign_rounds(Scan *scan, Error *err)
{
    NodeList reached = {0}, ready = {0};
    PackedRow row;
    for (Bytes rows = packed_argument(scan->arguments[STARTS]); packed_read(&rows, &row);) {
        if (!check_node(row.values[0], err))
            return false;
        reach(scan, &reached, number_of(scan, row.values[0].integer));
    }
    Node *nodes = scan->nodes.items;
    for (size_t i = 0; i < reached.len; i++) {
        EACH_EDGE(scan, reached.items[i], edge)
        {
            nodes[scan->edges.items[edge].target].pending++;
            reach(scan, &reached, scan->edges.items[edge].target);
        }
    }
    for (size_t i = 0; i < reached.len; i++)
        if (nodes[reached.items[i]].pending == 0)
            VEC_PUSH(scan->arena, &ready, reached.items[i]);
    for (size_t i = 0; i < ready.len; i++) {
        EACH_EDGE(scan, ready.items[i], edge)
        {
            Node *target = &nodes[scan->edges.items[edge].target];
            target->round = MAX_OF(target->round, nodes[ready.items[i]].round + 1);
            if (--target->pending == 0)
                VEC_PUSH(scan->arena, &ready, scan->edges.items[edge].target);
        }
    }
    return ready.len == reached.len ||
           error_set(err, ERROR_CORRUPT, "an aggregating scan needs a graph without cycles");
}

static bool add_result(Scan *scan, const PackedRow *row, size_t next_round, Error *err)
{
    if (!check_node(row->values[0], err))
        return false;
    size_t offset = scan->result->len;
    if (offset > (size_t)sqlite3_limit(scan->engine->db, SQLITE_LIMIT_LENGTH, -1))
        return error_set(err, ERROR_LIMIT,
                         "the scan gives too many rows; does its graph have a cycle?");
    packed_write(scan->result, row);
    uint32_t node = number_of(scan, row->values[0].integer);
    EACH_EDGE(scan, node, edge)
    {
        Input input = {.target = scan->edges.items[edge].target, .offset = offset};
        size_t round = MAX_OF(next_round, (size_t)scan->nodes.items[input.target].round);
        VEC_EXTEND_TO(scan->arena, &scan->rounds, round + 1);
        VEC_PUSH(scan->arena, &scan->rounds.items[round], input);
    }
    return true;
}

static Bytes pack_inputs(Scan *scan, Inputs inputs, Out *out)
{
    Bytes result = out_contents(scan->result);
    out->len = 0;
    for (size_t i = 0; i < inputs.len; i++) {
        Bytes rows = bytes_skip(result, inputs.items[i].offset);
        PackedRow row;
        if (!packed_read(&rows, &row))
            continue;
        row.values[0] = value_int(scan->nodes.items[inputs.items[i].target].id);
        packed_write(out, &row);
    }
    return out_contents(out);
}

static bool run_round(Scan *scan, sqlite3_stmt *step, Bytes inputs, size_t round, Error *err)
{
    SqlEngine *engine = scan->engine;
    PackedRow row = {.count = (size_t)sqlite3_column_count(step)};
    sqlite3_reset(step);
    if (sqlite3_bind_blob64(step, 1, inputs.ptr, inputs.len, SQLITE_STATIC) != SQLITE_OK)
        return connection_fail(engine, err);
    for (;;) {
        engine->call_depth++;
        int code = sqlite3_step(step);
        engine->call_depth--;
        if (code != SQLITE_ROW)
            return code == SQLITE_DONE || connection_fail(engine, err);
        if (!connection_row(step, row.values, row.count, err) ||
            !add_result(scan, &row, round + 1, err))
            return false;
    }
}

static sqlite3_stmt *prepare_step(Scan *scan, Error *err)
{
    SqlEngine *engine = scan->engine;
    Bytes sql = functions_text(scan->arguments[STEP]);
    sqlite3_stmt *step = NULL;
    if (engine->call_depth >= SQL_MAX_CALL_DEPTH) {
        error_set(err, ERROR_LIMIT, "scans nest more than %d deep", SQL_MAX_CALL_DEPTH);
        return NULL;
    }
    /* Some other statements take effect as they are prepared. */
    if (!bytes_starts_with(bytes_trim(sql), "SELECT")) {
        error_set(err, ERROR_CORRUPT, "the step of a scan must be a query");
        return NULL;
    }
    if (sqlite3_prepare_v2(engine->db, (const char *)sql.ptr, -1, &step, NULL) != SQLITE_OK) {
        connection_fail(engine, err);
        return NULL;
    }
    connection_finalize_with(scan->arena, step);
    if (sqlite3_bind_parameter_count(step) != 1)
        error_set(err, ERROR_CORRUPT, "the step of a scan must read $table, and no other variable");
    else if (sqlite3_column_count(step) > PACKED_MAX_COLUMNS)
        error_set(err, ERROR_CORRUPT, "a scan may have %d columns", PACKED_MAX_COLUMNS);
    else
        return step;
    return NULL;
}

static bool run_scan(void *context, Error *err)
{
    Scan *scan = context;
    scan->arena = arena_new(scan->engine->arena);
    scan->result = out_to_memory(scan->arena);
    Out *packed = out_to_memory(scan->arena);
    sqlite3_stmt *step = prepare_step(scan, err);
    if (!step || !read_edges(scan, err) ||
        (sqlite3_value_int(scan->arguments[WAITS]) && !assign_rounds(scan, err)))
        return false;
    PackedRow row;
    for (Bytes rows = packed_argument(scan->arguments[STARTS]); packed_read(&rows, &row);)
        if (!add_result(scan, &row, 0, err))
            return false;
    for (size_t round = 0; round < scan->rounds.len; round++) {
        Inputs inputs = scan->rounds.items[round];
        if (!monitor_continue(scan->engine->options.monitor, err) ||
            (inputs.len > 0 &&
             !run_round(scan, step, pack_inputs(scan, inputs, packed), round, err)))
            return false;
    }
    return true;
}

static void scan_rows(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Scan scan = {.engine = sqlite3_user_data(context), .arguments = arguments};
    Error *err = &scan.engine->callback_error;
    if (!guard_run(run_scan, &scan, err))
        functions_fail(context, "%s", err->message);
    else if (scan.result->len > 0)
        connection_result(context, (Value){.type = VALUE_BLOB, .bytes = out_contents(scan.result)});
    arena_free(scan.arena);
}

bool graph_scan_register(SqlEngine *engine, Error *err)
{
    return sqlite3_create_function(engine->db, "_scan_rows", ARGUMENT_COUNT,
                                   SQLITE_UTF8 | SQLITE_INNOCUOUS, engine, scan_rows, NULL,
                                   NULL) == SQLITE_OK ||
           connection_fail(engine, err);
}
