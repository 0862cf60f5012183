#include "sql/table/scan.h"

#include "sql/table/block_filter.h"

enum {
    FIRST_BATCH_SIZE = 32,
    FIRST_SORTED_ROWS = 1000,
    SCANS_WORTH_AN_INDEX = 3,
    SCANS_WORTH_A_LONGER_INDEX = 8,
    ROWS_WORTH_A_SKIPPED_BLOCK = 16,
    PACKED_SPEEDUP = 2,
    KEPT_LIST_CAPACITY = 4096,
};

Scan *scan_open(Relation *relation)
{
    Scan *scan = relation->idle_scans;
    if (scan) {
        relation->idle_scans = scan->next_idle;
    } else {
        scan = ARENA_NEW(relation->arena, Scan);
        scan->relation = relation;
        scan->arena = relation->arena;
    }
    scan->at = scan->end = NULL;
    return scan;
}

static void set_running(Scan *scan, bool is_running)
{
    scan->relation->running_scans += (size_t)is_running - (size_t)scan->is_running;
    scan->is_running = is_running;
}

void scan_close(Scan *scan)
{
    set_running(scan, false);
    if (scan->picked.cap > KEPT_LIST_CAPACITY)
        VEC_RELEASE(scan->arena, &scan->picked);
    if (scan->sorted.cap > KEPT_LIST_CAPACITY)
        VEC_RELEASE(scan->arena, &scan->sorted);
    scan->next_idle = scan->relation->idle_scans;
    scan->relation->idle_scans = scan;
}

static void set_batch(Scan *scan, const RowId *rows, size_t count, bool has_more)
{
    scan->at = rows;
    scan->end = count ? rows + count : rows;
    scan->has_more = has_more;
}

bool scan_try_lookup(Scan *scan, const Plan *plan, sqlite3_value **values)
{
    if (plan->shape.row_id_term != 0 || plan->shape.term_count != 1 || !scan->is_running ||
        sqlite3_value_type(values[0]) != SQLITE_INTEGER)
        return false;
    uint64_t id = (uint64_t)sqlite3_value_int64(values[0]);
    scan->batch[0] = (RowId)id;
    set_batch(scan, scan->batch, id < scan->relation->table->row_count, false);
    return true;
}

static bool is_in_table_order(const Scan *scan)
{
    return !scan->listed && !scan->ordering;
}

/* Equality keeps the fewest rows, so it goes first. Matching text is dearest, so it goes last. */
static int rank_of(const Condition *condition)
{
    return condition->range.low == condition->range.high ? -1 : (int)condition->kind;
}

/* False if some condition passes nothing. */
static bool set_conditions(Scan *scan, sqlite3_value *const *values)
{
    const PlanShape *shape = &scan->plan->shape;
    scan->unmet_count = 0;
    for (size_t i = 0; i < shape->term_count; i++) {
        Term term = shape->terms[i];
        Condition *condition = &scan->conditions[i];
        if (i == shape->argument_term)
            continue;
        if (term.is_list)
            condition_set_list(scan->arena, condition, scan->relation, term.field, values[i]);
        else
            condition_set(scan->arena, condition, scan->relation, term.field, term.op, values[i]);
        if (condition->range.low > condition->range.high)
            return false;
        size_t at = scan->unmet_count++;
        for (; at > 0 && rank_of(scan->unmet[at - 1]) > rank_of(condition); at--)
            scan->unmet[at] = scan->unmet[at - 1];
        scan->unmet[at] = condition;
    }
    return true;
}

/* What the unmet conditions allow for a field. With `meet`, the caller will see to that. */
static KeyRange range_of(Scan *scan, const Field *field, bool meet)
{
    KeyRange range = {CELL_NULL, INT64_MAX};
    size_t kept = 0;
    for (size_t i = 0; i < scan->unmet_count; i++) {
        Condition *condition = scan->unmet[i];
        bool applies = condition->field == field;
        if (applies)
            range = (KeyRange){MAX_OF(range.low, condition->range.low),
                               MIN_OF(range.high, condition->range.high)};
        if (!applies || !meet || condition->kind != CONDITION_RANGE)
            scan->unmet[kept++] = condition;
    }
    scan->unmet_count = kept;
    return range;
}

