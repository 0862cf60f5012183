#include "sql/planner/window.h"

#include "sql/planner/row_order.h"
#include "sql/planner/row_set.h"
#include "sql/planner/tally.h"

enum { STARTS_PEERS = 1, STARTS_PARTITION = 2 };

/* One function over one partition. Rows are counted from its first. */
typedef struct {
    Run *run;
    const Expr *function;
    size_t count;
    const uint8_t *starts;
    const Cell *values, *defaults;
    const Cell *positions; /* For a frame by value: the order's key, made to ascend. */
    Cell *results;
    RowId *queue; /* Room for a moving min or max. */
} Partition;

/* Marks each row where `key` is not what it was in the row before. */
static void mark_changes(Run *run, Arena *arena, const RowSet *rows, Expr *key, uint8_t mark,
                         uint8_t *starts)
{
    Arena *scratch = arena_new(arena);
    const Cell *cells = row_set_evaluate(run, scratch, rows, key);
    for (size_t i = 1; i < rows->count; i++)
        if (cells[i] != cells[i - 1] &&
            (key->type == TYPE_INT || key->type == TYPE_TEXT ||
             cell_compare(run, cell_typed(run, key->type, cells[i]),
                          cell_typed(run, key->type, cells[i - 1])) != 0))
            starts[i] |= mark;
    arena_free(scratch);
}

static size_t end_of_peers(const Partition *partition, size_t row)
{
    while (++row < partition->count && !partition->starts[row])
        continue;
    return row;
}

static void rank_rows(const Partition *partition)
{
    Function function = (Function)partition->function->constant;
    double count = (double)partition->count;
    for (size_t first = 0, end, number = 1; first < partition->count; first = end, number++) {
        end = end_of_peers(partition, first);
        Cell result = (Cell)(function == FUNCTION_RANK ? first + 1 : number);
        if (function == FUNCTION_PERCENT_RANK)
            result = cell_from_real(count > 1 ? (double)first / (count - 1) : 0);
        else if (function == FUNCTION_CUME_DIST)
            result = cell_from_real((double)end / count);
        for (size_t row = first; row < end; row++)
            partition->results[row] = result;
    }
}

/* The larger tiles come first. */
static void tile_rows(const Partition *partition)
{
    size_t tiles = (size_t)partition->function->args.items[0]->constant;
    size_t size = partition->count / tiles;
    size_t in_larger = partition->count % tiles * (size + 1);
    for (size_t row = 0; row < partition->count; row++)
        partition->results[row] =
            1 + (Cell)(row < in_larger ? row / (size + 1)
                                       : partition->count % tiles + (row - in_larger) / size);
}

static void shift_rows(const Partition *partition)
{
    uint64_t distance = (uint64_t)partition->function->args.items[1]->constant;
    for (size_t row = 0; row < partition->count; row++) {
        Cell otherwise = partition->defaults ? partition->defaults[row] : CELL_NULL;
        partition->results[row] =
            row + distance < partition->count ? partition->values[row + distance] : otherwise;
    }
}

/* Nulls lie at one end of the range of cells, and only other nulls are at any distance from them.
 */
static Stretch frame_by_value(const Partition *partition, size_t row, Stretch rows)
{
    WindowFrame frame = partition->function->frame;
    const Cell *positions = partition->positions;
    Cell own = positions[row];
    bool is_null = own == INT64_MIN || own == INT64_MAX;
    Cell low = INT64_MIN;
    Cell high = INT64_MAX;
    if (frame.preceding != FRAME_UNBOUNDED)
        low = is_null ? own : own - frame.preceding;
    if (frame.following != FRAME_UNBOUNDED)
        high = is_null ? own : own + frame.following;
    while (rows.first < partition->count && positions[rows.first] < low)
        rows.first++;
    while (rows.end < partition->count && positions[rows.end] <= high)
        rows.end++;
    return rows;
}

static size_t row_at_distance(const Partition *partition, size_t row, int64_t distance)
{
    return distance < 0 ? row - MIN_OF(row, (uint64_t)-distance)
                        : row + MIN_OF(partition->count - row, (uint64_t)distance);
}

/* `last` is the frame of the row before. */
static Stretch frame_of(const Partition *partition, size_t row, Stretch last)
{
    WindowFrame frame = partition->function->frame;
    if (partition->positions)
        return frame_by_value(partition, row, last);
    Stretch rows = {row_at_distance(partition, row, -frame.preceding),
                    row_at_distance(partition, row + 1, frame.following)};
    bool has_same_peers = row > 0 && frame.takes_peers && !partition->starts[row];
    if (!has_same_peers && frame.takes_peers && frame.following == 0)
        rows.end = end_of_peers(partition, row);
    return has_same_peers ? last : rows;
}

