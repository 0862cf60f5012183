/* A plan: a tree of nodes, each of which turns a stream of rows into columns in memory.
 *
 * A stream is any number of inputs, joined and filtered. A view, subquery or CTE that does no more
 * than that has no node: its inputs and conditions become part of the stream that reads it. */
#pragma once

#include "sql/planner/expr.h"
#include "sql/table/relation.h"

enum { STREAM_MAX_INPUTS = 32 };

typedef struct Node Node;

typedef enum {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_FIRST, /* A left join that keeps one match, as a correlated subquery does. */
} JoinKind;

/* A table's blocks, or plain cells. */
typedef struct {
    const Block *blocks;
    const Cell *cells;
    const uint8_t *row_types; /* For a table's column of mixed values. */
    TextImport *import;
    bool is_needed;
} InputColumn;

/* A table or a node, as one stream reads it. */
struct Input {
    const char *name; /* As SQLite's plan calls it. */
    Relation *relation;
    Node *node;
    JoinKind join;
    ExprList on; /* Unless the join is inner. */
    /* The order in which SQLite would give its rows, if that is not the one they are stored in.
     * Nothing is sorted for it unless the result depends on it. */
    Order order;

    /* For a correlated subquery or a walk, whose node waits until it is known which keys will be
     * looked up. If it has `parameters`, it is told them through that NODE_GIVEN. See
     * join_narrow.h. */
    bool is_on_demand;
    Node *parameters;

    /* Set when its stream is opened. */
    size_t slot, row_count;
    InputColumn *columns;
};

typedef struct {
    VEC(Input *) inputs;
    ExprList conditions;
    Order order; /* A subquery's ORDER BY, which also waits until it matters. */
} Stream;

typedef enum {
    NODE_GIVEN,   /* Its rows came from SQLite. */
    NODE_PROJECT, /* Sorts and limits the rows, then computes its columns. */
    NODE_GROUP,   /* Its columns are the keys, then aggregates and bare columns in any order. */
    NODE_WINDOW,  /* Its columns are the functions of one window, and columns passed through. */
    NODE_UNION,   /* The rows of each arm in turn. */
    NODE_OVERLAP, /* Where intervals from each of its arms meet. */
    NODE_WALK,    /* What a function such as descendant_slice finds: see walk.h. */
} NodeKind;

struct Node {
    NodeKind kind;
    Stream stream;
    ExprList columns;
    bool is_shared; /* More than one input may read it. */

    Order order;          /* NODE_PROJECT */
    size_t offset, limit; /* SIZE_MAX for no limit. */
    size_t most_rows;     /* More than this stop the run. */
    size_t key_count;     /* NODE_GROUP */
    bool keeps_order;     /* Its groups must come in the order of their first rows. */
    const Node *starts;   /* NODE_WALK */
    bool feeds_window;    /* Of the same SELECT. */
    const Window *window; /* NODE_WINDOW */
    VEC(Node *) arms;     /* NODE_UNION and NODE_OVERLAP */

    size_t row_count;
    Cell **cells; /* For each column, or NULL if it has not been asked for. */
};

Node *node_new(Run *run, NodeKind kind, Stream stream);
/* Computes the columns that `needed` marks, or all if that is NULL. False if the run stopped. */
bool node_run(Run *run, Node *node, const bool *needed);
