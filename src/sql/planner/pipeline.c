#include "sql/planner/pipeline.h"

#include "sql/planner/join_index.h"
#include "sql/planner/join_narrow.h"
#include "sql/planner/join_order.h"
#include "sql/planner/join_probe.h"
#include "sql/planner/planner.h"
#include "sql/planner/push_down.h"
#include "sql/table/block_filter.h"

enum {
    MORSELS_WORTH_A_THREAD = 8,
    SMALL_MORSEL_ROWS = BATCH_ROWS / 32, /* Where each row may join with many. */
    UNPACKED_SHARE = 8, /* A table so much smaller than the largest is unpacked for lookups. */
    MOST_ROWS_UNPACKED = 1 << 17,
};

static void mark_needed(Run *run, const Expr *expr)
{
    if (expr->op == EXPR_UNREADABLE)
        run_stop(run, "a column that only SQLite can read");
    if (expr->op == EXPR_COLUMN)
        expr->input->columns[expr->constant].is_needed = true;
    for (size_t i = 0; i < expr->args.len; i++)
        mark_needed(run, expr->args.items[i]);
}

static size_t column_count(const Input *input)
{
    return input->node ? input->node->columns.len : input->relation->fields.len;
}

/* A CTE that is joined to itself is run once, for both sides. */
static void open_node(Run *run, const Stream *stream, Input *input)
{
    bool *needed = ARENA_ARRAY(run->arena, bool, column_count(input));
    for (size_t at = 0; at < stream->inputs.len; at++) {
        const Input *reader = stream->inputs.items[at];
        for (size_t i = 0; reader->node == input->node && i < column_count(input); i++)
            needed[i] |= reader->columns[i].is_needed;
    }
    push_down_conditions(run, stream, input);
    if (!node_run(run, input->node, needed))
        return;
    input->row_count = input->node->row_count;
    for (size_t i = 0; i < column_count(input); i++)
        input->columns[i].cells = input->node->cells[i];
}

static void open_table(Run *run, Arena *arena, Input *input, size_t most_rows)
{
    const Table *table = input->relation->table;
    for (size_t i = 0; i < column_count(input); i++) {
        const Field *field = &input->relation->fields.items[i];
        InputColumn *column = &input->columns[i];
        if (!column->is_needed)
            continue;
        column->blocks = table->columns[field->column];
        column->import = field->type >= FIELD_TEXT ? texts_import_from(run, field->strings) : NULL;
        column->row_types = field->type == FIELD_ANY ? field->row_types : NULL;
        if (input->row_count > MIN_OF(most_rows / UNPACKED_SHARE, (size_t)MOST_ROWS_UNPACKED))
            continue;
        Cell *cells = ARENA_ARRAY(arena, Cell, input->row_count + 1);
        table_read(table, field->column, 0, input->row_count, cells);
        column->cells = cells;
    }
}

static void add_all(Arena *arena, ExprList *list, ExprList more, Order order)
{
    for (size_t i = 0; i < more.len; i++)
        VEC_PUSH(arena, list, more.items[i]);
    for (size_t i = 0; i < order.len; i++)
        VEC_PUSH(arena, list, order.items[i].value);
}

/* A left join that cannot multiply rows does nothing unless its columns are read. */
static bool is_idle(const Input *input, ExprList used)
{
    if (expr_list_reads(used, input))
        return false;
    for (size_t i = 0; i < input->on.len && input->join == JOIN_LEFT; i++)
        if (join_row_id_source(input->on.items[i], input))
            return true;
    return input->join == JOIN_FIRST;
}

/* Leaves out the idle inputs, and lists every expression that may be evaluated. */
static Stream *prune(Arena *arena, const Stream *stream, ExprList *used)
{
    Stream *pruned = ARENA_NEW(arena, Stream);
    *pruned = (Stream){.conditions = stream->conditions, .order = stream->order};
    add_all(arena, used, stream->conditions, stream->order);
    bool *is_kept = ARENA_ARRAY(arena, bool, stream->inputs.len);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = stream->inputs.len; i-- > 0;) {
            const Input *input = stream->inputs.items[i];
            if (is_kept[i] || is_idle(input, *used))
                continue;
            is_kept[i] = has_grown = true;
            add_all(arena, used, input->on, input->order);
        }
    }
    for (size_t i = 0; i < stream->inputs.len; i++)
        if (is_kept[i])
            VEC_PUSH(arena, &pruned->inputs, stream->inputs.items[i]);
    return pruned;
}