static void pick_from_frames(const Partition *partition)
{
    bool wants_first = partition->function->constant == FUNCTION_FIRST_VALUE;
    Stretch frame = {0};
    for (size_t row = 0; row < partition->count; row++) {
        frame = frame_of(partition, row, frame);
        partition->results[row] = frame.first < frame.end
                                      ? partition->values[wants_first ? frame.first : frame.end - 1]
                                      : CELL_NULL;
    }
}

/* Rows leave the frame before others enter it, as in SQLite, which shows in a sum of reals. Where a
 * frame can jump over rows, SQLite's order is another, so only exact sums are computed here. */
static bool tally_frames(const Partition *partition, TallyKind kind)
{
    Tally tally = {0};
    Stretch held = {0};
    bool may_jump = partition->positions || partition->function->frame.preceding < 0;
    if (may_jump && kind.as_reals) {
        run_stop(partition->run, "a sum of reals over an unusual frame");
        return true;
    }
    for (size_t row = 0; row < partition->count; row++) {
        Stretch frame = frame_of(partition, row, held);
        if (row > 0 && frame.first == held.first && frame.end == held.end) {
            partition->results[row] = partition->results[row - 1];
            continue;
        }
        for (; may_jump && held.end < frame.end; held.end++)
            tally_add(kind, &tally, NULL, &partition->values[held.end], 1);
        for (; held.first < frame.first; held.first++)
            tally_remove(kind, &tally, partition->values[held.first]);
        for (; held.end < frame.end; held.end++)
            tally_add(kind, &tally, NULL, &partition->values[held.end], 1);
        if (!tally_result(kind, &tally, &partition->results[row]))
            return false;
    }
    return true;
}

/* `queue` holds the rows of the frame that no later one has beaten, so its first is the result. */
static void slide_extreme(const Partition *partition, TallyKind kind)
{
    RowId *queue = partition->queue;
    Stretch queued = {0};
    Stretch frame = {0};
    for (size_t row = 0, next = 0; row < partition->count; row++) {
        frame = frame_of(partition, row, frame);
        for (; next < frame.end; next++) {
            Cell value = partition->values[next];
            if (value == CELL_NULL)
                continue;
            while (queued.end > queued.first &&
                   tally_add_extreme(
                       kind, &(Tally){1, .value = partition->values[queue[queued.end - 1]]}, value))
                queued.end--;
            queue[queued.end++] = (RowId)next;
        }
        while (queued.first < queued.end && queue[queued.first] < frame.first)
            queued.first++;
        partition->results[row] =
            queued.first < queued.end ? partition->values[queue[queued.first]] : CELL_NULL;
    }
}

static bool is_sliding_extreme(const Expr *function)
{
    return (function->constant == FUNCTION_MIN || function->constant == FUNCTION_MAX) &&
           function->frame.preceding != FRAME_UNBOUNDED;
}

static void compute_partition(const Partition *partition)
{
    switch (partition->function->constant) {
    case FUNCTION_ROW_NUMBER:
        for (size_t row = 0; row < partition->count; row++)
            partition->results[row] = (Cell)row + 1;
        break;
    case FUNCTION_RANK:
    case FUNCTION_DENSE_RANK:
    case FUNCTION_PERCENT_RANK:
    case FUNCTION_CUME_DIST:
        rank_rows(partition);
        break;
    case FUNCTION_NTILE:
        tile_rows(partition);
        break;
    case FUNCTION_LEAD:
        shift_rows(partition);
        break;
    case FUNCTION_FIRST_VALUE:
    case FUNCTION_LAST_VALUE:
        pick_from_frames(partition);
        break;
    default: {
        TallyKind kind = tally_kind(partition->run, partition->function);
        if (partition->queue)
            slide_extreme(partition, kind);
        while (!partition->queue && !tally_frames(partition, kind))
            kind.as_reals = true;
    }
    }
}

typedef struct {
    Partition whole;
    size_t part_count;
} Computing;

/* A part takes the partitions that start in its share of the rows. */
static void compute_part(void *context, size_t part)
{
    const Computing *computing = context;
    const Partition *whole = &computing->whole;
    size_t first = whole->count * part / computing->part_count;
    size_t limit = whole->count * (part + 1) / computing->part_count;
    while (first < limit && !(whole->starts[first] & STARTS_PARTITION))
        first++;
    for (size_t end; first < limit && !run_is_stopped(whole->run); first = end) {
        for (end = first + 1; !(whole->starts[end] & STARTS_PARTITION);)
            end++;
        compute_partition(
            &(Partition){.run = whole->run,
                         .function = whole->function,
                         .count = end - first,
                         .starts = whole->starts + first,
                         .values = whole->values + first,
                         .defaults = whole->defaults ? whole->defaults + first : NULL,
                         .positions = whole->positions ? whole->positions + first : NULL,
                         .results = whole->results + first,
                         .queue = whole->queue ? whole->queue + first : NULL});
    }
}

