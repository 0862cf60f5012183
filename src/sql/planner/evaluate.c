#include "sql/planner/evaluate.h"

#include <assert.h>

#include "model/args.h"
#include "sql/planner/call.h"
#include "sql/planner/kernels.h"

enum {
    SPARSEST_UNPACKED = 4, /* With fewer than one row in so many, cells are read one by one. */
    STRINGS_WORTH_A_ROW = 64,
};

/* A result is kept for a string with these bits flipped, so that zero means none yet. They are a
 * NaN that is no box; the one integer with them is merely computed each time. */
#define KEPT_RESULT_MASK INT64_C(0x7FF7A5A5A5A5A5A5)

Cell *worker_vector(Worker *worker)
{
    if (worker->vectors_used == worker->vectors.len)
        VEC_PUSH(worker->arena, &worker->vectors, ARENA_ARRAY(worker->arena, Cell, BATCH_ROWS));
    return worker->vectors.items[worker->vectors_used++];
}

static void read_scanned(Worker *worker, const Block *blocks, const Batch *batch, Cell *cells)
{
    const RowId *rows = batch->rows[batch->scanned->slot];
    size_t count = batch->count;
    const Block block = block_copy(&blocks[rows[0] >> BLOCK_SHIFT]);
    size_t first = rows[0] & (BLOCK_ROWS - 1);
    size_t span = rows[count - 1] - rows[0] + 1;
    if (batch->is_run) {
        block_unpack(&block, first, count, cells);
    } else if (span <= count * SPARSEST_UNPACKED) {
        Cell *unpacked = worker_vector(worker);
        block_unpack(&block, first, span, unpacked + first);
        for (size_t i = 0; i < count; i++)
            cells[i] = unpacked[rows[i] & (BLOCK_ROWS - 1)];
    } else {
        for (size_t i = 0; i < count; i++)
            cells[i] = block_get_copied(&block, rows[i] & (BLOCK_ROWS - 1));
    }
}

static void box_mixed(Run *run, InputColumn column, const RowId *rows, Cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ValueType type = rows[i] == NO_ROW ? VALUE_NULL : column.row_types[rows[i]];
        if (type == VALUE_TEXT)
            texts_import(run, column.import, &cells[i], 1);
        /* A real has the bits of its cell, and a blob only stops the run. */
        cells[i] = cell_box(run, type == VALUE_TEXT
                                     ? (Typed){TYPE_TEXT, cells[i]}
                                     : cell_from_value(run, (Value){type, .integer = cells[i]}));
    }
}

static void read_column(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    const InputColumn column = expr->input->columns[expr->constant];
    const RowId *rows = batch->rows[expr->input->slot];
    size_t count = batch->count;
    if (column.cells && batch->scanned == expr->input && batch->is_run) {
        memcpy(cells, column.cells + rows[0], count * sizeof *cells);
    } else if (column.cells) {
        for (size_t i = 0; i < count; i++)
            cells[i] = rows[i] == NO_ROW ? CELL_NULL : column.cells[rows[i]];
    } else if (batch->scanned == expr->input) {
        read_scanned(worker, column.blocks, batch, cells);
    } else {
        for (size_t i = 0; i < count; i++)
            cells[i] = rows[i] == NO_ROW ? CELL_NULL
                                         : block_get(&column.blocks[rows[i] >> BLOCK_SHIFT],
                                                     rows[i] & (BLOCK_ROWS - 1));
    }
    if (column.row_types)
        box_mixed(worker->run, column, rows, cells, count);
    else
        texts_import(worker->run, column.import, cells, count);
}

static bool is_wanted(const Batch *batch, size_t row)
{
    return !batch->wanted || batch->wanted[row];
}

typedef enum { WHERE_TRUE, UNLESS_TRUE, UNLESS_FALSE, WHERE_NULL } Guard;

/* For an operand that matters only where an earlier one has left the result open. */
static Cell *evaluate_guarded(Worker *worker, const Expr *expr, const Batch *batch, Guard guard,
                              const Cell *earlier)
{
    if (!(expr->holds & HOLDS_COSTLY))
        return evaluate_vector(worker, expr, batch);
    Cell *wanted = worker_vector(worker);
    for (size_t i = 0; i < batch->count; i++) {
        bool is_open[] = {[WHERE_TRUE] = cell_is_true(earlier[i]),
                          [UNLESS_TRUE] = !cell_is_true(earlier[i]),
                          [UNLESS_FALSE] = earlier[i] != 0,
                          [WHERE_NULL] = earlier[i] == CELL_NULL};
        wanted[i] = is_open[guard] && is_wanted(batch, i);
    }
    Batch narrower = *batch;
    narrower.wanted = wanted;
    return evaluate_vector(worker, expr, &narrower);
}

