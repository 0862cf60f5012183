/* Each part of the pipeline groups its own rows, and the parts are merged in order. Reals cannot be
 * added that way, so for them the parts only compute the values, a wave of morsels at a time, and
 * one thread adds them. */
#include "sql/planner/group.h"

#include "sql/planner/gathered.h"
#include "sql/planner/row_order.h"
#include "sql/planner/row_set.h"
#include "sql/planner/tally.h"

enum { WAVE_MORSELS_A_PART = 32 };

typedef struct {
    const Expr *function;
    size_t column; /* Of the node. */
    size_t value;  /* Its operand's place in the grouping's `values`. */
    TallyKind kind;
} Aggregate;

/* Bare columns are read at the end, from one row of the group. */
typedef struct {
    size_t slot;
    size_t value; /* The place of that input's row number. */
} BareInput;

typedef VEC(Tally) TallyList;
typedef VEC(Cell) CellList;

typedef struct {
    Arena *arena;
    KeyTable keys;
    TallyList *tallies; /* By aggregate. */
    Gathered *gathered;
    RowList *bare_rows; /* By BareInput. */
    CellList *waiting;  /* By value: what the part has computed in this wave. */
} Groups;

typedef struct {
    Run *run;
    Arena *arena;
    Node *node;
    ExprList values; /* The keys first. */
    VEC(Aggregate) aggregates;
    VEC(BareInput) bare;
    const Aggregate *picker; /* The min or max whose row gives the bare columns. */
    Groups *parts;
} Grouping;

static void make_room(const Grouping *grouping, Groups *groups, size_t count)
{
    for (size_t i = 0; i < grouping->aggregates.len; i++)
        if (!gathered_is_needed(grouping->aggregates.items[i].function))
            VEC_EXTEND_TO(groups->arena, &groups->tallies[i], count);
    for (size_t i = 0; i < grouping->bare.len; i++)
        while (groups->bare_rows[i].len < count)
            VEC_PUSH(groups->arena, &groups->bare_rows[i], NO_ROW);
}

static void add_rows(const Grouping *grouping, Groups *groups, Cell *const *values, size_t count)
{
    uint32_t numbers[BATCH_ROWS];
    size_t next_new = groups->keys.count;
    key_table_add(&groups->keys, values, count, numbers);
    make_room(grouping, groups, groups->keys.count);
    const Aggregate *picker = grouping->picker;
    for (size_t i = 0; i < grouping->aggregates.len; i++) {
        const Aggregate *aggregate = &grouping->aggregates.items[i];
        if (gathered_is_needed(aggregate->function))
            gathered_add(&groups->gathered[i], numbers, values[aggregate->value], count);
        else if (aggregate != picker)
            tally_add(aggregate->kind, groups->tallies[i].items,
                      groups->keys.width ? numbers : NULL, values[aggregate->value], count);
    }
    Tally *extremes = picker ? groups->tallies[picker - grouping->aggregates.items].items : NULL;
    for (size_t row = 0; row < count && (picker || next_new < groups->keys.count); row++) {
        bool is_first = numbers[row] == next_new;
        next_new += is_first;
        if (!(picker ? tally_add_extreme(picker->kind, &extremes[numbers[row]],
                                         values[picker->value][row])
                     : is_first))
            continue;
        for (size_t i = 0; i < grouping->bare.len; i++)
            groups->bare_rows[i].items[numbers[row]] =
                cell_to_ref(values[grouping->bare.items[i].value][row]);
    }
}

static bool take_rows(void *context, size_t part, Worker *worker, Batch *batch)
{
    const Grouping *grouping = context;
    add_rows(grouping, &grouping->parts[part], evaluate_all(worker, grouping->values, batch),
             batch->count);
    return true;
}

static bool take_in_wave(void *context, size_t part, Worker *worker, Batch *batch)
{
    const Grouping *grouping = context;
    if (part == 0)
        return take_rows(context, part, worker, batch);
    Groups *groups = &grouping->parts[part];
    for (size_t i = 0; i < grouping->values.len; i++) {
        CellList *list = &groups->waiting[i];
        VEC_RESERVE(groups->arena, list, batch->count);
        evaluate(worker, grouping->values.items[i], batch, list->items + list->len);
        list->len += batch->count;
    }
    return true;
}

