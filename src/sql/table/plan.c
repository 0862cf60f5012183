#include "sql/table/plan.h"

#include <math.h>

#include "sql/table/condition.h"
#include "sql/table/estimate.h"

/* Costs are in units of handing one row to SQLite. */
#define COST_OF_START 0.5
#define COST_OF_INDEX_LOOKUP 5.0
#define COST_OF_SCANNED_ROW 0.05
#define COST_OF_INDEXED_ROW 0.3
#define COST_OF_SORTED_ROW 0.3
#define SHARE_WITHOUT_SORT 0.125

/* Guesses for what cannot be sampled. */
#define UNKNOWN_ROW_COUNT 100000.0
#define UNKNOWN_EQUAL_SHARE 0.01
#define UNKNOWN_BOUND_SHARE 0.25
#define WINDOW_SHARE 0.001 /* Between two bounds that come from another table. */
#define LIST_LENGTH 10.0
#define WALK_ROW_COUNT 10.0
#define ROWS_BEFORE_LIMIT 500.0

typedef struct {
    Relation *relation;
    sqlite3_index_info *info;
    PlanShape shape;
    bool knows_types;
    bool is_join; /* Some field equals a value from elsewhere. */
    size_t joined_equal_count;
    bool has_constant_range; /* The key's last field is there only for bounds that never change. */
    bool is_constant[PLAN_MAX_TERMS];
    double shares[PLAN_MAX_TERMS];
} Planner;

static bool is_equality(int op)
{
    return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS ||
           op == SQLITE_INDEX_CONSTRAINT_ISNULL;
}

