#include "sql/planner/join_order.h"

#include <math.h>

#include "base/hash.h"
#include "sql/planner/row_set.h"
#include "sql/planner/walk.h"

/* Costs are in units of scanning one row. */
#define COST_OF_PROBE 2.0
#define COST_OF_RANGE_PROBE 12.0
#define COST_OF_INDEXED_ROW 16.0

#define MOST_SHARE_WORTH_A_FILTER 0.75

#define MOST_PAIRS_TRIED 2e7
#define MOST_PAIRS_ASKED 2e5

enum { SAMPLE_ROWS = BATCH_ROWS / 8, FILTERED_AHEAD_SHARE = 4 };

typedef struct {
    Run *run;
    Arena *arena;
    const Stream *stream;
    ExprList own_filters[STREAM_MAX_INPUTS];
    double kept_rows[STREAM_MAX_INPUTS]; /* By those filters. */
    ExprList links;                      /* The other conditions. */
} Graph;

InputSet join_inputs_of(const Expr *expr)
{
    InputSet inputs = expr->input ? join_bit(expr->input) : 0;
    for (size_t i = 0; i < expr->args.len; i++)
        inputs |= join_inputs_of(expr->args.items[i]);
    return inputs;
}

Expr *join_row_id_source(const Expr *condition, const Input *input)
{
    for (size_t side = 0; side < 2 && condition->op == EXPR_COMPARE; side++) {
        const Expr *own = condition->args.items[side];
        Expr *other = condition->args.items[1 - side];
        if (condition->constant == IF_EQUAL && own->op == EXPR_ROW_ID && own->input == input &&
            !expr_reads(other, input))
            return other;
    }
    return NULL;
}

/* A comparison of something of one input's with something of others', seen from the first. */
typedef struct {
    Expr *own, *probe;
    unsigned outcomes; /* Zero if the condition is no such thing. */
} Link;

static Link link_of(const Expr *condition, const Input *input)
{
    bool compares = condition->op == EXPR_COMPARE || condition->op == EXPR_IS;
    for (size_t side = 0; side < 2 && compares; side++) {
        Link link = {condition->args.items[side], condition->args.items[1 - side],
                     (unsigned)condition->constant};
        if (join_inputs_of(link.own) != join_bit(input) || expr_reads(link.probe, input))
            continue;
        if (side == 1 && !(link.outcomes & IF_LESS) != !(link.outcomes & IF_GREATER))
            link.outcomes ^= IF_LESS | IF_GREATER;
        return link;
    }
    return (Link){0};
}

static bool take_as_key(Run *run, JoinStep *step, Expr *condition)
{
    Link link = link_of(condition, step->input);
    if (link.outcomes != IF_EQUAL)
        return false;
    CellType type = MIN_OF(link.own->type, link.probe->type);
    if (type == TYPE_ANY || type == TYPE_NULL ||
        (link.own->type != link.probe->type &&
         MAX_OF(link.own->type, link.probe->type) != TYPE_ANY))
        return false;
    VEC_PUSH(run->arena, &step->own_keys, expr_as(run, link.own, type));
    VEC_PUSH(run->arena, &step->probe_keys,
             expr_unsigned_zero(run, expr_as(run, link.probe, type)));
    if (condition->op == EXPR_COMPARE && link.own->op != EXPR_ROW_ID)
        VEC_PUSH(run->arena, &step->own_filters,
                 expr_not(run, expr_is(run, link.own, expr_null(run))));
    return true;
}

static bool picks_by_order(const Input *input)
{
    return input->join == JOIN_FIRST && input->order.len > 0;
}

static bool is_bound(Link link)
{
    return !(link.outcomes & IF_LESS) != !(link.outcomes & IF_GREATER) &&
           type_is_number(link.own->type) && link.probe->type != TYPE_TEXT;
}

/* What is bounded on both sides, or else from above, as the start of an overlapping span is. */
static Expr *choose_sort_key(const Input *input, ExprList conditions)
{
    Expr *best = NULL;
    unsigned best_score = 0;
    for (size_t i = 0; i < conditions.len; i++) {
        Link link = link_of(conditions.items[i], input);
        unsigned score = 0;
        for (size_t other = 0; other < conditions.len && is_bound(link); other++) {
            Link second = link_of(conditions.items[other], input);
            if (is_bound(second) && expr_equal(link.own, second.own))
                score |= second.outcomes & IF_LESS ? 2 : 1;
        }
        best = score > best_score ? link.own : best;
        best_score = MAX_OF(score, best_score);
    }
    return best;
}