static void add_in_waves(Grouping *grouping, const Pipeline *pipeline)
{
    size_t part_count = pipeline_part_count(pipeline);
    size_t wave = part_count * WAVE_MORSELS_A_PART;
    Cell **values = ARENA_ARRAY(grouping->arena, Cell *, grouping->values.len);
    for (size_t first = 0; first < pipeline->morsels.len; first += wave) {
        pipeline_run_some(pipeline, (Stretch){first, MIN_OF(first + wave, pipeline->morsels.len)},
                          (Sink){take_in_wave, grouping});
        if (run_is_stopped(grouping->run))
            return;
        for (size_t part = 1; part < part_count; part++) {
            CellList *waiting = grouping->parts[part].waiting;
            for (size_t row = 0; row < waiting[0].len; row += BATCH_ROWS) {
                for (size_t i = 0; i < grouping->values.len; i++)
                    values[i] = waiting[i].items + row;
                add_rows(grouping, &grouping->parts[0], values,
                         MIN_OF(waiting[0].len - row, (size_t)BATCH_ROWS));
            }
            for (size_t i = 0; i < grouping->values.len; i++)
                waiting[i].len = 0;
        }
    }
}

static void merge(const Grouping *grouping, Groups *groups, const Groups *later)
{
    size_t count = later->keys.count;
    size_t old_count = groups->keys.count;
    uint32_t *numbers = ARENA_ARRAY(later->arena, uint32_t, count);
    Cell **keys = ARENA_ARRAY(later->arena, Cell *, later->keys.width);
    for (size_t i = 0; i < later->keys.width; i++)
        key_table_read(&later->keys, i, 0, count, keys[i] = ARENA_ARRAY(later->arena, Cell, count));
    if (!key_table_add_many(grouping->run, &groups->keys, keys, count, numbers))
        return;
    make_room(grouping, groups, groups->keys.count);

    bool *takes_row = ARENA_ARRAY(later->arena, bool, count);
    for (size_t group = 0; group < count; group++)
        takes_row[group] = numbers[group] >= old_count;
    for (size_t i = 0; i < grouping->aggregates.len; i++) {
        const Aggregate *aggregate = &grouping->aggregates.items[i];
        Function function = aggregate->kind.function;
        if (gathered_is_needed(aggregate->function)) {
            gathered_merge(&groups->gathered[i], &later->gathered[i], numbers);
            continue;
        }
        for (size_t group = 0; group < count; group++) {
            const Tally *more = &later->tallies[i].items[group];
            Tally *tally = &groups->tallies[i].items[numbers[group]];
            if (function != FUNCTION_MIN && function != FUNCTION_MAX)
                tally_merge(tally, more);
            else if (tally_add_extreme(aggregate->kind, tally,
                                       more->count ? more->value : CELL_NULL))
                takes_row[group] |= aggregate == grouping->picker;
        }
    }
    for (size_t i = 0; i < grouping->bare.len; i++)
        for (size_t group = 0; group < count; group++)
            if (takes_row[group])
                groups->bare_rows[i].items[numbers[group]] = later->bare_rows[i].items[group];
}

static Groups new_groups(const Grouping *grouping, size_t scale)
{
    Arena *arena = arena_new(grouping->arena);
    size_t count = grouping->aggregates.len;
    Groups groups = {.arena = arena,
                     .keys = key_table_new(arena, grouping->node->key_count, scale),
                     .tallies = ARENA_ARRAY(arena, TallyList, count),
                     .gathered = ARENA_ARRAY(arena, Gathered, count),
                     .bare_rows = ARENA_ARRAY(arena, RowList, grouping->bare.len),
                     .waiting = ARENA_ARRAY(arena, CellList, grouping->values.len)};
    for (size_t i = 0; i < groups.keys.width; i++) {
        if (grouping->node->columns.items[i]->type != TYPE_REAL)
            continue;
        if (i < KEY_TABLE_MAX_REALS)
            key_table_mark_real(&groups.keys, i);
        else
            run_stop(grouping->run, "very many keys");
    }
    for (size_t i = 0; i < count; i++)
        groups.gathered[i] = gathered_new(arena, grouping->aggregates.items[i].function);
    return groups;
}