static bool is_lower_bound(int op)
{
    return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool is_bound(int op)
{
    return is_lower_bound(op) || op == SQLITE_INDEX_CONSTRAINT_LT ||
           op == SQLITE_INDEX_CONSTRAINT_LE;
}

static const Field *field_at(const Planner *planner, size_t number)
{
    return &planner->relation->fields.items[number];
}

static sqlite3_value *constant_of(const Planner *planner, int constraint)
{
    sqlite3_value *value = NULL;
    return sqlite3_vtab_rhs_value(planner->info, constraint, &value) == SQLITE_OK ? value : NULL;
}

static bool can_use(const Planner *planner, int number)
{
    const struct sqlite3_index_constraint *constraint = &planner->info->aConstraint[number];
    if (!constraint->usable || constraint->iColumn < 0)
        return false;
    const Field *field = field_at(planner, (size_t)constraint->iColumn);
    if (field->source == SOURCE_ARGUMENT)
        return constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
    if (planner->relation->engine->has_left_join_trap && !is_equality(constraint->op) &&
        !is_bound(constraint->op))
        return false;
    return condition_supports(planner->knows_types ? field->type : FIELD_TEXT, constraint->op) &&
           strcasecmp(sqlite3_vtab_collation(planner->info, number), "BINARY") == 0;
}

static double share_of(const Planner *planner, Term term, sqlite3_value *constant, bool is_constant)
{
    Relation *relation = planner->relation;
    if (planner->knows_types && is_constant)
        return estimate_share(relation, term.field, term.op, constant);
    if (!is_equality(term.op))
        return term.op == SQLITE_INDEX_CONSTRAINT_NE ? 1 : UNKNOWN_BOUND_SHARE;
    double share =
        planner->knows_types ? estimate_equal_share(relation, term.field) : UNKNOWN_EQUAL_SHARE;
    return term.is_list ? MIN_OF(share * LIST_LENGTH, UNKNOWN_BOUND_SHARE) : share;
}

static void add_term(Planner *planner, int number, bool is_list)
{
    const struct sqlite3_index_constraint *constraint = &planner->info->aConstraint[number];
    PlanShape *shape = &planner->shape;
    uint8_t at = shape->term_count++;
    Term *term = &shape->terms[at];
    term->field = (uint32_t)constraint->iColumn;
    term->op = constraint->op;
    term->is_list = is_list && sqlite3_vtab_in(planner->info, number, 1);

    const Field *field = field_at(planner, term->field);
    sqlite3_value *constant = constant_of(planner, number);
    planner->is_constant[at] = constant || term->op == SQLITE_INDEX_CONSTRAINT_ISNULL ||
                               term->op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
    planner->info->aConstraintUsage[number].argvIndex = at + 1;
    planner->info->aConstraintUsage[number].omit =
        planner->knows_types && condition_is_exact(field->type, term->op, constant);

    bool is_single = term->op == SQLITE_INDEX_CONSTRAINT_EQ && !is_list;
    planner->shares[at] = 1;
    if (field->source == SOURCE_ARGUMENT)
        shape->argument_term = at;
    else if (field->source == SOURCE_ROW_ID && is_single && !planner->relation->walk)
        shape->row_id_term = at;
    else
        planner->shares[at] = share_of(planner, *term, constant, planner->is_constant[at]);
}

static void add_terms(Planner *planner)
{
    sqlite3_index_info *info = planner->info;
    for (int i = 0; i < info->nConstraint; i++) {
        if (!can_use(planner, i) || planner->shape.term_count == PLAN_MAX_TERMS)
            continue;
        const Field *field = field_at(planner, (size_t)info->aConstraint[i].iColumn);
        if (field->source == SOURCE_ARGUMENT ? planner->shape.argument_term != PLAN_NONE
                                             : sqlite3_vtab_in(info, i, -1))
            continue;
        add_term(planner, i, false);
        size_t at = planner->shape.term_count - 1;
        planner->is_join |= !planner->is_constant[at] && is_equality(planner->shape.terms[at].op);
    }
    /* In a join, a list would be read again for each outer row, so SQLite keeps it. */
    for (int i = 0; i < info->nConstraint && !planner->is_join; i++)
        if (can_use(planner, i) && sqlite3_vtab_in(info, i, -1) &&
            planner->shape.term_count < PLAN_MAX_TERMS)
            add_term(planner, i, true);
}

static bool key_has(const OrderingKey *key, size_t field)
{
    for (size_t i = 0; i < key->count; i++)
        if (key->fields[i] == field)
            return true;
    return false;
}

/* Those from another table come first. A list can only lead, and only one. */
static void key_on_equalities(Planner *planner)
{
    PlanShape *shape = &planner->shape;
    for (int constants = 0; constants <= 1; constants++) {
        for (size_t i = 0; i < shape->term_count; i++) {
            Term term = shape->terms[i];
            if (is_equality(term.op) && planner->is_constant[i] == constants &&
                !(term.is_list && shape->key.count > 0) && !key_has(&shape->key, term.field) &&
                shape->key.count < ORDERING_MAX_FIELDS - 1)
                shape->key.fields[shape->key.count++] = term.field;
        }
        if (!constants)
            planner->joined_equal_count = shape->key.count;
    }
    shape->equal_count = (uint8_t)shape->key.count;
}

/* Adds the field with the most useful bounds. Says whether they close on both sides. */
static bool key_on_range(Planner *planner)
{
    PlanShape *shape = &planner->shape;
    enum { CONSTANT_BOUND = 1, JOINED_BOUND = 4, WINDOW = 2 * JOINED_BOUND };
    size_t ts_field = relation_find_field(planner->relation, "ts");
    int end_score = 0;
    for (uint8_t i = 0; i < shape->term_count; i++) {
        if (field_at(planner, shape->terms[i].field)->source == SOURCE_SPAN_END &&
            is_lower_bound(shape->terms[i].op) && end_score < JOINED_BOUND) {
            shape->end_term = i;
            end_score = planner->is_constant[i] ? CONSTANT_BOUND : JOINED_BOUND;
        }
    }

    int best = end_score;
    size_t best_field = ts_field;
    for (size_t i = 0; i < shape->term_count; i++) {
        size_t field = shape->terms[i].field;
        int score = field == ts_field ? end_score : 0;
        for (size_t other = 0; other < shape->term_count; other++)
            if (shape->terms[other].field == field && is_bound(shape->terms[other].op))
                score += planner->is_constant[other] ? CONSTANT_BOUND : JOINED_BOUND;
        if (score > best && field_at(planner, field)->type != FIELD_TEXT &&
            !key_has(&shape->key, field)) {
            best = score;
            best_field = field;
        }
    }
    if (best > 0 && !key_has(&shape->key, best_field))
        shape->key.fields[shape->key.count++] = (uint32_t)best_field;
    planner->has_constant_range = best > 0 && best < JOINED_BOUND;
    return best >= WINDOW;
}

static bool is_fixed(const Planner *planner, size_t field)
{
    for (size_t i = 0; i < planner->shape.term_count; i++) {
        Term term = planner->shape.terms[i];
        if (term.field == field && is_equality(term.op) && !term.is_list &&
            (field_at(planner, field)->type != FIELD_TEXT))
            return true;
    }
    return false;
}

static void add_order(Planner *planner)
{
    sqlite3_index_info *info = planner->info;
    PlanShape *shape = &planner->shape;
    if (info->nOrderBy == 0 || info->nOrderBy > PLAN_MAX_ORDER || !planner->knows_types)
        return;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].iColumn < 0 ||
            field_at(planner, (size_t)info->aOrderBy[i].iColumn)->type == FIELD_ANY)
            return;

    /* SQLite also offers the order to inner loops, where sorting would be wasted. */
    if (planner->is_join && planner->relation->engine->hints.is_uncorrelated &&
        (info->nOrderBy > 1 ||
         !relation_is_sorted(planner->relation, (size_t)info->aOrderBy[0].iColumn)))
        return;

    info->orderByConsumed = 1;
    shape->wants_all_rows = sqlite3_vtab_distinct(info) != 0;
    for (int i = 0; i < info->nOrderBy && shape->row_id_term == PLAN_NONE; i++) {
        uint32_t field = (uint32_t)info->aOrderBy[i].iColumn;
        if (is_fixed(planner, field))
            continue;
        shape->order[shape->order_count].field = field;
        shape->order[shape->order_count++].descending = info->aOrderBy[i].desc;
        if (field_at(planner, field)->source == SOURCE_ROW_ID)
            break;
    }
    uint32_t first = shape->order[0].field;
    if (shape->order_count == 1 && shape->key.count == shape->equal_count &&
        field_at(planner, first)->type != FIELD_TEXT && !key_has(&shape->key, first) &&
        field_at(planner, first)->source != SOURCE_ROW_ID)
        shape->key.fields[shape->key.count++] = first;
}

