/* UNION, INTERSECT and EXCEPT. */
#include "sql/planner/binder.h"

/* As opposed to CAST(NULL AS REAL), say. */
static bool is_plain_null(const Expr *column)
{
    return column->type == TYPE_NULL && column->affinity == AFFINITY_NONE;
}

/* A column of a NODE_UNION only stands for the type and affinity of its arms. */
static void add_arm(Binder *binder, Node *all, Bound bound)
{
    Node *arm = bind_project(binder, bound, 0, SIZE_MAX).stream.inputs.items[0]->node;
    if (binder->declined)
        return;
    for (size_t i = 0; i < arm->columns.len; i++) {
        const Expr *added = arm->columns.items[i];
        if (all->arms.len == 0)
            VEC_PUSH(binder->run->arena, &all->columns,
                     expr_column(binder->run, NULL, i, added->type, added->affinity));
        Expr *column = all->columns.items[i];
        CellType type = type_of_either(column->type, added->type);
        /* In a subquery, whether SQLite applies the first arm's affinity to the others depends on
         * how it plans the query around it. So it cannot even be asked for the subquery alone. */
        bool is_mixed = binder->depth > 1 && !binder->has_put_off && column->type != added->type &&
                        !is_plain_null(column) && !is_plain_null(added);
        if (is_mixed && (column->affinity != AFFINITY_NONE || added->affinity != AFFINITY_NONE))
            run_stop(binder->run, "a UNION of different types");
        if (is_mixed)
            binder_decline(binder, "a UNION of different types");
        column->type = type;
        column->affinity = column->affinity == added->affinity ? added->affinity : AFFINITY_UNKNOWN;
    }
    VEC_PUSH(binder->run->arena, &all->arms, arm);
    for (size_t at = 0; at < all->arms.len; at++) {
        ExprList columns = all->arms.items[at]->columns;
        for (size_t i = 0; i < columns.len; i++)
            columns.items[i] = expr_as(binder->run, columns.items[i], all->columns.items[i]->type);
    }
}

static Node *grouped_by_all(Binder *binder, Bound bound)
{
    Node *node = bind_node_of(binder, NODE_GROUP, bound);
    node->key_count = node->columns.len;
    return node;
}

static Bound bind_groups(Binder *binder, Node *groups, ColumnList names)
{
    Bound bound = bind_node(binder, groups, names);
    bind_order_by_keys(binder->run, bound.stream.inputs.items[0], (Order){0});
    return bound;
}

/* Marks the distinct rows of the left side with 1 and those of the right with 2, so that the sum
 * for a row tells which sides have it. */
static Bound compare_sides(Binder *binder, CompoundKind kind, Bound left, Bound right)
{
    enum { LEFT = 1, RIGHT = 2 };
    Run *run = binder->run;
    size_t width = left.columns.len;
    Node *both = node_new(run, NODE_UNION, (Stream){0});
    Bound marked = {0};
    for (int side = LEFT; side <= RIGHT && !binder->declined; side++) {
        marked =
            bind_node(binder, grouped_by_all(binder, side == LEFT ? left : right), left.columns);
        VEC_PUSH(run->arena, &marked.columns, (Column){.value = expr_int(run, side)});
        add_arm(binder, both, marked);
    }
    if (binder->declined)
        return (Bound){0};
    Node *groups = bind_node_of(binder, NODE_GROUP, bind_node(binder, both, marked.columns));
    groups->key_count = width;
    Expr **mark = &groups->columns.items[width];
    *mark = expr_make(run, (Expr){.op = EXPR_AGGREGATE, .type = TYPE_INT, .constant = FUNCTION_SUM},
                      mark, 1);
    Bound bound = bind_groups(binder, groups, marked.columns);
    Expr *wanted = expr_int(run, kind == COMPOUND_INTERSECT ? LEFT + RIGHT : LEFT);
    VEC_PUSH(run->arena, &bound.stream.conditions,
             expr_compare(run, IF_EQUAL, bound.columns.items[width].value, wanted));
    bound.columns.len = width;
    return bound;
}

static Bound bind_arms(Binder *binder, const WithScope *with, const Select *select)
{
    Bound so_far = {0};
    Node *all = NULL; /* The union that `so_far` reads, if it can take more arms. */
    for (size_t i = 0; i < select->cores.len && !binder->declined; i++) {
        const SelectCore *core = &select->cores.items[i];
        Bound arm = bind_finish(
            bind_core((Query){.binder = binder, .with = with, .core = core}, (AstOrder){0}));
        if (i == 0 || binder->declined) {
            so_far = arm;
            continue;
        }
        if (core->joined_by >= COMPOUND_INTERSECT) {
            so_far = compare_sides(binder, core->joined_by, so_far, arm);
            all = NULL;
            continue;
        }
        if (!all)
            add_arm(binder, all = node_new(binder->run, NODE_UNION, (Stream){0}), so_far);
        add_arm(binder, all, arm);
        if (binder->declined)
            break;
        so_far = bind_node(binder, all, so_far.columns);
        if (core->joined_by == COMPOUND_UNION &&
            (i + 1 == select->cores.len || core[1].joined_by != COMPOUND_UNION)) {
            so_far = bind_groups(binder, grouped_by_all(binder, so_far), so_far.columns);
            all = NULL;
        }
    }
    return binder->declined ? (Bound){0} : so_far;
}

/* A name in the ORDER BY of a compound is safely one of the first arm's, if it has it only once. */
static Expr *compound_term(Binder *binder, ColumnList columns, const Ast *term)
{
    size_t count = 0;
    for (size_t i = 0; i < columns.len && term->kind == AST_NAME; i++)
        count += names_match(columns.items[i].name, term->text);
    Expr *value =
        count == 1 ? bind_named_result(columns, term) : bind_numbered_result(binder, columns, term);
    return value ? value : binder_decline(binder, "an unusual ORDER BY after UNION");
}

Bound bind_compound(Binder *binder, const WithScope *with, const Select *select)
{
    with = bind_with(binder, with, select);
    Bound bound = bind_arms(binder, with, select);
    Order order = {0};
    for (size_t i = 0; i < select->order.len; i++) {
        AstOrderTerm term = select->order.items[i];
        VEC_PUSH(binder->run->arena, &order,
                 (OrderTerm){compound_term(binder, bound.columns, term.value), term.descending,
                             term.nulls_last});
    }
    Query query = {.binder = binder, .from = bound, .results = bound.columns, .order = order};
    bind_limit(&query, with, select);
    return bind_sort_and_limit(&query);
}