static void choose(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    Expr *const *args = expr->args.items;
    evaluate(worker, args[0], batch, cells);
    const Cell *values = evaluate_guarded(worker, args[1], batch, WHERE_TRUE, cells);
    const Cell *others = evaluate_guarded(worker, args[2], batch, UNLESS_TRUE, cells);
    for (size_t i = 0, count = batch->count; i < count; i++) {
        Cell mask = -(Cell)cell_is_true(cells[i]);
        cells[i] = (values[i] & mask) | (others[i] & ~mask);
    }
}

static void combine(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    const Expr *second = expr->args.items[1];
    evaluate(worker, expr->args.items[0], batch, cells);
    const Cell *right;
    if (second->op == EXPR_CONSTANT)
        right = &second->constant;
    else if (expr->op == EXPR_AND || expr->op == EXPR_OR)
        right = evaluate_guarded(worker, second, batch,
                                 expr->op == EXPR_AND ? UNLESS_FALSE : UNLESS_TRUE, cells);
    else if (expr->op == EXPR_COALESCE)
        right = evaluate_guarded(worker, second, batch, WHERE_NULL, cells);
    else
        right = evaluate_vector(worker, second, batch);
    kernel_binary(worker->run, expr, cells, right, second->op != EXPR_CONSTANT, batch->count);
}

static void match(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    const char *pattern = (const char *)texts_get(worker->run, expr->args.items[0]->constant).ptr;
    evaluate(worker, expr->args.items[1], batch, cells);
    for (size_t i = 0; i < batch->count; i++) {
        if (cells[i] == CELL_NULL || !is_wanted(batch, i) || run_is_stopped(worker->run)) {
            cells[i] = CELL_NULL;
            continue;
        }
        const char *text = (const char *)texts_get(worker->run, cells[i]).ptr;
        cells[i] = (expr->op == EXPR_LIKE ? sqlite3_strlike(pattern, text, 0)
                                          : sqlite3_strglob(pattern, text)) == 0;
    }
}

static Cell arg_of_set(Run *run, const Expr *expr, Cell set)
{
    const Model *model = run->args;
    Arg arg;
    if ((uint64_t)set >= NO_ROW ||
        !args_find(model, (ArgSetId)set, cell_to_text(expr->constant), &arg))
        return CELL_NULL;
    if (arg.type != ARG_TEXT)
        return cell_box(run, cell_from_value(run, args_value(model, &arg)));
    Cell text = cell_from_text(arg.text);
    texts_import(run, expr->import, &text, 1);
    return cell_box(run, (Typed){TYPE_TEXT, text});
}

/* Equal sets share an id, so a batch has few distinct ones. */
static void extract_args(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    enum { RECENT = BATCH_ROWS / 8 };
    Cell *sets = worker_vector(worker);
    Cell *values = sets + RECENT;
    for (size_t i = 0; i < RECENT; i++)
        sets[i] = values[i] = CELL_NULL;
    evaluate(worker, expr->args.items[0], batch, cells);
    for (size_t i = 0; i < batch->count; i++) {
        Cell set = is_wanted(batch, i) ? cells[i] : CELL_NULL;
        size_t place = (uint64_t)set % RECENT;
        if (set != CELL_NULL && sets[place] != set) {
            sets[place] = set;
            values[place] = arg_of_set(worker->run, expr, set);
        }
        cells[i] = set == CELL_NULL ? CELL_NULL : values[place];
    }
}

static void call(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    Cell *operands[CALL_MAX_OPERANDS];
    for (size_t i = 0; i < expr->args.len; i++)
        operands[i] = evaluate_vector(worker, expr->args.items[i], batch);
    call_evaluate(worker->run, expr, operands, batch->wanted, batch->count, cells);
}

static void evaluate_operation(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    size_t count = batch->count;
    switch (expr->op) {
    case EXPR_CONSTANT:
        for (size_t i = 0; i < count; i++)
            cells[i] = expr->constant;
        break;
    case EXPR_COLUMN:
        read_column(worker, expr, batch, cells);
        break;
    case EXPR_ROW_ID:
        for (size_t i = 0; i < count; i++)
            cells[i] = cell_from_ref(batch->rows[expr->input->slot][i]);
        break;
    case EXPR_IF:
        choose(worker, expr, batch, cells);
        break;
    case EXPR_LIKE:
    case EXPR_GLOB:
        match(worker, expr, batch, cells);
        break;
    case EXPR_EXTRACT_ARG:
        extract_args(worker, expr, batch, cells);
        break;
    case EXPR_CALL:
        call(worker, expr, batch, cells);
        break;
    default:
        assert(expr->op > EXPR_UNREADABLE && expr->op < EXPR_AGGREGATE);
        if (expr->args.len == 2) {
            combine(worker, expr, batch, cells);
        } else {
            evaluate(worker, expr->args.items[0], batch, cells);
            kernel_unary(worker->run, expr, cells, count);
        }
    }
}

