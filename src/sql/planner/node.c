#include "sql/planner/node.h"

#include "sql/planner/group.h"
#include "sql/planner/overlap.h"
#include "sql/planner/row_order.h"
#include "sql/planner/row_set.h"
#include "sql/planner/walk.h"
#include "sql/planner/window.h"

static void project(Run *run, Arena *scratch, Node *node, const bool *missing)
{
    ExprList outputs = {0};
    for (size_t i = 0; i < node->order.len; i++)
        VEC_PUSH(scratch, &outputs, node->order.items[i].value);
    for (size_t i = 0; i < node->columns.len; i++)
        if (missing[i])
            VEC_PUSH(scratch, &outputs, node->columns.items[i]);
    Pipeline *pipeline = pipeline_open(run, scratch, &node->stream, outputs);
    if (!pipeline)
        return;
    Order order = row_order_complete(pipeline, node->order);
    size_t wanted = node->limit == SIZE_MAX ? SIZE_MAX : node->offset + node->limit;
    bool is_capped = wanted == SIZE_MAX && node->most_rows != SIZE_MAX;
    RowSet *rows = order.len && !is_capped
                       ? row_set_collect_top(pipeline, order.items[0], wanted)
                       : row_set_collect(pipeline, is_capped ? node->most_rows + 1 : wanted);
    if (MIN_OF(rows->count, node->limit) > node->most_rows)
        run_stop(run, "a very large result");
    row_set_sort(run, scratch, rows, order);
    row_set_slice(rows, node->offset, node->limit);
    node->row_count = rows->count;
    for (size_t i = 0; i < node->columns.len && !run_is_stopped(run); i++)
        if (missing[i])
            node->cells[i] = row_set_evaluate(run, run->arena, rows, node->columns.items[i]);
}

static void concatenate(Run *run, Node *node, const bool *missing)
{
    node->row_count = 0;
    for (size_t arm = 0; arm < node->arms.len; arm++) {
        if (!node_run(run, node->arms.items[arm], missing))
            return;
        node->row_count += node->arms.items[arm]->row_count;
    }
    if (node->row_count >= NO_ROW)
        run_stop(run, "more than four billion rows");
    for (size_t i = 0; i < node->columns.len && !run_is_stopped(run); i++) {
        if (!missing[i])
            continue;
        Cell *next = node->cells[i] = ARENA_ARRAY(run->arena, Cell, node->row_count + 1);
        for (size_t at = 0; at < node->arms.len; at++) {
            Node *arm = node->arms.items[at];
            memcpy(next, arm->cells[i], arm->row_count * sizeof *next);
            next += arm->row_count;
            arena_release(run->arena, arm->cells[i], (arm->row_count + 1) * sizeof *next);
            arm->cells[i] = NULL;
        }
    }
}

static const char *title_of(const Node *node)
{
    switch (node->kind) {
    case NODE_GROUP:
        return node->key_count ? "GROUP" : "AGGREGATE";
    case NODE_WINDOW:
        return "WINDOW";
    case NODE_UNION:
        return "UNION ALL";
    case NODE_WALK:
        return "WALK";
    case NODE_OVERLAP:
        return "INTERSECT INTERVALS";
    default:
        if (node->limit != SIZE_MAX)
            return node->order.len ? "TOP" : "FIRST";
        return node->order.len ? "SORT" : "SELECT";
    }
}

bool node_run(Run *run, Node *node, const bool *needed)
{
    bool has_work = !node->cells;
    if (!node->cells)
        node->cells = ARENA_ARRAY(run->arena, Cell *, node->columns.len);
    Arena *scratch = arena_new(run->arena);
    bool *missing = ARENA_ARRAY(scratch, bool, node->columns.len);
    for (size_t i = 0; i < node->columns.len; i++)
        has_work |= missing[i] = (!needed || needed[i]) && !node->cells[i];
    if (has_work && node->kind != NODE_GIVEN && !run_is_stopped(run)) {
        /* Other columns may take other joins, and so give the rows in another order. */
        for (size_t i = 0; i < node->columns.len; i++) {
            missing[i] |= node->cells[i] != NULL;
            node->cells[i] = NULL;
        }
        size_t parent = run->open_line;
        size_t line = run->open_line = run_note(run, "%s", title_of(node));
        if (node->kind == NODE_PROJECT)
            project(run, scratch, node, missing);
        else if (node->kind == NODE_GROUP)
            group_run(run, scratch, node);
        else if (node->kind == NODE_WINDOW)
            window_run(run, scratch, node, missing);
        else if (node->kind == NODE_WALK)
            walk_run(run, scratch, node, missing);
        else if (node->kind == NODE_OVERLAP)
            overlap_run(run, scratch, node, missing);
        else
            concatenate(run, node, missing);
        run->lines.items[line - 1].text =
            arena_printf(run->arena, "COLUMNAR %s (%zu rows)", title_of(node), node->row_count);
        run->open_line = parent;
    }
    arena_free(scratch);
    return !run_is_stopped(run);
}

Node *node_new(Run *run, NodeKind kind, Stream stream)
{
    Node *node = ARENA_NEW(run->arena, Node);
    *node = (Node){.kind = kind, .stream = stream, .limit = SIZE_MAX, .most_rows = SIZE_MAX};
    return node;
}
