/* Expressions whose names are resolved and whose types are known. They may share their operands.
 *
 * The constructors follow SQLite's rules for types. They fold constants, and hand what they have
 * no operation for to SQLite as a call (call.h). */
#pragma once

#include "sql/planner/cells.h"
#include "sql/planner/key_table.h"
#include "sql/planner/syntax.h"

typedef enum {
    EXPR_CONSTANT,
    EXPR_COLUMN,
    EXPR_ROW_ID,
    EXPR_UNREADABLE, /* A column that only SQLite can read. Harmless unless it is needed. */

    /* Both operands have the expression's type. */
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_BIT_AND,
    EXPR_BIT_OR,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_LEAST,
    EXPR_GREATEST,
    EXPR_POWER,
    EXPR_NEARLY_ROUND, /* To a multiple of one over the second operand, unless that is in doubt. */

    EXPR_COMPARE,
    EXPR_IS,
    EXPR_AND, /* These three take integers. */
    EXPR_OR,
    EXPR_NOT,
    EXPR_IF,
    EXPR_COALESCE,
    EXPR_IN,

    EXPR_CONVERT, /* Between numbers as CAST does, or to TYPE_ANY. */
    EXPR_NARROW,  /* From TYPE_ANY. A value of another type stops the run. */
    EXPR_MATH,
    EXPR_LIKE, /* A constant pattern, then the text. */
    EXPR_GLOB,
    EXPR_EXTRACT_ARG,
    EXPR_CALL,

    /* These two are computed by a Node, and never evaluated. */
    EXPR_AGGREGATE,
    EXPR_WINDOW,
} ExprOp;

/* The outcomes for which an EXPR_COMPARE holds. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4 };

/* SQLite converts between numbers and text before it compares them, unless neither has an affinity.
 * The planner converts nothing: it stops instead. */
typedef enum { AFFINITY_NONE, AFFINITY_OF_TYPE, AFFINITY_UNKNOWN } Affinity;

typedef enum {
    FUNCTION_COUNT,
    FUNCTION_COUNT_DISTINCT,
    FUNCTION_SUM,
    FUNCTION_TOTAL,
    FUNCTION_AVG,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTION_PERCENTILE, /* Its second operand is the share. */
    FUNCTION_PERCENTILE_DISCRETE,
    FUNCTION_GROUP_CONCAT, /* Its second is the separator. */
    FUNCTION_GROUP_CONCAT_DISTINCT,
    /* The rest need a window. */
    FUNCTION_ROW_NUMBER,
    FUNCTION_RANK,
    FUNCTION_DENSE_RANK,
    FUNCTION_PERCENT_RANK,
    FUNCTION_CUME_DIST,
    FUNCTION_NTILE,
    FUNCTION_LEAD, /* A value, a constant distance, which LAG negates, and a default. */
    FUNCTION_FIRST_VALUE,
    FUNCTION_LAST_VALUE,
} Function;

/* What an expression holds, at any depth. */
enum {
    HOLDS_AGGREGATE = 1 << 0,
    HOLDS_WINDOW = 1 << 1,
    HOLDS_UNREADABLE = 1 << 2,
    HOLDS_ROW = 1 << 3,
    HOLDS_COSTLY = 1 << 4, /* Worth sparing the rows that do not need it. */
};

enum { EXPR_MAX_DEPTH = 200, EXPR_MAX_SIZE = 20000 };

typedef struct Expr Expr;
typedef struct Input Input;
typedef VEC(Expr *) ExprList;

typedef struct {
    Expr *value;
    bool descending, nulls_last;
} OrderTerm;

typedef VEC(OrderTerm) Order;

typedef struct {
    ExprList partition;
    Order order;
} Window;

typedef struct {
    KeyTable values;
    bool has_null;
} ValueSet;

struct Expr {
    ExprOp op;
    CellType type;
    Affinity affinity;
    ExprList args;

    Cell constant; /* Also a column's number, a comparison's outcomes, a Function, an arg's key. */
    Input *input;
    union {
        const void *detail;
        double (*math)(double);
        const ValueSet *set;
        struct Call *call;
        TextImport *import; /* Of the strings in args. */
        const Window *window;
    };
    WindowFrame frame;
    bool skips_rows; /* A min or max with FILTER or DISTINCT. */

    unsigned holds;
    size_t depth, size;
    /* Set if all that it reads of a row is this one column of text. */
    Expr *sole_text;
    _Atomic Cell *per_string; /* See evaluate.h. */
};

/* Completes `draft`, whose operands it copies, and folds it if they are constant. */
Expr *expr_make(Run *run, Expr draft, Expr *const *args, size_t count);
Expr *expr_constant(Run *run, Typed value);
Expr *expr_int(Run *run, int64_t value);
Expr *expr_null(Run *run);
Expr *expr_column(Run *run, Input *input, size_t column, CellType type, Affinity affinity);
Expr *expr_row_id(Run *run, Input *input);
Expr *expr_with_affinity(Run *run, Expr *expr, Affinity affinity);

/* `sql` has ?1, ?2 and so on for the operands. TYPE_ANY if the result's type is not known. */
Expr *expr_call(Run *run, const char *sql, CellType type, Expr *const *args, size_t count);
/* `op` is from EXPR_ADD to EXPR_SHIFT_RIGHT. */
Expr *expr_arithmetic(Run *run, ExprOp op, Expr *left, Expr *right);
Expr *expr_compare(Run *run, unsigned outcomes, Expr *left, Expr *right);
Expr *expr_is(Run *run, Expr *left, Expr *right);
/* The cells have the type of `value`, which is not TYPE_ANY. They may be changed. */
Expr *expr_in(Run *run, Expr *value, Cell *cells, size_t count);
/* An integer that is true, false or null when `expr` is. */
Expr *expr_truth(Run *run, Expr *expr);
Expr *expr_logic(Run *run, ExprOp op, Expr *left, Expr *right);
Expr *expr_not(Run *run, Expr *expr);
Expr *expr_if(Run *run, Expr *condition, Expr *value, Expr *otherwise);
Expr *expr_coalesce(Run *run, Expr *value, Expr *otherwise);
/* Null where a left join found no row of `input`. */
Expr *expr_if_matched(Run *run, Input *input, Expr *value);
/* The same, with only one zero: for a key. */
Expr *expr_unsigned_zero(Run *run, Expr *expr);
/* Widens or narrows to or from TYPE_ANY, or converts a number. */
Expr *expr_as(Run *run, Expr *expr, CellType type);

/* A type that holds the values of both. */
CellType type_of_either(CellType a, CellType b);
/* Of a table, and with no plus sign before it, which would keep SQLite from asking for its order.
 */
bool expr_is_table_column(const Expr *expr);
bool expr_equal(const Expr *a, const Expr *b);
/* The position of an equal expression, which is added if there is none. */
size_t expr_list_intern(Run *run, ExprList *list, Expr *expr);
/* Adds the operands of each AND. */
void expr_list_add_conditions(Run *run, ExprList *list, Expr *condition);
/* Whether it cannot be true where a left join found no row of `input`. */
bool expr_needs_row(const Expr *condition, const Input *input);
bool expr_reads(const Expr *expr, const Input *input);
bool expr_list_reads(ExprList list, const Input *input);
bool expr_list_holds(ExprList list, unsigned what);
bool order_reads(Order order, const Input *input);