/* Threads may both compute a string's result, which is the same. */
static void evaluate_per_string(Worker *worker, const Expr *expr, const Batch *batch, Cell *cells)
{
    size_t slot = expr->sole_text->input->slot;
    uint32_t limit = (uint32_t)worker->run->texts->recorded_limit;
    const Cell *strings = evaluate_vector(worker, expr->sole_text, batch);
    Batch unknown = {0};
    unknown.rows[slot] = (RowId *)worker_vector(worker);
    uint32_t *places = unknown.rows[slot] + BATCH_ROWS;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t id = cell_to_text(strings[i]).index;
        Cell kept =
            id < limit ? atomic_load_explicit(&expr->per_string[id], memory_order_relaxed) : 0;
        cells[i] = kept ? kept ^ KEPT_RESULT_MASK : CELL_NULL;
        if (!kept && is_wanted(batch, i)) {
            places[unknown.count] = (uint32_t)i;
            unknown.rows[slot][unknown.count++] = batch->rows[slot][i];
        }
    }
    if (unknown.count == 0)
        return;
    Cell *results = worker_vector(worker);
    evaluate_operation(worker, expr, &unknown, results);
    for (size_t i = 0; i < unknown.count; i++) {
        uint32_t id = cell_to_text(strings[places[i]]).index;
        cells[places[i]] = results[i];
        if (id < limit)
            atomic_store_explicit(&expr->per_string[id], results[i] ^ KEPT_RESULT_MASK,
                                  memory_order_relaxed);
    }
}

void evaluate_prepare(Run *run, Expr *expr)
{
    if (!(expr->holds & HOLDS_COSTLY) || expr->per_string)
        return;
    size_t string_count = (size_t)run->texts->recorded_limit;
    if (expr->sole_text && expr->sole_text->input->row_count > string_count / STRINGS_WORTH_A_ROW) {
        expr->per_string = ARENA_ARRAY(run->arena, _Atomic Cell, string_count);
        return;
    }
    for (size_t i = 0; i < expr->args.len; i++)
        evaluate_prepare(run, expr->args.items[i]);
}

void evaluate(Worker *worker, const Expr *expr, const Batch *batch, Cell *results)
{
    size_t vectors_used = worker->vectors_used;
    if (batch->count > 0 && expr->per_string)
        evaluate_per_string(worker, expr, batch, results);
    else if (batch->count > 0)
        evaluate_operation(worker, expr, batch, results);
    worker->vectors_used = vectors_used;
}

Cell *evaluate_vector(Worker *worker, const Expr *expr, const Batch *batch)
{
    Cell *results = worker_vector(worker);
    evaluate(worker, expr, batch, results);
    return results;
}

Cell **evaluate_all(Worker *worker, ExprList exprs, const Batch *batch)
{
    VEC_EXTEND_TO(worker->arena, &worker->list, exprs.len);
    Cell **vectors = worker->list.items;
    for (size_t i = 0; i < exprs.len; i++)
        vectors[i] = evaluate_vector(worker, exprs.items[i], batch);
    return vectors;
}

Typed evaluate_constant(Run *run, const Expr *expr)
{
    Worker worker = {.run = run, .arena = arena_new(run->arena)};
    Cell result;
    evaluate(&worker, expr, &(Batch){.count = 1}, &result);
    arena_free(worker.arena);
    return cell_typed(run, expr->type, result);
}

/* Lists the places from `first` on that are true. Most filters keep few, or else nearly all. */
static size_t find_true(const Cell *truths, size_t first, size_t count, uint32_t *places)
{
    size_t kept = 0;
    size_t i = first;
    for (; i + 4 <= count; i += 4) {
        if (!cell_is_true(truths[i] | truths[i + 1] | truths[i + 2] | truths[i + 3]))
            continue;
#pragma GCC unroll 4
        for (size_t next = 0; next < 4; next++) {
            places[kept] = (uint32_t)(i + next);
            kept += cell_is_true(truths[i + next]);
        }
    }
    for (; i < count; i++) {
        places[kept] = (uint32_t)i;
        kept += cell_is_true(truths[i]);
    }
    return kept;
}

void batch_keep(Batch *batch, const Cell *truths)
{
    size_t first_gap = 0;
    while (first_gap < batch->count && cell_is_true(truths[first_gap]))
        first_gap++;
    if (first_gap == batch->count)
        return;
    uint32_t places[BATCH_ROWS];
    size_t kept = find_true(truths, first_gap, batch->count, places);
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++) {
        RowId *rows = batch->rows[slot];
        for (size_t i = 0; rows && i < kept; i++)
            rows[first_gap + i] = rows[places[i]];
    }
    batch->count = first_gap + kept;
    batch->is_run = false;
}

void batch_filter(Worker *worker, Batch *batch, ExprList conditions)
{
    for (size_t i = 0; i < conditions.len && batch->count > 0; i++) {
        batch_keep(batch, evaluate_vector(worker, conditions.items[i], batch));
        worker->vectors_used--;
    }
}