static bool adds_reals(const Grouping *grouping)
{
    for (size_t i = 0; i < grouping->aggregates.len; i++)
        if (grouping->aggregates.items[i].kind.as_reals)
            return true;
    return false;
}

static bool has_arbitrary_column(const Grouping *grouping, const Pipeline *pipeline)
{
    ExprList columns = grouping->node->columns;
    ExprList keys = {columns.items, grouping->node->key_count};
    for (size_t i = keys.len; i < columns.len; i++)
        if (columns.items[i]->op != EXPR_AGGREGATE &&
            !row_order_is_fixed_by(pipeline, keys, columns.items[i]))
            return true;
    return false;
}

/* The pipeline, or its rows in SQLite's order if the result depends on that. */
static const Pipeline *in_needed_order(const Grouping *grouping, const Pipeline *pipeline)
{
    bool needs_order = grouping->node->keeps_order || adds_reals(grouping) ||
                       has_arbitrary_column(grouping, pipeline);
    for (size_t i = 0; i < grouping->aggregates.len; i++) {
        const Aggregate *aggregate = &grouping->aggregates.items[i];
        needs_order |= aggregate->kind.function >= FUNCTION_GROUP_CONCAT;
    }
    Order order = needs_order ? row_order_complete(pipeline, (Order){0}) : (Order){0};
    /* Only the order within each group matters, to which a key adds nothing. */
    ExprList keys = {grouping->node->columns.items, grouping->node->key_count};
    while (order.len > 0 && !grouping->node->keeps_order &&
           row_order_is_fixed_by(pipeline, keys, order.items[0].value)) {
        order.items++;
        order.len--;
    }
    if (order.len == 0 ||
        (order.len == 1 && order.items[0].value->op == EXPR_ROW_ID && !order.items[0].descending &&
         order.items[0].value->input == pipeline->scanned))
        return pipeline;
    RowSet *rows = row_set_collect(pipeline, SIZE_MAX);
    row_set_sort(grouping->run, grouping->arena, rows, order);
    return pipeline_replay(grouping->run, grouping->arena, rows);
}

static Groups *add_all_rows(Grouping *grouping, const Pipeline *stream)
{
    Pipeline ordered = *in_needed_order(grouping, stream);
    const Pipeline *pipeline = &ordered;
    /* Nothing would bound the values that wait in a wave. */
    for (size_t i = 0; i < ordered.steps.len && adds_reals(grouping); i++)
        ordered.is_serial |= pipeline_step_multiplies(&ordered.steps.items[i]);
    size_t part_count = pipeline_part_count(pipeline);
    grouping->parts = ARENA_ARRAY(grouping->arena, Groups, part_count);
    for (size_t part = 0; part < part_count; part++)
        grouping->parts[part] = new_groups(grouping, stream->scanned->row_count);
    if (adds_reals(grouping))
        add_in_waves(grouping, pipeline);
    else
        pipeline_run(pipeline, (Sink){take_rows, grouping});
    for (size_t part = 1; part < part_count && !run_is_stopped(grouping->run); part++)
        merge(grouping, &grouping->parts[0], &grouping->parts[part]);
    return &grouping->parts[0];
}

/* False if some aggregate has to start again, with reals. */
static bool write_columns(Grouping *grouping, Groups *groups)
{
    Run *run = grouping->run;
    Node *node = grouping->node;
    size_t count = node->row_count = node->key_count ? groups->keys.count : 1;
    make_room(grouping, groups, count);
    bool is_done = true;
    for (size_t i = 0; i < grouping->aggregates.len; i++) {
        Aggregate *aggregate = &grouping->aggregates.items[i];
        Cell *cells = node->cells[aggregate->column] = ARENA_ARRAY(run->arena, Cell, count + 1);
        bool is_exact = true;
        if (gathered_is_needed(aggregate->function))
            gathered_results(run, &groups->gathered[i], count, cells);
        for (size_t group = 0; group < groups->tallies[i].len; group++)
            is_exact &=
                tally_result(aggregate->kind, &groups->tallies[i].items[group], &cells[group]);
        aggregate->kind.as_reals |= !is_exact;
        is_done &= is_exact;
    }
    RowSet chosen = {.count = count};
    for (size_t i = 0; i < grouping->bare.len; i++)
        chosen.rows[grouping->bare.items[i].slot] = groups->bare_rows[i].items;
    for (size_t i = 0; i < node->columns.len && is_done; i++) {
        Expr *column = node->columns.items[i];
        if (i < node->key_count) {
            node->cells[i] = ARENA_ARRAY(run->arena, Cell, count + 1);
            key_table_read(&groups->keys, i, 0, count, node->cells[i]);
            if (column->type == TYPE_ANY)
                gathered_check_distinct(run, &groups->keys, i);
        } else if (column->op != EXPR_AGGREGATE) {
            node->cells[i] = row_set_evaluate(run, run->arena, &chosen, column);
        }
    }
    return is_done;
}

