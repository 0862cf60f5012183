#include "sql/planner/join_index.h"

#include <math.h>

#include "sql/planner/row_order.h"
#include "sql/planner/row_set.h"

static Cell *read_ordered(Run *run, Arena *arena, const RowSet *rows, Expr *expr)
{
    Cell *keys = row_set_evaluate(run, arena, rows, expr);
    for (size_t i = 0; i < rows->count && expr->type == TYPE_REAL; i++)
        keys[i] = cell_key(TYPE_REAL, keys[i]);
    return keys;
}

static void add_ends(Arena *arena, JoinIndex *index, Cell *ends)
{
    index->ends[0] = ends;
    size_t count = index->count;
    for (size_t level = 1; level < JOIN_END_LEVELS; level++) {
        const Cell *below = index->ends[level - 1];
        size_t run_count = (count >> JOIN_END_FANOUT_BITS) + 1;
        Cell *latest = index->ends[level] = ARENA_ARRAY(arena, Cell, run_count);
        for (size_t i = 0; i < run_count; i++)
            latest[i] = CELL_NULL;
        for (size_t i = 0; i < count; i++)
            latest[i >> JOIN_END_FANOUT_BITS] = MAX_OF(latest[i >> JOIN_END_FANOUT_BITS], below[i]);
        count = run_count;
    }
}

/* A counting sort by key, which keeps the order within each. */
static void group_rows(Arena *arena, JoinIndex *index, const uint32_t *numbers)
{
    RowId *starts = ARENA_ARRAY(arena, RowId, index->keys.count + 2);
    for (size_t i = 0; i < index->count; i++)
        starts[numbers[i] + 2]++;
    for (size_t number = 0; number < index->keys.count; number++)
        starts[number + 2] += starts[number + 1];
    RowId *rows = ARENA_ARRAY(arena, RowId, index->count);
    for (size_t i = 0; i < index->count; i++)
        rows[starts[numbers[i] + 1]++] = index->rows[i];
    index->rows = rows;
    index->starts = starts;
}

/* A lookup of the greatest reads the index from its end, and must meet ties in SQLite's order. */
static bool wants_ties_reversed(const Input *input)
{
    return input->join == JOIN_FIRST && input->order.len > 0 && input->order.items[0].descending &&
           !row_order_is_stored(input->order.items[0].value);
}

static void reverse(RowId *rows, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        RowId row = rows[i];
        rows[i] = rows[count - 1 - i];
        rows[count - 1 - i] = row;
    }
}

JoinIndex *join_index_build(Run *run, Arena *arena, const JoinStep *step)
{
    Input *input = step->input;
    RowSet *rows = row_set_collect(pipeline_scan(run, arena, input, step->own_filters), SIZE_MAX);
    if (wants_ties_reversed(input))
        reverse(rows->rows[input->slot], rows->count);
    if (step->sorted_by)
        row_set_sort(run, arena, rows, (Order){&(OrderTerm){step->sorted_by}, 1, 1});
    Arena *scratch = arena_new(arena);
    Cell **keys = ARENA_ARRAY(scratch, Cell *, step->own_keys.len);
    for (size_t i = 0; i < step->own_keys.len; i++)
        keys[i] =
            row_set_evaluate(run, scratch, rows, expr_unsigned_zero(run, step->own_keys.items[i]));
    if (run_is_stopped(run))
        return NULL;

    JoinIndex *index = ARENA_NEW(arena, JoinIndex);
    *index = (JoinIndex){
        .keys = key_table_new(arena, step->own_keys.len,
                              MAX_OF(input->row_count, (size_t)MIN_OF(step->probing_rows,
                                                                      16.0 * (double)rows->count))),
        .count = rows->count,
        .rows = rows->rows[input->slot]};
    uint32_t *numbers = ARENA_ARRAY(scratch, uint32_t, rows->count);
    if (!key_table_add_many(run, &index->keys, keys, rows->count, numbers))
        return NULL;
    if (index->keys.count < index->count || step->sorted_by)
        group_rows(arena, index, numbers);
    arena_free(scratch);

    rows->rows[input->slot] = index->rows;
    if (step->sorted_by && (step->low.own || step->high.own))
        index->sorted = read_ordered(run, arena, rows, step->sorted_by);
    if (step->end.own)
        add_ends(arena, index, read_ordered(run, arena, rows, step->end.own));
    return run_is_stopped(run) ? NULL : index;
}