static bool take_as_bound(Run *run, JoinStep *step, Expr *condition)
{
    Link link = link_of(condition, step->input);
    if (!step->sorted_by || !is_bound(link))
        return false;
    JoinBound *bound = link.outcomes & IF_LESS ? &step->high : &step->low;
    if (!expr_equal(link.own, step->sorted_by))
        bound = link.outcomes & IF_GREATER && !picks_by_order(step->input) ? &step->end : NULL;
    if (!bound || bound->own)
        return false;
    *bound = (JoinBound){link.own, link.probe, .is_strict = !(link.outcomes & IF_EQUAL)};
    VEC_PUSH(run->arena, &step->own_filters, expr_not(run, expr_is(run, link.own, expr_null(run))));
    return true;
}

static bool take_as_row_id(const Graph *graph, JoinStep *step, ExprList *conditions,
                           size_t scanned_rows)
{
    ExprList filters = graph->own_filters[step->input->slot];
    /* Filtering a small table first is cheaper than filtering each row that meets it. */
    if (filters.len > 0 && step->input->row_count < scanned_rows / FILTERED_AHEAD_SHARE)
        return false;
    for (size_t i = 0; i < conditions->len; i++) {
        Expr *source = join_row_id_source(conditions->items[i], step->input);
        if (!source || (source->type != TYPE_INT && source->type != TYPE_ANY))
            continue;
        VEC_PUSH(graph->arena, &step->probe_keys, expr_as(graph->run, source, TYPE_INT));
        conditions->items[i] = conditions->items[--conditions->len];
        for (size_t at = 0; at < filters.len; at++)
            VEC_PUSH(graph->arena, conditions, filters.items[at]);
        return true;
    }
    return false;
}

/* How `input` would be joined to the inputs `before` it. */
static JoinStep plan_step(const Graph *graph, Input *input, InputSet before, size_t scanned_rows)
{
    Run *run = graph->run;
    JoinStep step = {.input = input};
    bool is_inner = input->join == JOIN_INNER;
    ExprList conditions = {0};
    for (size_t i = 0; i < input->on.len; i++)
        if (join_inputs_of(input->on.items[i]) & ~join_bit(input))
            VEC_PUSH(graph->arena, &conditions, input->on.items[i]);
    for (size_t i = 0; i < graph->links.len; i++)
        if ((join_inputs_of(graph->links.items[i]) & ~before) == join_bit(input))
            VEC_PUSH(graph->arena, is_inner ? &conditions : &step.filters, graph->links.items[i]);

    step.is_by_row_id = take_as_row_id(graph, &step, &conditions, scanned_rows);
    if (!step.is_by_row_id) {
        ExprList filters = graph->own_filters[input->slot];
        for (size_t i = 0; i < filters.len; i++)
            VEC_PUSH(run->arena, &step.own_filters, filters.items[i]);
        step.sorted_by = picks_by_order(input) ? input->order.items[0].value
                                               : choose_sort_key(input, conditions);
    }
    for (size_t i = 0; i < conditions.len; i++)
        if (step.is_by_row_id || (!take_as_key(run, &step, conditions.items[i]) &&
                                  !take_as_bound(run, &step, conditions.items[i])))
            VEC_PUSH(graph->arena, is_inner ? &step.filters : &step.match_tests,
                     conditions.items[i]);
    return step;
}

typedef enum { RANK_KEYED, RANK_LEFT, RANK_RANGED, RANK_CROSSED, RANK_NOT_READY } Rank;

static bool knows_start(const Graph *graph, const Input *walk, InputSet before)
{
    for (size_t i = 0; i < graph->links.len; i++) {
        Link link = link_of(graph->links.items[i], walk);
        if (link.outcomes && link.own->op == EXPR_COLUMN && link.own->constant == WALK_START_COLUMN)
            return !(join_inputs_of(link.probe) & ~before);
    }
    return false;
}

static Rank rank_of(const Graph *graph, const Input *input, InputSet before)
{
    /* After the keyed joins, which may leave it fewer rows to start from. */
    if (input->join == JOIN_INNER && input_is_walk(input))
        return knows_start(graph, input, before) ? RANK_LEFT : RANK_NOT_READY;
    Rank rank = input->join == JOIN_INNER ? RANK_CROSSED : RANK_LEFT;
    for (size_t i = 0; i < input->on.len; i++)
        if (join_inputs_of(input->on.items[i]) & ~(before | join_bit(input)))
            return RANK_NOT_READY;
    for (size_t i = 0; i < graph->links.len && input->join == JOIN_INNER; i++) {
        if ((join_inputs_of(graph->links.items[i]) & ~before) != join_bit(input))
            continue;
        Link link = link_of(graph->links.items[i], input);
        if (link.outcomes == IF_EQUAL)
            return RANK_KEYED;
        rank = is_bound(link) ? RANK_RANGED : rank;
    }
    return rank;
}

