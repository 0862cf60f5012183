#include "sql/planner/row_set.h"

#include <stdatomic.h>

#include "sql/table/sort.h"

typedef struct {
    Arena *arena;
    size_t count;
    RowList rows[STREAM_MAX_INPUTS];
    /* For the top rows: each one's rank, the worst that may still count, and when to look again. */
    VEC(Cell) ranks;
    Cell worst;
    size_t trim_at;
} Part;

typedef struct {
    Part *parts;
    size_t wanted;
    OrderTerm key;
    _Atomic size_t held; /* By all parts. */
    size_t most_held;
} Collector;

/* A join can make far more rows than its tables have. SQLite keeps only those that a LIMIT needs,
 * and sorts the rest on disk. */
static size_t most_held(const Pipeline *pipeline)
{
    enum { ALWAYS_HELD = 1 << 25, HELD_FOR_A_ROW = 4 };
    size_t read = pipeline->scanned->row_count;
    for (size_t i = 0; i < pipeline->steps.len; i++)
        read += pipeline->steps.items[i].input->row_count;
    return MIN_OF(ALWAYS_HELD + HELD_FOR_A_ROW * read, (size_t)NO_ROW - 1);
}

static void hold(Run *run, Collector *collector, size_t count)
{
    if (atomic_fetch_add(&collector->held, count) + count > collector->most_held)
        run_stop(run, "a join with too many rows to keep");
}

static void append(Part *part, const Batch *batch)
{
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++) {
        RowList *list = &part->rows[slot];
        if (!batch->rows[slot] || batch->count == 0)
            continue;
        VEC_RESERVE(part->arena, list, batch->count);
        memcpy(list->items + list->len, batch->rows[slot], batch->count * sizeof(RowId));
        list->len += batch->count;
    }
    part->count += batch->count;
}

static bool take_all(void *context, size_t number, Worker *worker, Batch *batch)
{
    Collector *collector = context;
    Part *part = &collector->parts[number];
    append(part, batch);
    hold(worker->run, collector, batch->count);
    return part->count < collector->wanted;
}

static void trim(Part *part, size_t wanted)
{
    Cell *copy = ARENA_ARRAY(part->arena, Cell, part->count);
    memcpy(copy, part->ranks.items, part->count * sizeof *copy);
    part->worst = sort_nth(copy, part->count, wanted - 1);
    arena_release(part->arena, copy, part->count * sizeof *copy);
    size_t kept = 0;
    for (size_t i = 0; i < part->count; i++) {
        if (part->ranks.items[i] > part->worst)
            continue;
        for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++)
            if (part->rows[slot].len)
                part->rows[slot].items[kept] = part->rows[slot].items[i];
        part->ranks.items[kept++] = part->ranks.items[i];
    }
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++)
        part->rows[slot].len = MIN_OF(part->rows[slot].len, kept);
    part->count = part->ranks.len = kept;
    part->trim_at = 4 * kept + 2 * BATCH_ROWS;
}

static bool take_top(void *context, size_t number, Worker *worker, Batch *batch)
{
    Collector *collector = context;
    Part *part = &collector->parts[number];
    OrderTerm key = collector->key;
    CellType type = key.value->type;
    Cell null_rank = key.nulls_last ? INT64_MAX : CELL_NULL;
    Cell flip = key.descending ? -1 : 0;
    Cell *cells = evaluate_vector(worker, key.value, batch);
    VEC_RESERVE(part->arena, &part->ranks, batch->count);
    Cell *ranks = part->ranks.items + part->ranks.len;
    Cell worst = part->worst;
    size_t kept = 0;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        ranks[kept] = cells[i] == CELL_NULL ? null_rank : cell_key(type, cells[i]) ^ flip;
        cells[i] = ranks[kept] <= worst;
        kept += (size_t)cells[i];
    }
    if (kept == 0)
        return true;
    part->ranks.len += kept;
    batch_keep(batch, cells);
    append(part, batch);
    hold(worker->run, collector, kept);
    size_t untrimmed = part->count;
    if (part->count >= part->trim_at && part->count > collector->wanted)
        trim(part, collector->wanted);
    collector->held -= untrimmed - part->count;
    return true;
}

