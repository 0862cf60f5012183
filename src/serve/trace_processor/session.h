/* The one trace that a trace processor holds, and the SQL engine over it. The trace comes from a
 * file, or in pieces from a client. One thread at a time. */
#pragma once

#include "api/recording.h"
#include "sql/engine.h"

typedef enum {
    TRACE_ABSENT,   /* Queries see empty tables. */
    TRACE_ARRIVING, /* Some pieces have come. */
    TRACE_LOADED,
    TRACE_UNREADABLE /* Queries fail with the reason, so that it cannot pass for an empty trace. */
} TraceState;

typedef struct {
    OpenOptions open;
    SqlOptions sql;

    TraceState state;
    Error failure;    /* With TRACE_UNREADABLE. */
    const char *name; /* Of a trace that came from a file. */
    int pieces;       /* A nameless file, so that nothing is left when a client kills us. */
    Arena *trace_arena, *engine_arena;
    const Model *model;
    SqlEngine *engine;
} TraceSession;

/* Lives as long as `arena`. */
TraceSession *trace_session_new(Arena *arena, const OpenOptions *open, const SqlOptions *sql);

/* `name` is as for recording_open, and is borrowed. */
bool trace_session_open(TraceSession *session, const char *name, Error *err);
/* The first piece after a whole trace starts another. */
bool trace_session_append(TraceSession *session, Bytes piece, Error *err);
/* Reads the pieces. Does nothing if the trace is loaded already. */
bool trace_session_finish(TraceSession *session, Error *err);

/* Both are NULL on failure. */
const Model *trace_session_model(TraceSession *session, Error *err);
SqlEngine *trace_session_engine(TraceSession *session, Error *err);
/* Drops whatever SQL has created. */
void trace_session_reset_sql(TraceSession *session);