void pipeline_open_inputs(Run *run, Arena *arena, const Stream *stream, ExprList used)
{
    Input *const *inputs = stream->inputs.items;
    for (size_t i = 0; i < stream->inputs.len; i++) {
        inputs[i]->slot = i;
        inputs[i]->columns = ARENA_ARRAY(arena, InputColumn, column_count(inputs[i]));
    }
    for (size_t i = 0; i < used.len; i++)
        mark_needed(run, used.items[i]);
    size_t most_rows = 0;
    for (size_t i = 0; i < stream->inputs.len; i++) {
        if (inputs[i]->is_on_demand)
            inputs[i]->row_count = 0;
        else if (inputs[i]->node)
            open_node(run, stream, inputs[i]);
        else
            inputs[i]->row_count = inputs[i]->relation->table->row_count;
        most_rows = MAX_OF(most_rows, inputs[i]->row_count);
    }
    for (size_t i = 0; i < stream->inputs.len; i++)
        if (inputs[i]->relation)
            open_table(run, arena, inputs[i], most_rows);
    for (size_t i = 0; i < used.len; i++)
        evaluate_prepare(run, used.items[i]);
}

/* Whether the filter says no more than that the cells of `*column` lie in `*range`. */
static bool is_range(const Expr *filter, const Expr **column, KeyRange *range)
{
    if (filter->op != EXPR_COMPARE)
        return false;
    *column = filter->args.items[0];
    const Expr *bound = filter->args.items[1];
    Cell outcomes = filter->constant;
    if (bound->op != EXPR_CONSTANT || bound->type != (*column)->type ||
        bound->constant == INT64_MAX || bound->constant == CELL_NULL + 1 ||
        outcomes == (IF_LESS | IF_GREATER) || !(*column)->input ||
        !(bound->type == TYPE_INT || (bound->type == TYPE_TEXT && outcomes == IF_EQUAL)))
        return false;
    bool is_strict = !(outcomes & IF_EQUAL);
    *range = (KeyRange){outcomes & IF_LESS ? CELL_NULL + 1 : bound->constant + is_strict,
                        outcomes & IF_GREATER ? INT64_MAX : bound->constant - is_strict};
    return true;
}

/* NULL unless the expression is a column whose cells can be tested as they are packed. */
static const Block *blocks_of(const Expr *column)
{
    const InputColumn *stored =
        column->op == EXPR_COLUMN ? &column->input->columns[column->constant] : NULL;
    return stored && !stored->import && !stored->row_types ? stored->blocks : NULL;
}

/* Of the filters that can be applied to packed cells, those that usually keep fewer rows win. */
typedef enum { PACKED_NOT, PACKED_RANGE, PACKED_SET, PACKED_EQUAL } PackedRank;

static PackedRank rank_of_filter(const Expr *filter)
{
    const Expr *column;
    KeyRange range;
    if (filter->op == EXPR_IN)
        return blocks_of(filter->args.items[0]) && filter->set->values.hashed_count == 0
                   ? PACKED_SET
                   : PACKED_NOT;
    if (!is_range(filter, &column, &range) || !blocks_of(column))
        return PACKED_NOT;
    return range.low == range.high ? PACKED_EQUAL : PACKED_RANGE;
}

/* Marks the blocks whose least and greatest cells rule them out. */
static void skip_blocks(const Expr *filter, size_t row_count, bool *skips_block)
{
    const Expr *column;
    KeyRange range;
    if (!is_range(filter, &column, &range))
        return;
    const Block *blocks = blocks_of(column);
    for (size_t block = 0;
         block << BLOCK_SHIFT < row_count && (blocks || column->op == EXPR_ROW_ID); block++) {
        Cell first = (Cell)(block << BLOCK_SHIFT);
        KeyRange held = blocks ? (KeyRange){blocks[block].min, blocks[block].max}
                               : (KeyRange){first, first + BLOCK_ROWS - 1};
        skips_block[block] |= held.high < range.low || held.low > range.high;
    }
}

static void use_packed(Pipeline *pipeline, Expr *filter)
{
    const Expr *column = filter->args.items[0];
    pipeline->packed = blocks_of(column);
    if (!is_range(filter, &column, &pipeline->packed_range))
        pipeline->packed_set = &filter->set->values;
    VEC_PUSH(pipeline->arena, &pipeline->filters, filter);
}