/* The last key on the near side of a bound: the lowest that passes if `direction` is 1, and the
 * highest if it is -1. CELL_NULL if the probe is null. */
static Cell key_at_bound(Run *run, const JoinBound *bound, int direction, Cell probe)
{
    Typed value = cell_typed(run, bound->probe->type, probe);
    bool is_strict = bound->is_strict;
    bool is_odd = value.type == TYPE_TEXT;
    if (value.type == TYPE_NULL)
        return CELL_NULL;
    if (value.type == TYPE_REAL && bound->own->type == TYPE_INT) {
        double real = real_of(value.cell);
        double whole = direction > 0 ? ceil(real) : floor(real);
        is_odd = !(fabs(whole) < 0x1p63);
        is_strict &= whole == real;
        value.cell = is_odd ? 0 : (Cell)whole;
    } else if (value.type == TYPE_INT && bound->own->type == TYPE_REAL) {
        is_odd = value.cell > CELL_EXACT_IN_REAL || value.cell < -CELL_EXACT_IN_REAL;
        value.cell = cell_from_real((double)value.cell);
    }
    Cell key = cell_key(bound->own->type, value.cell);
    if (is_odd || key == INT64_MAX || key == CELL_NULL + 1) {
        run_stop(run, "a join on a bound that is text, or very large");
        return CELL_NULL;
    }
    return is_strict ? key + direction : key;
}

static uint32_t first_at_least(const Cell *sorted, Matches among, Cell key)
{
    uint32_t first = among.first;
    for (uint32_t length = among.end - among.first; length > 0;) {
        uint32_t half = length / 2;
        bool is_below = sorted[first + half] < key;
        first += is_below ? half + 1 : 0;
        length = is_below ? length - half - 1 : half;
    }
    return first;
}

static void apply_bound(Worker *worker, const JoinStep *step, const JoinBound *bound,
                        const Batch *batch, Matches *matches, Cell *least_ends)
{
    if (!bound->own)
        return;
    const Cell *probes = evaluate_vector(worker, bound->probe, batch);
    const Cell *sorted = step->index->sorted;
    for (size_t i = 0; i < batch->count; i++) {
        Matches *found = &matches[i];
        if (found->first == found->end)
            continue;
        Cell key = key_at_bound(worker->run, bound, bound == &step->high ? -1 : 1, probes[i]);
        if (key == CELL_NULL)
            found->end = found->first;
        else if (bound == &step->low)
            found->first = first_at_least(sorted, *found, key);
        else if (bound == &step->high)
            found->end = first_at_least(sorted, *found, key + 1);
        else
            least_ends[i] = key;
    }
}

void join_index_find(Worker *worker, const JoinStep *step, const Batch *batch, Matches *matches,
                     Cell *least_ends)
{
    const JoinIndex *index = step->index;
    size_t vectors_used = worker->vectors_used;
    uint32_t *numbers = (uint32_t *)worker_vector(worker);
    key_table_find(&index->keys, evaluate_all(worker, step->probe_keys, batch), batch->count,
                   numbers);
    for (size_t i = 0; i < batch->count; i++)
        matches[i] = numbers[i] == NO_KEY
                         ? (Matches){0, 0}
                         : (Matches){index->starts[numbers[i]], index->starts[numbers[i] + 1]};
    apply_bound(worker, step, &step->high, batch, matches, NULL);
    apply_bound(worker, step, &step->low, batch, matches, NULL);
    apply_bound(worker, step, &step->end, batch, matches, least_ends);
    worker->vectors_used = vectors_used;
}

void join_index_skip_ended(const JoinIndex *index, Matches *matches, Cell least)
{
    uint64_t at = matches->first;
    while (at < matches->end && index->ends[0][at] < least) {
        unsigned shift = 0;
        for (size_t level = 1; level < JOIN_END_LEVELS; level++) {
            if (index->ends[level][at >> (shift + JOIN_END_FANOUT_BITS)] >= least)
                break;
            shift += JOIN_END_FANOUT_BITS;
        }
        at = ((at >> shift) + 1) << shift;
    }
    matches->first = (uint32_t)MIN_OF(at, (uint64_t)matches->end);
}