static const Condition *set_on(const Scan *scan, const Field *field)
{
    for (size_t i = 0; i < scan->unmet_count; i++)
        if (scan->unmet[i]->field == field && scan->unmet[i]->kind == CONDITION_SET)
            return scan->unmet[i];
    return NULL;
}

static void use_picked(Scan *scan)
{
    scan->listed = &scan->picked;
    scan->candidates = (Positions){0, scan->picked.len};
}

static bool use_walk(Scan *scan, sqlite3_value *start, Error *err)
{
    Relation *relation = scan->relation;
    int type = sqlite3_value_type(start);
    if (type != SQLITE_INTEGER && type != SQLITE_NULL)
        return error_set(err, ERROR_CORRUPT, "%s takes an id, which is an integer", relation->name);
    scan->argument = sqlite3_value_int64(start);
    if (type == SQLITE_INTEGER &&
        !relation->walk(relation->engine, scan->arena, scan->argument, &scan->picked, err))
        return error_wrap(err, "%s", relation->name);
    use_picked(scan);
    return true;
}

/* False if the conditions name no particular ids; a range of them still narrows the scan. */
static bool use_row_ids(Scan *scan)
{
    const PlanShape *shape = &scan->plan->shape;
    Cell row_count = scan->relation->table->row_count;
    for (size_t i = 0; i < shape->term_count; i++) {
        const Condition *condition = &scan->conditions[i];
        if (condition->field->source != SOURCE_ROW_ID)
            continue;
        Cell first = MAX_OF(condition->range.low, (Cell)scan->candidates.first);
        Cell last = MIN_OF(condition->range.high, (Cell)scan->candidates.end - 1);
        scan->candidates =
            first <= last ? (Positions){(size_t)first, (size_t)last + 1} : (Positions){0, 0};
        if (condition->kind != CONDITION_SET)
            continue;
        for (size_t at = 0; at < condition->set.len; at++)
            if (condition->set.items[at] >= 0 && condition->set.items[at] < row_count)
                VEC_PUSH(scan->arena, &scan->picked, (RowId)condition->set.items[at]);
        use_picked(scan);
        return true;
    }
    return scan->candidates.end - scan->candidates.first <= 1;
}

/* NULL if it neither exists nor has been paid for by so many scans. */
static Ordering *ordering_after(const Scan *scan, const OrderingKey *key, uint64_t scans)
{
    Relation *relation = scan->relation;
    for (size_t i = 0; i < key->count; i++)
        if (relation->fields.items[key->fields[i]].type == FIELD_ANY)
            return NULL;
    Ordering *ordering = key->count ? ordering_find(relation, key) : NULL;
    if (!ordering && key->count && scan->plan->rows_scanned >= relation->table->row_count * scans)
        ordering = ordering_build(relation, key);
    if (ordering && scan->plan->shape.end_term != PLAN_NONE)
        ordering_add_ends(relation, ordering, scan->conditions[scan->plan->shape.end_term].field);
    return ordering;
}

static Ordering *worthwhile_ordering(Scan *scan)
{
    Plan *plan = scan->plan;
    if (plan->ordering && plan->ordering->key.count == plan->shape.key.count)
        return plan->ordering;
    bool has_shorter =
        plan->shape.short_key.count > 0 && plan->shape.short_key.count < plan->shape.key.count;
    Ordering *ordering = ordering_after(
        scan, &plan->shape.key, has_shorter ? SCANS_WORTH_A_LONGER_INDEX : SCANS_WORTH_AN_INDEX);
    if (!ordering && has_shorter)
        ordering = plan->ordering
                       ? plan->ordering
                       : ordering_after(scan, &plan->shape.short_key, SCANS_WORTH_AN_INDEX);
    return plan->ordering = ordering;
}

/* Narrows by the ordering's fields from `level` on, and says how many have one value. */
static size_t narrow_by_key(Scan *scan, const Ordering *ordering, size_t level, bool meet,
                            Positions *positions)
{
    for (; level < ordering->key.count; level++) {
        const Field *field = &scan->relation->fields.items[ordering->key.fields[level]];
        KeyRange range = range_of(scan, field, meet);
        *positions = ordering_narrow(scan->relation, ordering, level, *positions, range);
        if (range.low != range.high)
            break;
    }
    return level;
}

