#include "sql/planner/walk.h"

#include "sql/planner/row_set.h"

enum { MOST_ROWS_FOUND = 1 << 27 };

void walk_run(Run *run, Arena *scratch, Node *node, const bool *missing)
{
    Relation *relation = node->stream.inputs.items[0]->relation;
    VEC(Cell) starts = {0};
    RowList all = {0};
    RowList found = {0};
    for (size_t i = 0; i < node->starts->row_count && !run_is_stopped(run); i++) {
        Cell start = node->starts->cells[0][i];
        Error err;
        found.len = 0;
        if (start != CELL_NULL && !relation->walk(run->engine, scratch, start, &found, &err))
            run_stop(run, "a function that failed");
        if (all.len + found.len > MOST_ROWS_FOUND)
            run_stop(run, "a join with too many rows to keep");
        for (size_t at = 0; at < found.len; at++) {
            VEC_PUSH(scratch, &all, found.items[at]);
            VEC_PUSH(run->arena, &starts, start);
        }
    }
    VEC_RESERVE(run->arena, &starts, 1);
    node->cells[WALK_START_COLUMN] = starts.items;
    node->row_count = all.len;

    ExprList outputs = {0};
    for (size_t i = WALK_START_COLUMN + 1; i < node->columns.len; i++)
        if (missing[i])
            VEC_PUSH(scratch, &outputs, node->columns.items[i]);
    pipeline_open_inputs(run, scratch, &node->stream, outputs);
    const RowSet rows = {.count = all.len, .rows = {all.items}};
    for (size_t i = WALK_START_COLUMN + 1; i < node->columns.len && !run_is_stopped(run); i++)
        if (missing[i])
            node->cells[i] = row_set_evaluate(run, run->arena, &rows, node->columns.items[i]);
}
