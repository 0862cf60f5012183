/* The syntax tree of a SELECT. SQLite has accepted the text already, so nothing here reports an
 * error: what is not understood is marked so, as narrowly as possible, and left to SQLite.
 *
 * Shorthand is spelled out. BETWEEN is two comparisons, CASE a chain of AST_IF, ISNULL is IS NULL,
 * and LIKE, GLOB and REGEXP are calls, as they are to SQLite. */
#pragma once

#include "sql/lang/tokens.h"

enum { SYNTAX_MAX_DEPTH = 100 };

typedef struct Ast Ast;
typedef struct Select Select;
typedef VEC(Ast *) AstList;

typedef enum {
    AST_UNKNOWN,
    AST_NULL,
    AST_NUMBER, /* `text` is as written. */
    AST_STRING,
    AST_NAME,
    AST_VARIABLE, /* `text` has no dollar. */
    AST_COLLATE,  /* `text` is the collation. */
    AST_UNARY,    /* `text` is the operator, in capitals. */
    AST_BINARY,
    AST_IF,   /* A condition, a value, and the value otherwise. */
    AST_CAST, /* `text` is the type. */
    AST_CALL,
    AST_IN_LIST, /* What is looked for, then the list. */
    AST_IN_SELECT,
    AST_ROW, /* Several values in brackets. */
    AST_SUBQUERY,
    AST_EXISTS,
} AstKind;

typedef struct {
    Ast *value;
    bool descending, nulls_last;
} AstOrderTerm;

typedef VEC(AstOrderTerm) AstOrder;

#define FRAME_UNBOUNDED INT64_MAX

#define FRAME_MOST_DISTANCE (INT64_C(1) << 61)

/* The rows that a window function sees, counted from the current one. A frame that starts after
 * that row, or ends before it, has a negative distance. The two never add up to less than zero. */
typedef struct {
    int64_t preceding, following;
    /* RANGE, where the current row includes those that tie with it, and distances are in values. */
    bool takes_peers;
} WindowFrame;

static inline bool frame_is_by_value(WindowFrame frame)
{
    return frame.takes_peers && ((frame.preceding != 0 && frame.preceding != FRAME_UNBOUNDED) ||
                                 (frame.following != 0 && frame.following != FRAME_UNBOUNDED));
}

typedef struct {
    const char *name;    /* In a WINDOW clause. */
    const char *same_as; /* For OVER name. */
    AstList partition;
    AstOrder order;
    WindowFrame frame;
} AstWindow;

struct Ast {
    AstKind kind;
    const char *text;
    const char *table; /* Before a name's dot. */
    bool is_quoted;
    bool may_be_string; /* A name in double quotes. */
    bool is_distinct;   /* Of an aggregate. */
    AstList args;
    Ast *filter;
    AstWindow *window;
    Select *select;
};

typedef struct {
    Ast *value;        /* NULL for a star. */
    const char *alias; /* For a star, its table or NULL. */
} AstResult;

typedef struct {
    Tokens tokens; /* Without the alias. */
    const char *name, *alias;
    Select *select;
    bool is_call; /* A table function. */
    bool has_unknown_arguments;
    AstList arguments;
    bool is_left_joined;
    Ast *on;
    StringList using;
} FromItem;

typedef enum {
    COMPOUND_UNION_ALL,
    COMPOUND_UNION,
    COMPOUND_INTERSECT,
    COMPOUND_EXCEPT
} CompoundKind;

/* One arm of a compound, without ORDER BY and LIMIT. */
typedef struct {
    CompoundKind joined_by; /* To the arms before it. */
    bool is_distinct;
    bool has_unknown_join;
    bool adds_in_order; /* It has an aggregate other than count, min and max. */
    bool has_window;
    VEC(AstResult) results;
    VEC(FromItem) from;
    Ast *where, *having;
    AstList group_by;
    VEC(AstWindow *) windows;
} SelectCore;

typedef struct {
    const char *name;
    StringList columns;
    Select *select;
    size_t mentions; /* Of its name elsewhere in the statement that defines it. */
} CommonTable;

struct Select {
    Tokens tokens, with_tokens;
    bool is_unknown; /* Then only `tokens` means anything. */
    VEC(CommonTable) with;
    VEC(SelectCore) cores;
    AstOrder order;
    Ast *limit, *offset;
};

/* The tree borrows the tokens. */
Select *syntax_parse(Arena *arena, Tokens tokens);