static void list_values(Grouping *grouping)
{
    Run *run = grouping->run;
    const Node *node = grouping->node;
    for (size_t i = 0; i < node->columns.len; i++) {
        Expr *column = node->columns.items[i];
        if (i < node->key_count) {
            VEC_PUSH(run->arena, &grouping->values, column);
        } else if (column->op == EXPR_AGGREGATE) {
            size_t value = expr_list_intern(run, &grouping->values, column->args.items[0]);
            VEC_PUSH(grouping->arena, &grouping->aggregates,
                     (Aggregate){column, i, value, tally_kind(run, column)});
        } else {
            BareInput bare = {
                column->input->slot,
                expr_list_intern(run, &grouping->values, expr_row_id(run, column->input))};
            size_t at = 0;
            while (at < grouping->bare.len && grouping->bare.items[at].slot != bare.slot)
                at++;
            if (at == grouping->bare.len)
                VEC_PUSH(grouping->arena, &grouping->bare, bare);
        }
    }
}

/* Of several, SQLite heeds the last that it meets: in the results, ORDER BY and then HAVING. The
 * node's columns are in that order, unless there is a window. */
static void choose_picker(Grouping *grouping, const Pipeline *pipeline)
{
    if (!has_arbitrary_column(grouping, pipeline))
        return;
    for (size_t i = 0; i < grouping->aggregates.len; i++) {
        const Aggregate *aggregate = &grouping->aggregates.items[i];
        if (aggregate->kind.function != FUNCTION_MIN && aggregate->kind.function != FUNCTION_MAX)
            continue;
        if (aggregate->function->skips_rows || (grouping->picker && grouping->node->feeds_window))
            run_stop(grouping->run, "a bare column beside an unusual min or max");
        grouping->picker = aggregate;
    }
}

/* Whether the node only asks how many rows one input has. */
static bool only_counts(const Node *node, const Pipeline *pipeline)
{
    for (size_t i = 0; i < node->columns.len; i++) {
        const Expr *column = node->columns.items[i];
        if (column->op != EXPR_AGGREGATE || column->constant != FUNCTION_COUNT ||
            column->args.items[0]->op != EXPR_CONSTANT || column->args.items[0]->type != TYPE_INT)
            return false;
    }
    return node->key_count == 0 && pipeline->filters.len == 0 && pipeline->steps.len == 0;
}

static void write_counts(Run *run, Node *node, size_t count)
{
    node->row_count = 1;
    for (size_t i = 0; i < node->columns.len; i++) {
        node->cells[i] = ARENA_ARRAY(run->arena, Cell, node->row_count + 1);
        node->cells[i][0] = (Cell)count;
    }
}

void group_run(Run *run, Arena *scratch, Node *node)
{
    Pipeline *pipeline = pipeline_open(run, scratch, &node->stream, node->columns);
    if (!pipeline)
        return;
    if (only_counts(node, pipeline)) {
        write_counts(run, node, pipeline->scanned->row_count);
        return;
    }
    Grouping grouping = {.run = run, .arena = scratch, .node = node};
    list_values(&grouping);
    choose_picker(&grouping, pipeline);
    for (bool is_done = false; !is_done;) {
        Groups *groups = add_all_rows(&grouping, pipeline);
        is_done = run_is_stopped(run) || write_columns(&grouping, groups);
    }
}
