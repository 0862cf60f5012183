/* Runs a stream: scans one input, and takes each batch of its rows through the joins to a sink.
 *
 * The scan is cut into morsels, and each thread takes one stretch of those, called a part. Putting
 * the parts' results end to end therefore gives the same rows in the same order for any number. */
#pragma once

#include "sql/planner/evaluate.h"

/* Joined rows, kept as a batch keeps them. */
typedef struct {
    size_t count;
    RowId *rows[STREAM_MAX_INPUTS];
} RowSet;

typedef struct {
    size_t first, end;
} Stretch;

/* An inequality between the joined input and those before it. */
typedef struct {
    Expr *own, *probe; /* NULL if there is none. */
    bool is_strict;
} JoinBound;

/* How one input is joined to those before it. */
typedef struct {
    Input *input;
    ExprList own_filters;
    ExprList own_keys, probe_keys;
    bool is_by_row_id;    /* The one probe key is a row number, and there is no index. */
    Expr *sorted_by;      /* Among rows with the same keys. */
    JoinBound low, high;  /* On `sorted_by`. */
    JoinBound end;        /* A lower bound on something else, such as where a span ends. */
    ExprList match_tests; /* The rest of a left join's ON. */
    ExprList filters;     /* For the joined rows. */
    double probing_rows;  /* An estimate. */
    struct JoinIndex *index;
} JoinStep;

typedef struct {
    Run *run;
    Arena *arena;
    const Stream *stream;
    Input *scanned;
    ExprList filters;
    VEC(JoinStep) steps;
    bool is_serial;         /* It has one part. */
    const RowSet *replayed; /* Unless NULL, these are its rows, and the rest is unset. */
    VEC(Stretch) morsels;
    /* The first filter, if it can be applied to packed cells. */
    const Block *packed;
    KeyRange packed_range;
    const KeyTable *packed_set; /* Unless NULL, in place of the range. */
} Pipeline;

/* Runs the nodes that the stream reads, and builds its indexes. `outputs` is all that will be
 * evaluated on its rows. NULL if the run has stopped. */
Pipeline *pipeline_open(Run *run, Arena *arena, const Stream *stream, ExprList outputs);
/* The first part of that, after which `used` can be evaluated on any of the inputs' rows. */
void pipeline_open_inputs(Run *run, Arena *arena, const Stream *stream, ExprList used);
/* Over one input that is open already. */
Pipeline *pipeline_scan(Run *run, Arena *arena, Input *input, ExprList filters);
Pipeline *pipeline_replay(Run *run, Arena *arena, const RowSet *rows);

typedef struct {
    /* False if the part needs no more rows. It may filter the batch, unless that is replayed. */
    bool (*take)(void *context, size_t part, Worker *worker, Batch *batch);
    void *context;
} Sink;

/* Whether a row may come out of the step more than once. */
bool pipeline_step_multiplies(const JoinStep *step);

size_t pipeline_part_count(const Pipeline *pipeline);
/* The morsels of one part. */
Stretch pipeline_part(const Pipeline *pipeline, Stretch morsels, size_t part);
void pipeline_run_some(const Pipeline *pipeline, Stretch morsels, Sink sink);
void pipeline_run(const Pipeline *pipeline, Sink sink);