static void pick_by_list(Scan *scan, const Ordering *ordering, const Condition *list)
{
    for (size_t i = 0; i < list->set.len; i++) {
        KeyRange key = {list->set.items[i], list->set.items[i]};
        Positions found =
            ordering_narrow(scan->relation, ordering, 0, (Positions){0, ordering->len}, key);
        narrow_by_key(scan, ordering, 1, false, &found);
        for (size_t at = found.first; at < found.end; at++)
            VEC_PUSH(scan->arena, &scan->picked, ordering_row(ordering, at));
    }
    use_picked(scan);
}

/* Says whether the candidates come in the order that the plan wants. */
static bool use_ordering(Scan *scan, const Ordering *ordering)
{
    const PlanShape *shape = &scan->plan->shape;
    const Condition *list = set_on(scan, &scan->relation->fields.items[ordering->key.fields[0]]);
    if (list) {
        pick_by_list(scan, ordering, list);
        return false;
    }
    scan->ordering = ordering;
    scan->candidates = (Positions){0, ordering->len};
    size_t fixed = narrow_by_key(scan, ordering, 0, true, &scan->candidates);
    scan->descending_level = fixed;
    if (shape->end_term != PLAN_NONE)
        scan->earliest_end = scan->conditions[shape->end_term].range.low;

    if (shape->order_count == 0)
        return fixed == ordering->key.count ||
               (fixed + 1 == ordering->key.count &&
                relation_is_sorted(scan->relation, ordering->key.fields[fixed]));
    if (shape->order_count != 1)
        return false;
    size_t field = shape->order[0].field;
    if (fixed == ordering->key.count)
        return relation_is_sorted(scan->relation, field);
    return ordering->key.fields[fixed] == field &&
           scan->relation->fields.items[field].type != FIELD_TEXT;
}

/* Says whether the table's own order is the one that the plan wants. */
static bool use_table(Scan *scan)
{
    Relation *relation = scan->relation;
    Positions *candidates = &scan->candidates;
    for (size_t i = 0; i < scan->unmet_count; i++) {
        const Condition *condition = scan->unmet[i];
        size_t first;
        size_t end;
        if (condition->range.low == CELL_NULL)
            continue;
        relation_find_blocks(relation, (size_t)(condition->field - relation->fields.items),
                             condition->range, &first, &end);
        candidates->first = MAX_OF(candidates->first, first << BLOCK_SHIFT);
        candidates->end = MIN_OF(candidates->end, end << BLOCK_SHIFT);
    }
    const PlanShape *shape = &scan->plan->shape;
    return shape->order_count == 1 && relation_is_sorted(relation, shape->order[0].field);
}

static bool block_may_match(const Scan *scan, size_t block)
{
    for (size_t i = 0; i < scan->unmet_count; i++) {
        const Condition *condition = scan->unmet[i];
        KeyRange held = relation_block_range(scan->relation, condition->field, block);
        if (condition->range.low != CELL_NULL &&
            (held.high < condition->range.low || held.low > condition->range.high))
            return false;
    }
    return true;
}

static Cell descending_key(const Scan *scan, size_t position)
{
    const Field *field = &scan->relation->fields.items[scan->plan->shape.order[0].field];
    return relation_key(scan->relation, field, ordering_row(scan->ordering, position));
}

static void descend_to_next_value(Scan *scan)
{
    size_t last = scan->lower.end - 1;
    Cell key = descending_key(scan, last);
    scan->candidates = (Positions){last, last + 1};
    if (last > scan->lower.first && descending_key(scan, last - 1) == key)
        scan->candidates = ordering_narrow(scan->relation, scan->ordering, scan->descending_level,
                                           scan->lower, (KeyRange){key, key});
    scan->lower.end = scan->candidates.first;
}

