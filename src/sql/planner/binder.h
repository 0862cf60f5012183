/* Turns a syntax tree into a plan: resolves names by SQLite's rules, and expands views and CTEs.
 *
 * Whatever it does not know, it declines. Binding then goes on harmlessly, with nulls, up to the
 * nearest subquery that SQLite can run alone (delegate.h), or else to the top.
 *
 * A subquery that depends on no row is run while binding, since its value and type shape the rest.
 * So a statement is first bound on trial, which runs nothing, to learn whether that is worth it. */
#pragma once

#include "sql/planner/node.h"

typedef struct {
    const char *table, *name; /* Either may be NULL. */
    Expr *value;
    bool is_hidden;   /* From any star. */
    bool is_shadowed; /* By USING: only its table's name reaches it. */
} Column;

typedef VEC(Column) ColumnList;

typedef struct {
    Run *run;
    unsigned hazards;
    bool is_trial, may_delegate;

    const char *declined; /* What for. */
    bool has_put_off;     /* The trial left something out, so its types are guesses. */
    bool has_subquery;    /* In an expression, and standing alone. */
    size_t most_rows;     /* Of any table. */
    size_t depth, steps;
    size_t expression_depth; /* How many enclosing subqueries are in expressions. */
    size_t routine_depth;    /* How many functions' bodies enclose this place. */
    ColumnList arguments;    /* Of the innermost. */
} Binder;

/* A SELECT or a table, as a stream and expressions over it. */
typedef struct {
    Stream stream;
    ColumnList columns;
    bool keeps_order; /* SQLite heeds its ORDER BY wherever it stands. */
    /* It has a LIMIT and no ORDER BY. SQLite may sort its rows for the query around it first, and
     * limit them afterwards. */
    bool has_bare_limit;
} Bound;

/* The CTEs that can be seen from some place. */
typedef struct WithScope {
    const struct WithScope *outer;
    const Select *select;
    struct CommonTableState *states;
} WithScope;

/* One SELECT, with its expressions still over the rows of its FROM. */
typedef struct Query {
    Binder *binder;
    const WithScope *with;
    const SelectCore *core;
    struct Query *outer; /* For a subquery in an expression. */

    Bound from;
    ColumnList results;
    ColumnList aliases; /* Of the results, once they may be used. */
    ExprList keys;
    Expr *having;
    Order order;
    size_t offset, limit;
    VEC(Window *) windows;

    bool has_aggregate, reads_outer;
    size_t aggregate_depth;
    bool has_bare_name;     /* It names a column outside aggregates and conditions. */
    bool has_computed_bare; /* One of those is an expression of another SELECT. */
} Query;

/* Returns a null, to go on with. */
Expr *binder_decline(Binder *binder, const char *reason);
/* False, having declined, past the limits on nesting and work. Pair it with `depth--`. */
bool binder_enter(Binder *binder);

/* bind_select.c */

const WithScope *bind_with(Binder *binder, const WithScope *outer, const Select *select);
Bound bind_select(Binder *binder, const WithScope *with, const Select *select);
/* The two halves of that, for a SELECT that is not compound. */
Query *bind_query(Binder *binder, const WithScope *with, const Select *select, Query *outer);
Bound bind_finish(Query *query);
/* The same rows, from a NODE_PROJECT. */
Bound bind_project(Binder *binder, Bound bound, size_t offset, size_t limit);
/* Reads every column of `node`, under the names in `like`. */
Bound bind_node(Binder *binder, Node *node, ColumnList like);
Input *bind_input(Binder *binder, Node *node);
/* Rewrites an expression over the stream of `above->node` into one over `above`, and adds to that
 * node the columns that this takes. */
Expr *bind_lift(Binder *binder, Input *above, Expr *expr);

/* bind_compound.c, and the parts of bind_select.c that it uses */

Bound bind_compound(Binder *binder, const WithScope *with, const Select *select);
Query *bind_core(Query draft, AstOrder order);
void bind_limit(Query *query, const WithScope *with, const Select *select);
Bound bind_sort_and_limit(Query *query);
Node *bind_node_of(Binder *binder, NodeKind kind, Bound bound);
void bind_order_by_keys(Run *run, Input *groups, Order directions);
/* The result that a term of ORDER BY or GROUP BY means by its number or name, or NULL. */
Expr *bind_numbered_result(Binder *binder, ColumnList results, const Ast *term);
Expr *bind_named_result(ColumnList results, const Ast *term);

/* bind_routine.c */

/* Whether a script or module has defined a function of this name. */
bool bind_is_routine(const SqlEngine *engine, const char *name);
/* The body of such a function, in place of a call. NULL, or false, if SQLite has to call it. */
Expr *bind_scalar_routine(Binder *binder, const Ast *call, ExprList args);
bool bind_table_routine(Binder *binder, const WithScope *with, const FromItem *item, Bound *bound);

/* bind_overlap.c */

Bound bind_overlap(Binder *binder, const WithScope *with, const FromItem *item);

/* bind_from.c */

struct CommonTableState *bind_common_table_states(Binder *binder, size_t count);
/* NULL if there is none. */
Relation *bind_find_relation(const SqlEngine *engine, const char *name);
Bound bind_table(Binder *binder, const WithScope *with, const FromItem *item);
/* Sets `query->from`, but for ON, which may name results. Returns each item's first input. */
Input **bind_from(Query *query);

/* bind_expression.c, bind_function.c and bind_subquery.c */

Expr *bind_expression(Query *query, const Ast *ast);
/* For WHERE and ON. */
Expr *bind_condition(Query *query, const Ast *ast);
Expr *bind_call(Query *query, const Ast *ast);
Expr *bind_subquery(Query *query, const Ast *ast);
/* For `(a, b) IN (SELECT ...)`. It is false where SQL has null. */
Expr *bind_row_in_select(Query *query, const Ast *ast);

static inline bool names_match(const char *a, const char *b)
{
    return a && b && bytes_is_ignoring_case(bytes_of(a), b);
}