/* The best ranked, and of those the one with the fewest rows. NULL if none can be joined. */
static Input *next_input(const Graph *graph, InputSet before)
{
    Input *best = NULL;
    Rank best_rank = RANK_NOT_READY;
    for (size_t i = 0; i < graph->stream->inputs.len; i++) {
        Input *input = graph->stream->inputs.items[i];
        Rank rank = before & join_bit(input) ? RANK_NOT_READY : rank_of(graph, input, before);
        if (rank < best_rank ||
            (best && rank == best_rank && graph->kept_rows[i] < graph->kept_rows[best->slot])) {
            best = input;
            best_rank = rank;
        }
    }
    return best;
}

/* Of a join by neither keys nor a range. With more, SQLite is asked instead: it can use an index
 * for OR and IN, and search a table for each of a few patterns. */
static double most_pairs(const JoinStep *step, double joined_rows)
{
    ExprList tests = step->match_tests.len ? step->match_tests : step->filters;
    if (tests.len == 0)
        return INFINITY;
    return joined_rows > 1 && expr_list_holds(tests, HOLDS_COSTLY) ? MOST_PAIRS_ASKED
                                                                   : MOST_PAIRS_TRIED;
}

/* Fills in the steps, and returns their cost, which is infinite if they are better not run. */
static double plan_from(const Graph *graph, Input *scanned, Pipeline *plan)
{
    plan->scanned = scanned;
    plan->filters = graph->own_filters[scanned->slot];
    double rows = graph->kept_rows[scanned->slot];
    double cost = (double)scanned->row_count;
    for (InputSet before = join_bit(scanned); plan->steps.len + 1 < graph->stream->inputs.len;) {
        Input *input = next_input(graph, before);
        if (!input)
            return INFINITY;
        JoinStep step = plan_step(graph, input, before, scanned->row_count);
        step.probing_rows = rows;
        double kept = graph->kept_rows[input->slot];
        bool is_ranged = step.low.own || step.high.own;
        cost += rows * (is_ranged ? COST_OF_RANGE_PROBE : COST_OF_PROBE);
        if (!step.is_by_row_id)
            cost += (double)input->row_count + kept * COST_OF_INDEXED_ROW;
        if (!step.probe_keys.len && !is_ranged) {
            if (rows * kept > most_pairs(&step, kept))
                return INFINITY;
            rows *= input->join == JOIN_FIRST ? 1 : kept;
            cost += rows;
        }
        /* A row's match passes the input's filters about as often as any row does. */
        if (step.probe_keys.len > 0 && input->join == JOIN_INNER && kept < (double)input->row_count)
            rows *= kept / (double)input->row_count;
        VEC_PUSH(graph->arena, &plan->steps, step);
        before |= join_bit(input);
    }
    return cost;
}