/* Takes the next few candidates. In table order they lie in one block. */
static Positions take_candidates(Scan *scan)
{
    Positions *left = &scan->candidates;
    if (left->first >= left->end)
        descend_to_next_value(scan);
    Positions run = *left;
    if (is_in_table_order(scan)) {
        size_t block = (scan->backwards ? left->end - 1 : left->first) >> BLOCK_SHIFT;
        run.first = MAX_OF(run.first, block << BLOCK_SHIFT);
        run.end = MIN_OF(run.end, (block + 1) << BLOCK_SHIFT);
        if (!block_may_match(scan, block)) {
            *left = scan->backwards ? (Positions){left->first, run.first}
                                    : (Positions){run.end, left->end};
            scan->plan->rows_scanned += ROWS_WORTH_A_SKIPPED_BLOCK;
            return (Positions){0, 0};
        }
    } else if (scan->earliest_end != CELL_NULL && !scan->backwards) {
        run = ordering_next_ending(scan->ordering, run, scan->earliest_end);
    }

    size_t count = MIN_OF(run.end - run.first, scan->batch_size);
    scan->batch_size = MIN_OF(scan->batch_size * 2, (size_t)BLOCK_ROWS);
    if (scan->backwards) {
        left->end = run.end - count;
        return (Positions){left->end, run.end};
    }
    left->first = run.first + count;
    return (Positions){run.first, left->first};
}

/* Applies the first condition to a run in table order, if it can be done on the packed block. */
static size_t filter_packed(const Scan *scan, Positions run, RowId *rows)
{
    Condition *condition = scan->unmet_count ? scan->unmet[0] : NULL;
    if (!condition || !is_in_table_order(scan) || condition->field->source != SOURCE_STORED ||
        condition->field->type == FIELD_REAL)
        return SIZE_MAX;
    const Block *block =
        &scan->relation->table->columns[condition->field->column][run.first >> BLOCK_SHIFT];
    if (condition->kind == CONDITION_TEXT)
        return condition_filter_texts(condition, block, (RowId)run.first, run.end - run.first,
                                      rows);
    return condition->kind == CONDITION_RANGE
               ? block_filter(block, condition->range, (RowId)run.first, run.end - run.first, rows)
               : SIZE_MAX;
}

static void reverse(RowId *rows, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        RowId row = rows[i];
        rows[i] = rows[count - 1 - i];
        rows[count - 1 - i] = row;
    }
}

/* Puts the next matches in `rows`, which has room for a block. There may be none. */
static size_t find_matches(Scan *scan, RowId *rows)
{
    Positions run = take_candidates(scan);
    if (run.first == run.end)
        return 0;
    const RowId *source = scan->ordering ? scan->ordering->rows : NULL;
    source = scan->listed ? scan->listed->items : source;
    size_t count = filter_packed(scan, run, rows);
    size_t met = count != SIZE_MAX;
    scan->plan->rows_scanned += (run.end - run.first) / (met ? PACKED_SPEEDUP : 1);
    if (!met) {
        count = run.end - run.first;
        for (size_t i = 0; i < count; i++)
            rows[i] = source ? source[run.first + i] : (RowId)(run.first + i);
    }

    Cell keys[BLOCK_ROWS];
    for (size_t i = met; i < scan->unmet_count && count > 0; i++) {
        bool is_whole_run = !source && count == run.end - run.first;
        relation_keys(scan->relation, scan->unmet[i]->field, is_whole_run ? NULL : rows,
                      (RowId)run.first, count, keys);
        count = condition_filter(scan->unmet[i], keys, rows, count);
    }
    if (scan->backwards)
        reverse(rows, count);
    return count;
}

static bool has_candidates(const Scan *scan)
{
    return scan->candidates.first < scan->candidates.end || scan->lower.first < scan->lower.end;
}

static void sort_up_to(Scan *scan, size_t end)
{
    const PlanShape *shape = &scan->plan->shape;
    RowId *rows = scan->sorted.items + scan->sorted_count;
    size_t count = end - scan->sorted_count;
    sort_rows(scan->arena, scan->relation, shape->order, shape->order_count, rows, count);
    scan->sorted_count = end;
    set_batch(scan, rows, count, end < scan->sorted.len);
}

static void gather_matches(Scan *scan)
{
    RowList *sorted = &scan->sorted;
    scan->batch_size = BLOCK_ROWS;
    VEC_RESERVE(scan->arena, sorted, BLOCK_ROWS);
    while (has_candidates(scan)) {
        VEC_RESERVE(scan->arena, sorted, BLOCK_ROWS);
        sorted->len += find_matches(scan, sorted->items + sorted->len);
    }
}

