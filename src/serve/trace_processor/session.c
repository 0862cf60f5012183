#include "serve/trace_processor/session.h"

#include "base/file.h"
#include "base/guard.h"
#include "base/os/file.h"

static Arena *new_root(void)
{
    Arena *arena = arena_new(NULL);
    if (!arena)
        guard_escape("out of memory");
    return arena;
}

void trace_session_reset_sql(TraceSession *session)
{
    arena_free(session->engine_arena);
    session->engine_arena = NULL;
    session->engine = NULL;
}

static void drop_trace(void *context)
{
    TraceSession *session = context;
    trace_session_reset_sql(session);
    arena_free(session->trace_arena);
    *session = (TraceSession){.open = session->open, .sql = session->sql};
}

TraceSession *trace_session_new(Arena *arena, const OpenOptions *open, const SqlOptions *sql)
{
    TraceSession *session = ARENA_NEW(arena, TraceSession);
    *session = (TraceSession){.open = *open, .sql = *sql};
    arena_on_free(arena, drop_trace, session);
    return session;
}

bool trace_session_open(TraceSession *session, const char *name, Error *err)
{
    drop_trace(session);
    session->trace_arena = new_root();
    session->model = recording_open(session->trace_arena, name, &session->open, err);
    if (!session->model)
        return false;
    session->name = name;
    session->state = TRACE_LOADED;
    return true;
}

/* A trace that a step of its loading failed on stays unreadable, also when memory ran out. */
static bool run_step(TraceSession *session, GuardedFunction step, void *context, Error *err)
{
    if (guard_run(step, context, err))
        return true;
    drop_trace(session);
    session->state = TRACE_UNREADABLE;
    session->failure = *err;
    return false;
}

typedef struct {
    TraceSession *session;
    Bytes bytes;
} Piece;

static bool store_piece(void *context, Error *err)
{
    const Piece *piece = context;
    TraceSession *session = piece->session;
    if (session->state != TRACE_ARRIVING) {
        drop_trace(session);
        session->trace_arena = new_root();
        session->pieces = file_temporary(session->trace_arena, err);
        session->state = TRACE_ARRIVING;
    }
    return session->pieces >= 0 &&
           (file_write_all(session->pieces, piece->bytes) || error_errno(err, "storing the trace"));
}

bool trace_session_append(TraceSession *session, Bytes piece, Error *err)
{
    return run_step(session, store_piece, &(Piece){session, piece}, err);
}

/* The client has never heard of the path that its pieces are read through. */
static bool hide_path(const char *path, Error *err)
{
    const Error said = *err;
    const char *found = strstr(said.message, path);
    return found && error_set(err, said.kind, "%.*sthe trace%s", (int)(found - said.message),
                              said.message, found + strlen(path));
}

static bool read_pieces(void *context, Error *err)
{
    TraceSession *session = context;
    if (session->state == TRACE_ABSENT)
        return error_set(err, ERROR_CORRUPT, "the trace is empty");
    const char *path = os_path_of_open(session->trace_arena, session->pieces);
    session->model = recording_open(session->trace_arena, path, &session->open, err);
    session->state = TRACE_LOADED;
    return session->model || hide_path(path, err);
}

bool trace_session_finish(TraceSession *session, Error *err)
{
    if (session->state == TRACE_ABSENT || session->state == TRACE_ARRIVING)
        return run_step(session, read_pieces, session, err);
    return trace_session_model(session, err) != NULL;
}

const Model *trace_session_model(TraceSession *session, Error *err)
{
    if (session->state == TRACE_UNREADABLE) {
        *err = session->failure;
    } else if (session->state == TRACE_ARRIVING) {
        error_set(err, ERROR_USAGE, "the trace has not all arrived\nEnd it with /notify_eof.");
    } else if (!session->model) {
        drop_trace(session);
        session->trace_arena = new_root();
        Model *empty = model_new(session->trace_arena);
        store_seal(&empty->store);
        session->model = empty;
    }
    return session->model;
}

SqlEngine *trace_session_engine(TraceSession *session, Error *err)
{
    const Model *model = trace_session_model(session, err);
    if (model && !session->engine) {
        trace_session_reset_sql(session);
        session->engine_arena = new_root();
        session->engine = sql_open(session->engine_arena, model, &session->sql, err);
    }
    return session->engine;
}
