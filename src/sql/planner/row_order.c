#include "sql/planner/row_order.h"

#include <assert.h>

#include "sql/planner/explain.h"
#include "sql/planner/join_order.h"

typedef VEC(Input *) InputList;

static bool is_loop_over(const char *line, const Input *input)
{
    Bytes rest = bytes_of(line);
    if (!bytes_eat(&rest, "SCAN ") && !bytes_eat(&rest, "SEARCH "))
        return false;
    return input->name ? bytes_is_ignoring_case(bytes_cut_word(&rest), input->name)
                       : bytes_starts_with(rest, "(");
}

/* The inputs as the loops of one SELECT in SQLite's plan nest them. Empty if none has them all. */
static InputList find_loops(const Pipeline *pipeline, InputSet wanted)
{
    Run *run = pipeline->run;
    while (run->explained_count < run->statements.len)
        if (!explain_read(run, run->statements.items[run->explained_count++], &run->sqlite_lines))
            run_stop(run, "a lack of memory");
    const PlanLine *lines = run->sqlite_lines.items;
    for (size_t first = 0; first < run->sqlite_lines.len; first++) {
        InputList loops = {0};
        InputSet missing = wanted;
        for (size_t at = first; at < run->sqlite_lines.len; at++) {
            for (size_t slot = 0; slot < pipeline->stream->inputs.len; slot++) {
                Input *input = pipeline->stream->inputs.items[slot];
                if (lines[at].parent != lines[first].parent || !(missing & join_bit(input)) ||
                    !is_loop_over(lines[at].text, input))
                    continue;
                VEC_PUSH(pipeline->arena, &loops, input);
                missing &= ~join_bit(input);
                break;
            }
        }
        if (!missing)
            return loops;
    }
    return (InputList){0};
}

static InputList sqlite_loops(const Pipeline *pipeline)
{
    InputList written = {0};
    InputSet wanted = 0;
    size_t inner_count = 0;
    for (size_t i = 0; i < pipeline->stream->inputs.len; i++) {
        Input *input = pipeline->stream->inputs.items[i];
        if (input->join == JOIN_FIRST)
            continue;
        VEC_PUSH(pipeline->arena, &written, input);
        wanted |= join_bit(input);
        /* SQLite may find that a condition makes a left join an inner one. */
        inner_count +=
            input->join == JOIN_INNER || expr_list_reads(pipeline->stream->conditions, input);
    }
    InputList found = inner_count > 1 ? find_loops(pipeline, wanted) : (InputList){0};
    return found.len ? found : written;
}

static bool is_in_order_already(const Pipeline *pipeline, InputList loops)
{
    size_t at = 0;
    for (size_t i = 0; i < pipeline->steps.len; i++) {
        const JoinStep *step = &pipeline->steps.items[i];
        while (pipeline_step_multiplies(step) && at < loops.len && loops.items[at] != step->input)
            at++;
        if (pipeline_step_multiplies(step) &&
            (at == loops.len || step->sorted_by || step->input->order.len))
            return false;
    }
    return loops.items[0] == pipeline->scanned;
}

static bool is_fixed(const Expr *expr, InputSet fixed, ExprList keys)
{
    for (size_t i = 0; i < keys.len; i++)
        if (expr_equal(expr, keys.items[i]))
            return true;
    return !(join_inputs_of(expr) & ~fixed);
}

/* Whether its row follows from the rows of the inputs in `fixed`, and the values of `keys`. */
static bool has_fixed_row(const Pipeline *pipeline, const Input *input, InputSet fixed,
                          ExprList keys)
{
    for (size_t i = 0; i < keys.len; i++)
        if (keys.items[i]->op == EXPR_ROW_ID && keys.items[i]->input == input)
            return true;
    for (size_t i = 0; i < pipeline->steps.len; i++) {
        const JoinStep *step = &pipeline->steps.items[i];
        bool follows = step->input == input && !pipeline_step_multiplies(step) &&
                       !step->sorted_by && step->match_tests.len == 0;
        for (size_t key = 0; follows && key < step->probe_keys.len; key++)
            follows = is_fixed(step->probe_keys.items[key], fixed, keys);
        if (follows)
            return true;
    }
    return input->row_count <= 1 && input->join == JOIN_INNER;
}

bool row_order_is_fixed_by(const Pipeline *pipeline, ExprList keys, const Expr *column)
{
    InputSet fixed = 0;
    for (size_t round = 0; round < pipeline->stream->inputs.len; round++)
        for (size_t i = 0; i < pipeline->stream->inputs.len; i++)
            if (has_fixed_row(pipeline, pipeline->stream->inputs.items[i], fixed, keys))
                fixed |= join_bit(pipeline->stream->inputs.items[i]);
    /* An equality makes each side as good a key as the other. */
    for (size_t i = 0; i < pipeline->stream->conditions.len; i++) {
        const Expr *condition = pipeline->stream->conditions.items[i];
        for (size_t side = 0; side < 2 && condition->op == EXPR_COMPARE; side++)
            if (condition->constant == IF_EQUAL &&
                expr_equal(condition->args.items[side], column) &&
                is_fixed(condition->args.items[1 - side], fixed, keys))
                return true;
    }
    return is_fixed(column, fixed, keys);
}

bool row_order_is_stored(const Expr *key)
{
    return expr_is_table_column(key) &&
           (key->op == EXPR_ROW_ID ||
            (key->op == EXPR_COLUMN &&
             relation_is_sorted(key->input->relation, (size_t)key->constant)));
}

static bool is_read_backwards(Input *outermost, Order order)
{
    if (order.len != 1 || !order.items[0].descending || !order.items[0].nulls_last)
        return false;
    const Expr *key = order.items[0].value;
    return key->op == EXPR_COLUMN && key->input == outermost && row_order_is_stored(key);
}

static void add_terms(Arena *arena, Order *order, Order more)
{
    for (size_t i = 0; i < more.len; i++)
        VEC_PUSH(arena, order, more.items[i]);
}

Order row_order_complete(const Pipeline *pipeline, Order order)
{
    Arena *arena = pipeline->arena;
    Order complete = {0};
    add_terms(arena, &complete, order);
    add_terms(arena, &complete, pipeline->stream->order);
    InputList loops = sqlite_loops(pipeline);
    assert(loops.items);
    bool backwards = is_read_backwards(loops.items[0], complete);
    size_t count = is_in_order_already(pipeline, loops) ? 1 : loops.len;
    InputSet fixed = 0;
    for (size_t i = 0; i < count; i++) {
        Input *input = loops.items[i];
        bool descending = backwards && i == 0;
        if (input->order.len > 0)
            add_terms(arena, &complete, input->order);
        else if ((count > 1 || descending) && !has_fixed_row(pipeline, input, fixed, (ExprList){0}))
            VEC_PUSH(arena, &complete,
                     (OrderTerm){expr_row_id(pipeline->run, input), descending, descending});
        fixed |= join_bit(input);
    }
    return complete;
}
