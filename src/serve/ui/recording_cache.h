/* The recordings that are open. Any number of threads may use the cache and what is in it.
 * Beyond CACHE_MOST_IDLE recordings or CACHE_MOST_BYTES of them, the least recently used are
 * closed, once nobody is using them. */
#pragma once

#include "api/recording.h"
#include "base/guard.h"
#include "base/lock.h"
#include "serve/ui/sql_sessions.h"

enum { CACHE_SLOTS = 16, CACHE_MOST_IDLE = 4, CACHE_KEY_SIZE = 128 };
#define CACHE_MOST_BYTES (UINT64_C(2) << 30)

typedef struct {
    /* Under the cache's lock. */
    char key[CACHE_KEY_SIZE]; /* Empty if the slot is free or being closed. */
    size_t users;
    uint64_t last_use, bytes;

    Lock *loading;
    Arena *arena;
    const Model *model;
    Monitor monitor;
    SqlSessions *sessions;
} OpenRecording;

typedef struct {
    Lock *lock;
    OpenOptions options;
    uint64_t clock;
    OpenRecording slots[CACHE_SLOTS];
} RecordingCache;

/* Freeing `arena` closes everything. By then nobody may be using the cache. */
void recording_cache_init(Arena *arena, RecordingCache *cache, const OpenOptions *options);

/* The recording kept under `key`; if it is not open yet, `name` is opened, with the recordings of
 * the same moment that `added` names. It stays open until recording_cache_release. NULL on failure.
 */
OpenRecording *recording_cache_acquire(RecordingCache *cache, const char *key, const char *name,
                                       StringList added, Monitor *monitor, Error *err);
void recording_cache_release(RecordingCache *cache, OpenRecording *recording);

/* Closes a recording as soon as nobody is using it. */
void recording_cache_forget(RecordingCache *cache, const char *key);
/* Cancels whatever is being opened or worked out, for good. */
void recording_cache_stop(RecordingCache *cache);