static void shorten_key(Planner *planner)
{
    PlanShape *shape = &planner->shape;
    for (size_t i = 0; i < shape->key.count && planner->is_join; i++)
        if (i < planner->joined_equal_count ||
            (i >= shape->equal_count && !planner->has_constant_range))
            shape->short_key.fields[shape->short_key.count++] = shape->key.fields[i];
}

/* Whether a LIMIT probably follows the order. */
static bool is_cut_short(const Planner *planner)
{
    const PlanShape *shape = &planner->shape;
    OrderHints hints = planner->relation->engine->hints;
    if (shape->order_count == 0 || shape->wants_all_rows)
        return false;
    return hints.is_limited ||
           (hints.limited_by &&
            token_is(hints.limited_by, field_at(planner, shape->order[0].field)->name));
}

static void estimate_cost(const Planner *planner, bool has_window)
{
    const PlanShape *shape = &planner->shape;
    const Relation *relation = planner->relation;
    double rows = planner->knows_types ? relation->table->row_count : UNKNOWN_ROW_COUNT;
    if (relation->walk || shape->row_id_term != PLAN_NONE)
        rows = relation->walk ? WALK_ROW_COUNT : 1;

    double kept = has_window ? rows * WINDOW_SHARE : rows;
    double indexed = kept;
    bool is_repeated = false;
    for (size_t i = 0; i < shape->term_count; i++) {
        bool is_keyed = key_has(&shape->key, shape->terms[i].field) || i == shape->end_term;
        kept *= planner->shares[i];
        indexed *= is_keyed ? planner->shares[i] : 1;
        is_repeated |= is_keyed && !planner->is_constant[i] && !shape->terms[i].is_list;
    }
    bool stops_early = !is_repeated && is_cut_short(planner);
    kept = stops_early ? MIN_OF(kept, ROWS_BEFORE_LIMIT) : kept;
    double cost = kept * (shape->order_count ? 1 + COST_OF_SORTED_ROW : 1) + COST_OF_START;
    if (is_repeated)
        cost += indexed * COST_OF_INDEXED_ROW + COST_OF_INDEX_LOOKUP;
    else if (shape->term_count > 0 || stops_early)
        cost += rows * COST_OF_SCANNED_ROW;
    /* SQLite 3.40 charges nothing for sorting the rows of virtual tables. Understating the plan
     * that avoids the sort has the same effect on a join's order. */
    if (planner->info->orderByConsumed && !is_repeated && shape->row_id_term == PLAN_NONE) {
        cost *= SHARE_WITHOUT_SORT;
        kept *= SHARE_WITHOUT_SORT;
    }
    planner->info->estimatedCost = cost;
    planner->info->estimatedRows = (sqlite3_int64)ceil(MAX_OF(kept, 1));
    if (shape->row_id_term != PLAN_NONE)
        planner->info->idxFlags = SQLITE_INDEX_SCAN_UNIQUE;
}

