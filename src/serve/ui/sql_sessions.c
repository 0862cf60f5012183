#include "serve/ui/sql_sessions.h"

#include <stdio.h>

#include "base/lock.h"

enum { NAME_SIZE = 40 };

typedef struct {
    SqlSession session; /* First, so that it leads back to its slot. */
    Lock *turn;         /* Held by whoever has the session. */

    /* Under the lock of all sessions. */
    char name[NAME_SIZE];
    size_t users;
    uint64_t last_use;
    bool is_stale; /* The engine still belongs to an earlier name. */
} Slot;

struct SqlSessions {
    Lock *lock;
    uint64_t clock;
    Slot slots[SQL_MOST_SESSIONS];
};

void sql_session_clear(SqlSession *session)
{
    if (session->arena)
        arena_free(session->arena);
    session->arena = session->result_arena = NULL;
    session->engine = NULL;
    session->result = NULL;
    session->lost_tables = false;
}

void sql_sessions_end(SqlSessions *sessions)
{
    for (size_t i = 0; i < SQL_MOST_SESSIONS; i++)
        sql_session_clear(&sessions->slots[i].session);
}

SqlSessions *sql_sessions_new(Arena *arena)
{
    SqlSessions *sessions = ARENA_NEW(arena, SqlSessions);
    sessions->lock = lock_new(arena);
    for (size_t i = 0; i < SQL_MOST_SESSIONS; i++)
        sessions->slots[i].turn = lock_new(arena);
    return sessions;
}

static Slot *claim(SqlSessions *sessions, const char *name)
{
    Slot *chosen = NULL;
    lock_acquire(sessions->lock);
    for (Slot *slot = sessions->slots; slot < sessions->slots + SQL_MOST_SESSIONS; slot++) {
        if (strncmp(slot->name, name, NAME_SIZE - 1) == 0) {
            chosen = slot;
            break;
        }
        if (slot->users == 0 && (!chosen || slot->last_use < chosen->last_use))
            chosen = slot;
    }
    if (chosen) {
        chosen->is_stale |= strncmp(chosen->name, name, NAME_SIZE - 1) != 0;
        snprintf(chosen->name, sizeof chosen->name, "%s", name);
        chosen->users++;
        chosen->last_use = ++sessions->clock;
    }
    lock_release(sessions->lock);
    return chosen;
}

SqlSession *sql_sessions_acquire(SqlSessions *sessions, const char *name, Error *err)
{
    Slot *slot = claim(sessions, name);
    if (!slot) {
        error_set(err, ERROR_LIMIT, "%d queries are running already", SQL_MOST_SESSIONS);
        return NULL;
    }
    lock_acquire(slot->turn);
    lock_acquire(sessions->lock);
    bool is_stale = slot->is_stale;
    slot->is_stale = false;
    lock_release(sessions->lock);
    if (is_stale)
        sql_session_clear(&slot->session);
    return &slot->session;
}

void sql_sessions_release(SqlSessions *sessions, SqlSession *session)
{
    Slot *slot = (Slot *)session;
    lock_release(slot->turn);
    lock_acquire(sessions->lock);
    slot->users--;
    lock_release(sessions->lock);
}
