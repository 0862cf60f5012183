#include "sql/planner/overlap.h"

#include "sql/functions/interval_sets.h"
#include "sql/planner/overlap_narrow.h"

/* The first set numbers the partitions. */
static const IntervalSet *read_set(Run *run, Arena *arena, Node *arm, KeyTable *partitions,
                                   bool is_first)
{
    IntervalSet *set = ARENA_NEW(arena, IntervalSet);
    if (!node_run(run, arm, NULL))
        return set;
    uint32_t *numbers = ARENA_ARRAY(arena, uint32_t, arm->row_count);
    Cell *const *cells = arm->cells;
    if (is_first)
        key_table_add_many(run, partitions, cells + SET_FIRST_PARTITION, arm->row_count, numbers);
    else
        key_table_find(partitions, cells + SET_FIRST_PARTITION, arm->row_count, numbers);
    VEC_RESERVE(arena, &set->intervals, arm->row_count);
    for (size_t row = 0; row < arm->row_count; row++) {
        Interval interval = {.start = overlap_integer(cells[SET_TS][row]),
                             .id = overlap_integer(cells[SET_ID][row]),
                             .partition = numbers[row] == NO_KEY ? 0 : numbers[row] + 1};
        int64_t dur = overlap_integer(cells[SET_DUR][row]);
        if (dur < 0 || __builtin_add_overflow(interval.start, dur, &interval.end))
            run_stop(run, "an interval with no end");
        if (interval.partition)
            VEC_PUSH(arena, &set->intervals, interval);
    }
    for (size_t i = 0; i < arm->columns.len; i++) {
        arena_release(run->arena, arm->cells[i], (arm->row_count + 1) * sizeof(Cell));
        arm->cells[i] = NULL;
    }
    return set;
}

static Cell cell_of_overlap(const Intersection *found, const KeyTable *partitions, size_t row,
                            size_t column)
{
    const Interval *overlap = &found->overlaps.items[row];
    if (column < OVERLAP_FIRST_ID)
        return column == OVERLAP_TS ? overlap->start : overlap->end - overlap->start;
    if (column - OVERLAP_FIRST_ID < found->set_count)
        return found->ids.items[(size_t)overlap->id * found->set_count + column - OVERLAP_FIRST_ID];
    Cell cell = CELL_NULL;
    if (column >= OVERLAP_FIRST_PARTITION && column - OVERLAP_FIRST_PARTITION < partitions->width)
        key_table_read(partitions, column - OVERLAP_FIRST_PARTITION, overlap->partition - 1, 1,
                       &cell);
    return cell;
}

void overlap_run(Run *run, Arena *scratch, Node *node, const bool *missing)
{
    size_t width = node->arms.items[0]->columns.len - SET_FIRST_PARTITION;
    KeyTable partitions = key_table_new(scratch, width, 0);
    const IntervalSet *sets[INTERVALS_MAX_SETS];
    overlap_narrow(run, node);
    for (size_t i = 0; i < node->arms.len; i++)
        sets[i] = read_set(run, scratch, node->arms.items[i], &partitions, i == 0);
    if (run_is_stopped(run))
        return;
    Intersection found =
        interval_sets_intersect(scratch, run->engine->options.monitor, sets, node->arms.len);
    node->row_count = found.overlaps.len;
    for (size_t i = 0; i < node->columns.len && !run_is_stopped(run); i++) {
        if (!missing[i])
            continue;
        node->cells[i] = ARENA_ARRAY(run->arena, Cell, node->row_count + 1);
        for (size_t row = 0; row < node->row_count; row++)
            node->cells[i][row] = cell_of_overlap(&found, &partitions, row, i);
    }
}