/* The share of a sample of the input's rows that pass. */
static double estimate_share(const Graph *graph, const Input *input, ExprList filters)
{
    size_t count = MIN_OF(input->row_count, (size_t)SAMPLE_ROWS);
    if (filters.len == 0 || count == 0 || graph->stream->inputs.len == 1)
        return 1;
    RowId rows[SAMPLE_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = (RowId)(i * input->row_count / count + hash_u64(i) % (input->row_count / count));
    Batch batch = {.count = count};
    batch.rows[input->slot] = rows;
    Worker worker = {.run = graph->run, .arena = arena_new(graph->arena)};
    batch_filter(&worker, &batch, filters);
    arena_free(worker.arena);
    return MAX_OF((double)batch.count, 0.25) / (double)count;
}

static void sort_conditions(Graph *graph)
{
    const Stream *stream = graph->stream;
    for (size_t i = 0; i < stream->conditions.len; i++) {
        Expr *condition = stream->conditions.items[i];
        InputSet inputs = join_inputs_of(condition);
        /* The first input is never left joined, so it can take a constant. */
        size_t slot = inputs ? (size_t)__builtin_ctz(inputs) : 0;
        bool is_own = inputs >> slot <= 1 && stream->inputs.items[slot]->join == JOIN_INNER;
        VEC_PUSH(graph->arena, is_own ? &graph->own_filters[slot] : &graph->links, condition);
    }
    for (size_t slot = 0; slot < stream->inputs.len; slot++) {
        const Input *input = stream->inputs.items[slot];
        for (size_t i = 0; i < input->on.len; i++)
            if (!(join_inputs_of(input->on.items[i]) & ~join_bit(input)))
                VEC_PUSH(graph->arena, &graph->own_filters[slot], input->on.items[i]);
    }
}

/* What the link asks of its other side, given all the cells that its own side has. */
static Expr *filter_for(Run *run, Link link, Cell *cells, size_t count)
{
    if (link.outcomes == IF_EQUAL)
        return expr_in(run, link.probe, cells, count);
    bool is_lower = link.outcomes & IF_LESS;
    Cell loosest = CELL_NULL;
    for (size_t i = 0; i < count; i++)
        if (cells[i] != CELL_NULL && (loosest == CELL_NULL || (cells[i] < loosest) == is_lower))
            loosest = cells[i];
    return expr_compare(run, link.outcomes, expr_int(run, loosest), link.probe);
}

/* Tells each input that is joined to this one, and is not `done`, which keys and times can match.
 */
static void pass_on_filters(Graph *graph, Input *small, InputSet done)
{
    Run *run = graph->run;
    const RowSet *kept = NULL;
    for (size_t i = 0; i < graph->links.len; i++) {
        Link link = link_of(graph->links.items[i], small);
        const Input *other = link.outcomes ? link.probe->input : NULL;
        if (!other || other->join != JOIN_INNER || done & join_bit(other) ||
            graph->links.items[i]->op != EXPR_COMPARE || link.own->type != link.probe->type ||
            !(link.outcomes == IF_EQUAL ? link.own->type != TYPE_ANY
                                        : is_bound(link) && link.own->type == TYPE_INT))
            continue;
        if (!kept)
            kept = row_set_collect(
                pipeline_scan(run, graph->arena, small, graph->own_filters[small->slot]), SIZE_MAX);
        Expr *filter =
            filter_for(run, link, row_set_evaluate(run, graph->arena, kept, link.own), kept->count);
        if (estimate_share(graph, other, (ExprList){&filter, 1, 1}) > MOST_SHARE_WORTH_A_FILTER)
            continue;
        ExprList *filters = &graph->own_filters[other->slot];
        VEC_PUSH(graph->arena, filters, filter);
        graph->kept_rows[other->slot] =
            (double)other->row_count * estimate_share(graph, other, *filters);
    }
}

/* Whether so few of its rows are left that it is worth reading them ahead. */
static bool has_few_rows(const Graph *graph, const Input *input, size_t most_rows)
{
    double kept = graph->kept_rows[input->slot];
    return input->join == JOIN_INNER && !input->is_on_demand &&
           input->row_count < most_rows / FILTERED_AHEAD_SHARE &&
           (kept <= (double)input->row_count / 2 || (input->node && kept <= BATCH_ROWS));
}

/* From the input with the fewest rows left. A filter on processes so becomes one on threads, then
 * one on tracks, and at last one on slices, which spares most of them every join. */
static void spread_filters(Graph *graph)
{
    const Stream *stream = graph->stream;
    size_t most_rows = 0;
    for (size_t i = 0; i < stream->inputs.len; i++) {
        const Input *input = stream->inputs.items[i];
        most_rows = MAX_OF(most_rows, input->row_count);
        graph->kept_rows[i] =
            (double)input->row_count * estimate_share(graph, input, graph->own_filters[i]);
    }
    for (InputSet done = 0;;) {
        Input *least = NULL;
        for (size_t i = 0; i < stream->inputs.len; i++) {
            Input *input = stream->inputs.items[i];
            if (!(done & join_bit(input)) && has_few_rows(graph, input, most_rows) &&
                (!least || graph->kept_rows[i] < graph->kept_rows[least->slot]))
                least = input;
        }
        if (!least)
            return;
        done |= join_bit(least);
        pass_on_filters(graph, least, done);
    }
}

bool join_order_choose(Pipeline *pipeline)
{
    Graph graph = {.run = pipeline->run, .arena = pipeline->arena, .stream = pipeline->stream};
    sort_conditions(&graph);
    spread_filters(&graph);
    const Pipeline unplanned = *pipeline;
    double least_cost = INFINITY;
    for (size_t i = 0; i < graph.stream->inputs.len; i++) {
        Input *input = graph.stream->inputs.items[i];
        Pipeline plan = unplanned;
        double cost = input->join == JOIN_INNER && !input->is_on_demand
                          ? plan_from(&graph, input, &plan)
                          : INFINITY;
        if (cost < least_cost) {
            least_cost = cost;
            *pipeline = plan;
        }
    }
    if (!pipeline->scanned)
        run_stop(pipeline->run, "a large join with no equality or range");
    return !run_is_stopped(pipeline->run);
}