/* Puts the filter on packed cells first, and the costly ones last. */
static void plan_scan(Pipeline *pipeline, ExprList filters, size_t morsel_rows)
{
    Arena *arena = pipeline->arena;
    size_t row_count = pipeline->scanned->row_count;
    bool *skips_block = ARENA_ARRAY(arena, bool, (row_count >> BLOCK_SHIFT) + 1);
    size_t packed = SIZE_MAX;
    PackedRank best = PACKED_NOT;
    for (size_t i = 0; i < filters.len; i++) {
        skip_blocks(filters.items[i], row_count, skips_block);
        PackedRank rank = rank_of_filter(filters.items[i]);
        packed = rank > best ? i : packed;
        best = MAX_OF(rank, best);
    }
    pipeline->filters = (ExprList){0};
    if (best != PACKED_NOT)
        use_packed(pipeline, filters.items[packed]);
    for (unsigned cost = 0; cost <= HOLDS_COSTLY; cost += HOLDS_COSTLY)
        for (size_t i = 0; i < filters.len; i++)
            if (i != packed && (filters.items[i]->holds & HOLDS_COSTLY) == cost)
                VEC_PUSH(arena, &pipeline->filters, filters.items[i]);
    for (size_t first = 0; first < row_count; first += morsel_rows)
        if (!skips_block[first >> BLOCK_SHIFT])
            VEC_PUSH(arena, &pipeline->morsels,
                     (Stretch){first, MIN_OF(first + morsel_rows, row_count)});
}

static Pipeline *new_pipeline(Run *run, Arena *arena)
{
    Pipeline *pipeline = ARENA_NEW(arena, Pipeline);
    *pipeline = (Pipeline){.run = run, .arena = arena};
    return pipeline;
}

Pipeline *pipeline_scan(Run *run, Arena *arena, Input *input, ExprList filters)
{
    Pipeline *pipeline = new_pipeline(run, arena);
    pipeline->scanned = input;
    plan_scan(pipeline, filters, BATCH_ROWS);
    return pipeline;
}

Pipeline *pipeline_replay(Run *run, Arena *arena, const RowSet *rows)
{
    Pipeline *pipeline = new_pipeline(run, arena);
    pipeline->replayed = rows;
    for (size_t first = 0; first < rows->count; first += BATCH_ROWS)
        VEC_PUSH(arena, &pipeline->morsels,
                 (Stretch){first, MIN_OF(first + BATCH_ROWS, rows->count)});
    return pipeline;
}

static void describe(Run *run, const char *action, const Input *input, const char *how)
{
    const char *table = input->relation ? input->relation->name : NULL;
    bool has_alias = table && input->name && strcmp(table, input->name) != 0;
    const char *name = input->name ? input->name : "those rows";
    run_note(run, "%s %s%s%s%s (%zu rows)", action, has_alias ? table : "", has_alias ? " AS " : "",
             name, how, input->row_count);
}

static void describe_step(Run *run, const JoinStep *step)
{
    static const char *const actions[] = {
        [JOIN_INNER] = "JOIN", [JOIN_LEFT] = "LEFT JOIN", [JOIN_FIRST] = "LOOK UP"};
    const char *how = step->own_keys.len ? " BY KEY" : " TO EVERY ROW";
    if (step->low.own || step->high.own)
        how = step->own_keys.len ? " BY KEY AND RANGE" : " BY RANGE";
    describe(run, actions[step->input->join], step->input, step->is_by_row_id ? " BY ID" : how);
}

static Pipeline pipeline_before(const Pipeline *pipeline, const JoinStep *step)
{
    Pipeline before = *pipeline;
    before.steps.len = (size_t)(step - pipeline->steps.items);
    plan_scan(&before, before.filters, BATCH_ROWS);
    return before;
}

static bool open_step(const Pipeline *pipeline, JoinStep *step)
{
    Run *run = pipeline->run;
    Input *input = step->input;
    if (input->is_on_demand && !input->node->cells) {
        Pipeline before = pipeline_before(pipeline, step);
        join_narrow_node(&before, step);
    }
    if (input->is_on_demand)
        open_node(run, pipeline->stream, input);
    describe_step(run, step);
    if (run_is_stopped(run) || step->is_by_row_id)
        return !run_is_stopped(run);
    if (step->probing_rows * JOIN_NARROWING_SHARE < (double)input->row_count &&
        !input->is_on_demand &&
        planner_is_large(run->engine, input->row_count / JOIN_NARROWING_SHARE)) {
        Pipeline before = pipeline_before(pipeline, step);
        join_narrow(&before, step);
    }
    step->index = join_index_build(run, pipeline->arena, step);
    return step->index != NULL;
}

