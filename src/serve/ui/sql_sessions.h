/* The SQL sessions of one recording. Each tab of the browser has one: an engine, so that a table
 * made by one query is there for the next, and its latest result. */
#pragma once

#include "serve/ui/result.h"

enum { SQL_MOST_SESSIONS = 8 };

typedef struct SqlSessions SqlSessions;

typedef struct {
    Monitor monitor;
    Arena *arena, *result_arena; /* NULL in a new session. The second is a child of the first. */
    SqlEngine *engine;
    Result *result;
    bool lost_tables; /* It follows a session of the same name that had made some. */
} SqlSession;

SqlSessions *sql_sessions_new(Arena *arena);
/* Call this when none is in use, before their model or `arena` is freed. */
void sql_sessions_end(SqlSessions *sessions);

/* Waits for the session of that name and has it alone until sql_sessions_release. A new name
 * replaces the idle session that was used longest ago. NULL if none is idle. */
SqlSession *sql_sessions_acquire(SqlSessions *sessions, const char *name, Error *err);
void sql_sessions_release(SqlSessions *sessions, SqlSession *session);

/* Frees its engine and result. */
void sql_session_clear(SqlSession *session);
