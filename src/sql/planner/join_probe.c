#include "sql/planner/join_probe.h"

#include "sql/planner/join_index.h"
#include "sql/planner/kernels.h"

/* Whether each row passes all of the step's `match_tests`. */
static Cell *test_matches(Worker *worker, const JoinStep *step, const Batch *batch)
{
    const RowId *rows = batch->rows[step->input->slot];
    Cell *passes = worker_vector(worker);
    Cell *truths = worker_vector(worker);
    for (size_t i = 0; i < batch->count; i++)
        passes[i] = rows[i] != NO_ROW;
    Batch tested = *batch;
    tested.wanted = passes;
    for (size_t test = 0; test < step->match_tests.len; test++) {
        evaluate(worker, step->match_tests.items[test], &tested, truths);
        for (size_t i = 0; i < batch->count; i++)
            passes[i] &= cell_is_true(truths[i]);
    }
    return passes;
}

/* Where a row has at most one match, the batch only gains a column of row numbers. */
static void join_one(Worker *worker, const JoinStep *step, Batch *batch)
{
    RowId *rows = (RowId *)worker_vector(worker);
    size_t count = batch->count;
    Cell **keys = evaluate_all(worker, step->probe_keys, batch);
    bool has_misses = false;
    if (step->is_by_row_id) {
        const Cell *ids = keys[0];
        for (size_t i = 0, limit = step->input->row_count; i < count; i++) {
            rows[i] = (uint64_t)ids[i] < limit ? (RowId)ids[i] : NO_ROW;
            has_misses |= rows[i] == NO_ROW;
        }
    } else {
        const RowId *indexed = step->index->rows;
        key_table_find(&step->index->keys, keys, count, rows);
        for (size_t i = 0; i < count; i++) {
            rows[i] = rows[i] == NO_KEY ? NO_ROW : indexed[rows[i]];
            has_misses |= rows[i] == NO_ROW;
        }
    }
    batch->rows[step->input->slot] = rows;
    if (step->input->join == JOIN_INNER && has_misses) {
        batch_keep(batch, test_matches(worker, step, batch));
    } else if (step->match_tests.len > 0) {
        const Cell *passes = test_matches(worker, step, batch);
        for (size_t i = 0; i < count; i++)
            rows[i] = passes[i] ? rows[i] : NO_ROW;
    }
}

/* Rows of a batch, each paired with a row of the joined input. */
typedef struct {
    const JoinStep *step;
    const Batch *probing;
    Matches *matches;
    Cell *least_ends;
    uint32_t *places; /* In `probing`. */
    RowId *rows;
    size_t count;
} Pairs;

static Pairs start_pairs(Worker *worker, const JoinStep *step, const Batch *batch)
{
    Pairs pairs = {.step = step, .probing = batch};
    pairs.matches = (Matches *)worker_vector(worker);
    pairs.least_ends = worker_vector(worker);
    pairs.places = (uint32_t *)worker_vector(worker);
    pairs.rows = (RowId *)worker_vector(worker);
    join_index_find(worker, step, batch, pairs.matches, pairs.least_ends);
    return pairs;
}

/* Takes the next match of one probing row. NO_ROW if it has no more. */
static inline RowId next_match(const Pairs *pairs, size_t place, bool backwards)
{
    const JoinIndex *index = pairs->step->index;
    Matches *left = &pairs->matches[place];
    if (index->ends[0])
        join_index_skip_ended(index, left, pairs->least_ends[place]);
    if (left->first == left->end)
        return NO_ROW;
    return index->rows[backwards ? --left->end : left->first++];
}

static inline void add_pair(Pairs *pairs, size_t place, RowId row)
{
    pairs->places[pairs->count] = (uint32_t)place;
    pairs->rows[pairs->count++] = row;
}