/* Most ordered queries want only their first rows, so those are sorted first. */
static void start_sorted(Scan *scan)
{
    const PlanShape *shape = &scan->plan->shape;
    RowList *sorted = &scan->sorted;
    gather_matches(scan);
    /* Ties must not depend on whether an earlier query has left an index. */
    if (scan->ordering || (scan->listed && !scan->relation->walk))
        sort_by_id(scan->arena, sorted->items, sorted->len);
    if (scan->ordering && shape->order_count == 1 && shape->order[0].descending &&
        !shape->wants_all_rows && relation_is_sorted(scan->relation, shape->order[0].field))
        reverse(sorted->items, sorted->len);
    sort_up_to(scan, shape->wants_all_rows
                         ? sorted->len
                         : sort_select_first(scan->arena, scan->relation, shape->order[0],
                                             FIRST_SORTED_ROWS, sorted->items, sorted->len));
}

/* People count on that order, whether or not an earlier query has left an index. A scan that is
 * repeated for each outer row goes without, since it often wants only its first match. */
static void start_in_table_order(Scan *scan)
{
    gather_matches(scan);
    sort_by_id(scan->arena, scan->sorted.items, scan->sorted.len);
    scan->sorted_count = scan->sorted.len;
    set_batch(scan, scan->sorted.items, scan->sorted.len, false);
}

void scan_refill(Scan *scan)
{
    if (scan->sorted_count < scan->sorted.len) {
        sort_up_to(scan, scan->sorted.len);
        return;
    }
    size_t count = 0;
    while (count == 0 && has_candidates(scan))
        count = find_matches(scan, scan->batch);
    set_batch(scan, scan->batch, count, has_candidates(scan));
}

static void reset(Scan *scan, Plan *plan)
{
    Relation *relation = scan->relation;
    if (plan->load_count != relation->load_count) {
        plan->load_count = relation->load_count;
        plan->ordering = NULL;
        plan->rows_scanned = 0;
    }
    /* Verdicts on text hold for one field of one load. */
    for (size_t i = 0; i < PLAN_MAX_TERMS; i++)
        if (scan->plan != plan || scan->load_count != relation->load_count)
            scan->conditions[i].op = 0;
    set_running(scan, true);
    scan->plan = plan;
    scan->load_count = relation->load_count;
    scan->listed = NULL;
    scan->ordering = NULL;
    scan->candidates = (Positions){0, relation->table->row_count};
    scan->backwards = false;
    scan->lower = (Positions){0, 0};
    scan->earliest_end = CELL_NULL;
    scan->batch_size = FIRST_BATCH_SIZE;
    scan->picked.len = scan->sorted.len = scan->sorted_count = 0;
}

bool scan_start(Scan *scan, Plan *plan, sqlite3_value *const *values, Error *err)
{
    const PlanShape *shape = &plan->shape;
    set_batch(scan, NULL, 0, false);
    if (!relation_make_current(scan->relation, err))
        return false;
    reset(scan, plan);
    bool is_repeated = plan->statement_count == scan->relation->engine->statement_count;
    plan->statement_count = scan->relation->engine->statement_count;
    if (!set_conditions(scan, values))
        return true;

    bool is_ordered = false;
    const Ordering *ordering = NULL;
    if (shape->argument_term != PLAN_NONE) {
        if (!use_walk(scan, values[shape->argument_term], err))
            return false;
    } else if (!use_row_ids(scan)) {
        ordering = worthwhile_ordering(scan);
        is_ordered = ordering ? use_ordering(scan, ordering) : use_table(scan);
    }

    /* Reading backwards reverses ties. A group's rows must keep their order, and so must those that
     * would keep it if there were no index. */
    bool descends = is_ordered && shape->order_count > 0 && shape->order[0].descending;
    bool keeps_ties = descends && !relation_is_sorted(scan->relation, shape->order[0].field);
    if (descends)
        is_ordered = !shape->wants_all_rows && (is_repeated || !keeps_ties);
    if (shape->order_count > 0 && !is_ordered) {
        start_sorted(scan);
    } else if (ordering && !is_ordered && !is_repeated) {
        start_in_table_order(scan);
    } else {
        scan->backwards = descends && !keeps_ties;
        if (keeps_ties) {
            scan->lower = scan->candidates;
            scan->candidates = (Positions){0, 0};
        }
        scan_refill(scan);
    }
    return true;
}