Pipeline *pipeline_open(Run *run, Arena *arena, const Stream *stream, ExprList outputs)
{
    ExprList used = {0};
    add_all(arena, &used, outputs, (Order){0});
    Pipeline *pipeline = new_pipeline(run, arena);
    pipeline->stream = prune(arena, stream, &used);
    if (pipeline->stream->inputs.len > STREAM_MAX_INPUTS)
        run_stop(run, "a join of very many tables");
    if (!run_is_stopped(run))
        pipeline_open_inputs(run, arena, pipeline->stream, used);
    if (run_is_stopped(run) || !join_order_choose(pipeline))
        return NULL;

    describe(run, "SCAN", pipeline->scanned, "");
    size_t morsel_rows = BATCH_ROWS;
    for (size_t i = 0; i < pipeline->steps.len; i++) {
        JoinStep *step = &pipeline->steps.items[i];
        if (!open_step(pipeline, step))
            return NULL;
        if (step->index && step->index->count > pipeline->scanned->row_count)
            morsel_rows = SMALL_MORSEL_ROWS;
    }
    plan_scan(pipeline, pipeline->filters, morsel_rows);
    return pipeline;
}

typedef struct {
    const Pipeline *pipeline;
    Stretch morsels;
    Sink sink;
    Arena **arenas;
} Running;

static void scan_morsel(const Pipeline *pipeline, Worker *worker, Stretch morsel, Batch *batch)
{
    RowId *rows = batch->rows[pipeline->scanned->slot] = (RowId *)worker_vector(worker);
    size_t length = morsel.end - morsel.first;
    ExprList filters = pipeline->filters;
    batch->scanned = pipeline->scanned;
    const Block *block = pipeline->packed ? &pipeline->packed[morsel.first >> BLOCK_SHIFT] : NULL;
    RowId first = (RowId)morsel.first;
    batch->count = SIZE_MAX;
    if (block)
        batch->count = pipeline->packed_set
                           ? key_table_filter(pipeline->packed_set, block, first, length, rows)
                           : block_filter(block, pipeline->packed_range, first, length, rows);
    if (batch->count != SIZE_MAX) {
        filters.items++;
        filters.len--;
    } else {
        batch->count = length;
        for (size_t i = 0; i < length; i++)
            rows[i] = (RowId)(morsel.first + i);
    }
    batch->is_run = batch->count == length;
    batch_filter(worker, batch, filters);
}

static void run_part(void *context, size_t part)
{
    const Running *running = context;
    const Pipeline *pipeline = running->pipeline;
    Worker worker = {.run = pipeline->run, .arena = running->arenas[part]};
    Flow flow = {.pipeline = pipeline, .worker = &worker, .sink = running->sink, .part = part};
    Stretch own = pipeline_part(pipeline, running->morsels, part);
    for (size_t at = own.first; at < own.end && !run_is_stopped(pipeline->run); at++) {
        Stretch morsel = pipeline->morsels.items[at];
        Batch batch = {.count = morsel.end - morsel.first};
        worker.vectors_used = 0;
        if (!pipeline->replayed)
            scan_morsel(pipeline, &worker, morsel, &batch);
        for (size_t slot = 0; slot < STREAM_MAX_INPUTS && pipeline->replayed; slot++)
            if (pipeline->replayed->rows[slot])
                batch.rows[slot] = pipeline->replayed->rows[slot] + morsel.first;
        if (!join_probe(&flow, 0, &batch))
            break;
    }
}

bool pipeline_step_multiplies(const JoinStep *step)
{
    return step->index && step->index->starts && step->input->join != JOIN_FIRST;
}

size_t pipeline_part_count(const Pipeline *pipeline)
{
    if (pipeline->is_serial)
        return 1;
    bool is_eager = pipeline->run->engine->planner == PLANNER_ALWAYS;
    size_t worthwhile = pipeline->morsels.len / (is_eager ? 1 : MORSELS_WORTH_A_THREAD);
    return MAX_OF(MIN_OF(pipeline->run->width, worthwhile), 1);
}

Stretch pipeline_part(const Pipeline *pipeline, Stretch morsels, size_t part)
{
    size_t length = morsels.end - morsels.first;
    size_t count = pipeline_part_count(pipeline);
    return (Stretch){morsels.first + length * part / count,
                     morsels.first + length * (part + 1) / count};
}

void pipeline_run_some(const Pipeline *pipeline, Stretch morsels, Sink sink)
{
    Arena *scratch = arena_new(pipeline->arena);
    size_t count = pipeline_part_count(pipeline);
    Running running = {pipeline, morsels, sink, ARENA_ARRAY(scratch, Arena *, count)};
    for (size_t part = 0; part < count; part++)
        running.arenas[part] = arena_new(scratch);
    run_in_parallel(pipeline->run, count, run_part, &running);
    arena_free(scratch);
}

void pipeline_run(const Pipeline *pipeline, Sink sink)
{
    pipeline_run_some(pipeline, (Stretch){0, pipeline->morsels.len}, sink);
}