static Batch batch_of_pairs(Worker *worker, const Pairs *pairs)
{
    Batch joined = {.count = pairs->count, .scanned = pairs->probing->scanned};
    for (size_t slot = 0; slot < STREAM_MAX_INPUTS; slot++) {
        const RowId *from = pairs->probing->rows[slot];
        RowId *to = joined.rows[slot] = from ? (RowId *)worker_vector(worker) : NULL;
        for (size_t i = 0; from && i < pairs->count; i++)
            to[i] = from[pairs->places[i]];
    }
    joined.rows[pairs->step->input->slot] = pairs->rows;
    return joined;
}

/* Each round tests one more candidate of every row that has no match yet. */
static void join_first(Worker *worker, const JoinStep *step, Batch *batch)
{
    RowId *found = (RowId *)worker_vector(worker);
    Pairs pairs = start_pairs(worker, step, batch);
    bool backwards = step->input->order.len > 0 && step->input->order.items[0].descending;
    for (size_t i = 0; i < batch->count; i++)
        if ((found[i] = next_match(&pairs, i, backwards)) != NO_ROW && step->match_tests.len > 0)
            add_pair(&pairs, i, found[i]);
    for (size_t vectors_used = worker->vectors_used; pairs.count && !run_is_stopped(worker->run);) {
        Batch candidates = batch_of_pairs(worker, &pairs);
        const Cell *passes = test_matches(worker, step, &candidates);
        pairs.count = 0;
        for (size_t i = 0; i < candidates.count; i++) {
            size_t place = pairs.places[i];
            if (!passes[i] && (found[place] = next_match(&pairs, place, backwards)) != NO_ROW)
                add_pair(&pairs, place, found[place]);
        }
        worker->vectors_used = vectors_used;
    }
    batch->rows[step->input->slot] = found;
}

/* In a left join each row's pairs end with one of NO_ROW, which stays if none before it passed. */
static void keep_left_matches(Worker *worker, const Pairs *pairs, Batch *joined, size_t *matched)
{
    Cell *keeps = test_matches(worker, pairs->step, joined);
    for (size_t i = 0; i < pairs->count; i++) {
        *matched = keeps[i] ? pairs->places[i] : *matched;
        keeps[i] |= pairs->rows[i] == NO_ROW && *matched != pairs->places[i];
    }
    batch_keep(joined, keeps);
}

static bool join_many(const Flow *flow, size_t number, const Batch *batch)
{
    Worker *worker = flow->worker;
    const JoinStep *step = &flow->pipeline->steps.items[number];
    bool is_left = step->input->join == JOIN_LEFT;
    Pairs pairs = start_pairs(worker, step, batch);
    size_t matched = SIZE_MAX;
    for (size_t place = 0, vectors_used = worker->vectors_used; place < batch->count;) {
        for (pairs.count = 0; place < batch->count && pairs.count < BATCH_ROWS;) {
            RowId row = next_match(&pairs, place, false);
            if (row != NO_ROW || is_left)
                add_pair(&pairs, place, row);
            place += row == NO_ROW;
        }
        Batch joined = batch_of_pairs(worker, &pairs);
        if (is_left)
            keep_left_matches(worker, &pairs, &joined, &matched);
        batch_filter(worker, &joined, step->filters);
        if (run_is_stopped(worker->run) || !join_probe(flow, number + 1, &joined))
            return false;
        worker->vectors_used = vectors_used;
    }
    return true;
}

bool join_probe(const Flow *flow, size_t number, Batch *batch)
{
    for (; number < flow->pipeline->steps.len && batch->count > 0; number++) {
        const JoinStep *step = &flow->pipeline->steps.items[number];
        if (step->is_by_row_id || !step->index->starts)
            join_one(flow->worker, step, batch);
        else if (step->input->join == JOIN_FIRST)
            join_first(flow->worker, step, batch);
        else
            return join_many(flow, number, batch);
        batch_filter(flow->worker, batch, step->filters);
    }
    return batch->count == 0 ||
           flow->sink.take(flow->sink.context, flow->part, flow->worker, batch);
}