/* For EXPLAIN QUERY PLAN. */
static char *describe(const Planner *planner)
{
    const PlanShape *shape = &planner->shape;
    sqlite3_str *text = sqlite3_str_new(NULL);
    for (size_t i = 0; i < shape->term_count; i++)
        sqlite3_str_appendf(text, "%s%s", i ? ", " : " where ",
                            field_at(planner, shape->terms[i].field)->name);
    for (size_t i = 0; i < shape->order_count; i++)
        sqlite3_str_appendf(text, "%s%s", i ? ", " : " order by ",
                            field_at(planner, shape->order[i].field)->name);
    return sqlite3_str_finish(text);
}

static int number_of_plan(Relation *relation, const PlanShape *shape)
{
    for (size_t i = 0; i < relation->plans.len; i++)
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding was cleared.
        if (memcmp(&relation->plans.items[i]->shape, shape, sizeof *shape) == 0)
            return (int)i;
    Plan *plan = ARENA_NEW(relation->arena, Plan);
    memcpy(&plan->shape, shape, sizeof *shape);
    VEC_PUSH(relation->arena, &relation->plans, plan);
    return (int)relation->plans.len - 1;
}

bool plan_choose(Relation *relation, bool is_loaded, sqlite3_index_info *info)
{
    Planner planner;
    memset(&planner, 0, sizeof planner);
    planner.relation = relation;
    planner.info = info;
    planner.knows_types = is_loaded;
    PlanShape *shape = &planner.shape;
    shape->row_id_term = shape->argument_term = shape->end_term = PLAN_NONE;

    add_terms(&planner);
    if (relation->walk && shape->argument_term == PLAN_NONE)
        return false;
    bool has_window = false;
    if (!relation->walk && shape->row_id_term == PLAN_NONE) {
        key_on_equalities(&planner);
        has_window = key_on_range(&planner);
    }
    add_order(&planner);
    shorten_key(&planner);
    estimate_cost(&planner, has_window);
    info->idxNum = number_of_plan(relation, shape);
    info->idxStr = describe(&planner);
    info->needToFreeIdxStr = 1;
    return true;
}