/* An operand is often passed through as well, as in `lead(ts) OVER w - ts`. */
static const Cell *read_operand(Run *run, Arena *arena, const Node *node, const RowSet *rows,
                                Expr *operand)
{
    for (size_t i = 0; i < node->columns.len; i++)
        if (node->cells[i] && expr_equal(node->columns.items[i], operand))
            return node->cells[i];
    return row_set_evaluate(run, arena, rows, operand);
}

static const Cell *read_positions(Run *run, Arena *arena, const RowSet *rows, OrderTerm term)
{
    Cell *cells = row_set_evaluate(run, arena, rows, term.value);
    for (size_t i = 0; i < rows->count; i++) {
        if (cells[i] == CELL_NULL)
            cells[i] = term.nulls_last ? INT64_MAX : INT64_MIN;
        else if (cells[i] > FRAME_MOST_DISTANCE || cells[i] < -FRAME_MOST_DISTANCE)
            run_stop(run, STOP_FOR_OVERFLOW);
        else if (term.descending)
            cells[i] = -cells[i];
    }
    return cells;
}

static Cell *compute(Run *run, Arena *arena, const Node *node, const RowSet *rows,
                     const uint8_t *starts, const Expr *function)
{
    Arena *scratch = arena_new(arena);
    Partition whole = {run, function, rows->count, starts,
                       .results = ARENA_ARRAY(run->arena, Cell, rows->count + 1)};
    if (is_sliding_extreme(function))
        whole.queue = ARENA_ARRAY(scratch, RowId, rows->count);
    if (frame_is_by_value(function->frame))
        whole.positions = read_positions(run, scratch, rows, node->window->order.items[0]);
    ExprList args = function->args;
    /* A function without an operand reads none. */
    whole.values =
        args.len > 0 ? read_operand(run, scratch, node, rows, args.items[0]) : whole.results;
    if (args.len > 2 && args.items[2]->type != TYPE_NULL)
        whole.defaults = read_operand(run, scratch, node, rows, args.items[2]);
    size_t part_count = pipeline_part_count(pipeline_replay(run, scratch, rows));
    run_in_parallel(run, part_count, compute_part, &(Computing){whole, part_count});
    arena_free(scratch);
    return whole.results;
}

static bool tells_peers_apart(const Expr *column)
{
    return column->op == EXPR_WINDOW && column->frame.takes_peers;
}

void window_run(Run *run, Arena *scratch, Node *node, const bool *missing)
{
    const Window *window = node->window;
    Order order = {0};
    ExprList outputs = {0};
    for (size_t i = 0; i < window->partition.len; i++)
        VEC_PUSH(scratch, &order, (OrderTerm){window->partition.items[i]});
    for (size_t i = 0; i < window->order.len; i++)
        VEC_PUSH(scratch, &order, window->order.items[i]);
    for (size_t i = 0; i < order.len; i++)
        VEC_PUSH(scratch, &outputs, order.items[i].value);
    bool needs_peers = false;
    for (size_t i = 0; i < node->columns.len; i++) {
        if (missing[i])
            VEC_PUSH(scratch, &outputs, node->columns.items[i]);
        needs_peers |= missing[i] && tells_peers_apart(node->columns.items[i]);
    }
    Pipeline *pipeline = pipeline_open(run, scratch, &node->stream, outputs);
    if (!pipeline)
        return;
    RowSet *rows = row_set_collect(pipeline, SIZE_MAX);
    row_set_sort(run, scratch, rows, row_order_complete(pipeline, order));

    uint8_t *starts = ARENA_ARRAY(scratch, uint8_t, rows->count + 1);
    starts[0] = starts[rows->count] = STARTS_PARTITION;
    for (size_t i = 0; i < (needs_peers ? order.len : window->partition.len); i++)
        mark_changes(run, scratch, rows, order.items[i].value,
                     i < window->partition.len ? STARTS_PARTITION : STARTS_PEERS, starts);
    node->row_count = rows->count;
    Expr *const *columns = node->columns.items;
    for (size_t i = 0; i < node->columns.len; i++)
        if (missing[i] && columns[i]->op != EXPR_WINDOW)
            node->cells[i] = row_set_evaluate(run, run->arena, rows, columns[i]);
    for (size_t i = 0; i < node->columns.len && !run_is_stopped(run); i++)
        if (missing[i] && columns[i]->op == EXPR_WINDOW)
            node->cells[i] = compute(run, scratch, node, rows, starts, columns[i]);
}