static RowSet *collect(const Pipeline *pipeline, size_t wanted, OrderTerm key)
{
    Collector collector = {.wanted = wanted, .key = key, .most_held = most_held(pipeline)};
    Arena *arena = pipeline->arena;
    size_t part_count = pipeline_part_count(pipeline);
    Part *parts = collector.parts = ARENA_ARRAY(arena, Part, part_count);
    for (size_t i = 0; i < part_count; i++)
        parts[i] = (Part){.arena = arena_new(arena), .worst = INT64_MAX};
    pipeline_run(pipeline, (Sink){collector.key.value ? take_top : take_all, &collector});

    RowSet *set = ARENA_NEW(arena, RowSet);
    if (run_is_stopped(pipeline->run))
        return set;
    for (size_t i = 1; i < part_count; i++) {
        Batch rest = {.count = parts[i].count};
        for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++)
            rest.rows[slot] = parts[i].rows[slot].items;
        append(&parts[0], &rest);
        arena_free(parts[i].arena);
    }
    set->count = parts[0].count;
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++)
        set->rows[slot] = parts[0].rows[slot].items;
    return set;
}

RowSet *row_set_collect(const Pipeline *pipeline, size_t wanted)
{
    return collect(pipeline, wanted, (OrderTerm){0});
}

RowSet *row_set_collect_top(const Pipeline *pipeline, OrderTerm key, size_t wanted)
{
    if (!type_is_number(key.value->type) || wanted == 0 || wanted >= NO_ROW)
        return row_set_collect(pipeline, SIZE_MAX);
    return collect(pipeline, wanted, key);
}

typedef struct {
    const Expr *expr;
    Cell **next; /* Where each part writes. */
} Reader;

static bool take_values(void *context, size_t part, Worker *worker, Batch *batch)
{
    Reader *reader = context;
    evaluate(worker, reader->expr, batch, reader->next[part]);
    reader->next[part] += batch->count;
    return true;
}

Cell *row_set_evaluate(Run *run, Arena *arena, const RowSet *rows, Expr *expr)
{
    Cell *cells = ARENA_ARRAY(arena, Cell, rows->count + 1);
    Arena *scratch = arena_new(arena);
    Pipeline *replay = pipeline_replay(run, scratch, rows);
    size_t part_count = pipeline_part_count(replay);
    Reader reader = {expr, ARENA_ARRAY(scratch, Cell *, part_count)};
    for (size_t part = 0; part < part_count; part++)
        reader.next[part] =
            cells +
            pipeline_part(replay, (Stretch){0, replay->morsels.len}, part).first * BATCH_ROWS;
    pipeline_run(replay, (Sink){take_values, &reader});
    arena_free(scratch);
    return cells;
}

typedef struct {
    Typed value;
    Bytes text;
    uint32_t number;
} Distinct;

static int compare_distinct(const Distinct *a, const Distinct *b)
{
    return a->text.ptr && b->text.ptr ? bytes_compare(a->text, b->text)
                                      : cell_compare(NULL, a->value, b->value);
}

/* A merge sort, since qsort cannot be cancelled. `spare` has room for the first half. */
static void sort_distinct(Run *run, Distinct *values, size_t count, Distinct *spare)
{
    if (count < 2 || (count > BATCH_ROWS && run_is_stopped(run)))
        return;
    size_t half = count / 2;
    sort_distinct(run, values, half, spare);
    sort_distinct(run, values + half, count - half, spare);
    memcpy(spare, values, half * sizeof *values);
    for (size_t left = 0, right = half, at = 0; left < half; at++) {
        if (at % BATCH_ROWS == BATCH_ROWS - 1 && run_is_stopped(run))
            return;
        bool takes_right = right < count && compare_distinct(&values[right], &spare[left]) < 0;
        values[at] = takes_right ? values[right++] : spare[left++];
    }
}

/* Replaces cells by their ranks, comparing only the distinct ones. Nulls stay. */
static void rank_cells(Run *run, Arena *arena, CellType type, Cell *cells, size_t count)
{
    KeyTable seen = key_table_new(arena, 1, count);
    uint32_t *numbers = ARENA_ARRAY(arena, uint32_t, count);
    if (!key_table_add_many(run, &seen, &cells, count, numbers))
        return;
    Distinct *sorted = ARENA_ARRAY(arena, Distinct, seen.count);
    for (uint32_t i = 0; i < seen.count; i++) {
        Typed value = cell_typed(run, type, seen.keys.items[i]);
        sorted[i] = (Distinct){.value = value, .number = i};
        if (value.type == TYPE_TEXT)
            sorted[i].text = texts_get(run, value.cell);
    }
    sort_distinct(run, sorted, seen.count, ARENA_ARRAY(arena, Distinct, seen.count / 2));
    if (run_is_stopped(run))
        return;
    Cell *ranks = ARENA_ARRAY(arena, Cell, seen.count);
    Cell rank = 0;
    for (size_t i = 0; i < seen.count; i++) {
        rank += i > 0 && compare_distinct(&sorted[i - 1], &sorted[i]) != 0;
        ranks[sorted[i].number] = sorted[i].value.type == TYPE_NULL ? CELL_NULL : rank;
    }
    for (size_t i = 0; i < count; i++)
        cells[i] = ranks[numbers[i]];
}

static void sort_rows_by_keys(Run *run, Arena *arena, RowSet *rows, Cell *keys, bool descending)
{
    size_t count = rows->count;
    RowId *inputs[STREAM_MAX_INPUTS];
    size_t input_count = 0;
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++)
        if (rows->rows[slot])
            inputs[input_count++] = rows->rows[slot];
    RowId *places = input_count == 1 ? inputs[0] : ARENA_ARRAY(arena, RowId, count);
    for (size_t i = 0; i < count && input_count > 1; i++)
        places[i] = (RowId)i;
    sort_by_keys(arena, run->engine->options.monitor, keys, descending, places, count);
    RowId *moved = (RowId *)keys;
    for (size_t input = 0; input < input_count && input_count > 1 && !run_is_stopped(run);
         input++) {
        for (size_t i = 0; i < count; i++)
            moved[i] = inputs[input][places[i]];
        memcpy(inputs[input], moved, count * sizeof *moved);
    }
}

static void sort_by(Run *run, Arena *arena, RowSet *rows, Expr *value, bool descending)
{
    Arena *scratch = arena_new(arena);
    size_t count = rows->count;
    Cell *keys = row_set_evaluate(run, scratch, rows, value);
    if (run_is_stopped(run))
        return;
    if (value->type >= TYPE_TEXT)
        rank_cells(run, scratch, value->type, keys, count);
    for (size_t i = 0; i < count && value->type == TYPE_REAL; i++)
        keys[i] = cell_key(TYPE_REAL, keys[i]);

    size_t in_order = 1;
    while (in_order < count && (descending ? keys[in_order] <= keys[in_order - 1]
                                           : keys[in_order] >= keys[in_order - 1]))
        in_order++;
    if (in_order < count && !run_is_stopped(run))
        sort_rows_by_keys(run, scratch, rows, keys, descending);
    arena_free(scratch);
}

/* False too for keys that are not plain numbers. */
static bool is_in_order(Run *run, Arena *arena, const RowSet *rows, Order order)
{
    Arena *scratch = arena_new(arena);
    bool *is_settled = ARENA_ARRAY(scratch, bool, rows->count); /* By an earlier term. */
    bool falls = false;
    for (size_t i = 0; i < order.len && !falls; i++) {
        OrderTerm term = order.items[i];
        CellType type = term.value->type;
        falls = !type_is_number(type) || term.nulls_last != term.descending;
        if (falls)
            break;
        Cell *keys = row_set_evaluate(run, scratch, rows, term.value);
        Cell flip = term.descending ? -1 : 0, before = cell_key(type, keys[0]) ^ flip;
        for (size_t row = 1; row < rows->count; row++) {
            Cell key = cell_key(type, keys[row]) ^ flip;
            falls |= !is_settled[row] & (key < before);
            is_settled[row] |= key != before;
            before = key;
        }
        arena_release(scratch, keys, (rows->count + 1) * sizeof *keys);
    }
    arena_free(scratch);
    return !falls;
}

void row_set_sort(Run *run, Arena *arena, RowSet *rows, Order order)
{
    /* Sorting by the last term first would undo an order that is there already, as it is where
     * one window follows another. The first rows tell cheaply whether it may be. */
    RowSet head = *rows;
    head.count = BATCH_ROWS;
    if (order.len > 1 && rows->count > head.count && is_in_order(run, arena, &head, order) &&
        is_in_order(run, arena, rows, order))
        return;
    for (size_t i = order.len; i-- > 0 && rows->count > 1 && !run_is_stopped(run);) {
        OrderTerm term = order.items[i];
        sort_by(run, arena, rows, term.value, term.descending);
        if (term.nulls_last != term.descending)
            sort_by(run, arena, rows, expr_is(run, term.value, expr_null(run)), !term.nulls_last);
    }
}

void row_set_slice(RowSet *rows, size_t offset, size_t limit)
{
    offset = MIN_OF(offset, rows->count);
    rows->count = MIN_OF(rows->count - offset, limit);
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++)
        if (rows->rows[slot])
            rows->rows[slot] += offset;
}
