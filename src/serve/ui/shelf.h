/* The recordings that are open. Any number of threads may use the shelf and what is on it.
 * Beyond SHELF_MOST_IDLE recordings or SHELF_MOST_BYTES of them, the least recently used are
 * closed, once nobody is using them. */
#pragma once

#include <pthread.h>

#include "api/recording.h"
#include "base/guard.h"

enum { SHELF_SLOTS = 16, SHELF_MOST_IDLE = 4, SHELF_KEY_SIZE = 64 };
#define SHELF_MOST_BYTES (UINT64_C(2) << 30)

/* What is worked out from a recording once, and kept while it is open. */
typedef enum {
    PART_TIMELINE,
    PART_SUMMARY,
    PART_FINDINGS,
    PART_JAVA_HEAP,
    PART_SQL,
    PART_COUNT
} PartId;

typedef struct {
    pthread_mutex_t lock;
    Arena *arena;
    void *value;
} Part;

typedef struct {
    /* Under the shelf's lock. */
    char key[SHELF_KEY_SIZE]; /* Empty if the slot is free or being closed. */
    size_t users;
    uint64_t last_use, bytes;

    pthread_mutex_t loading;
    Arena *arena;
    const Model *model;
    Monitor monitor;
    Part parts[PART_COUNT];
} OpenRecording;

typedef struct {
    pthread_mutex_t lock;
    OpenOptions options;
    uint64_t clock;
    OpenRecording slots[SHELF_SLOTS];
} Shelf;

/* Freeing `arena` closes everything. By then nobody may be using the shelf. */
void shelf_init(Arena *arena, Shelf *shelf, const OpenOptions *options);

/* The recording kept under `key`; `name` is given to recording_open if it is not open yet.
 * It stays open until shelf_release. NULL on failure. */
OpenRecording *shelf_acquire(Shelf *shelf, const char *key, const char *name, Monitor *monitor,
                             Error *err);
void shelf_release(Shelf *shelf, OpenRecording *recording);

/* Closes a recording as soon as nobody is using it. */
void shelf_forget(Shelf *shelf, const char *key);
/* Cancels whatever is being opened or worked out, for good. */
void shelf_stop(Shelf *shelf);

/* A part, made on first use in an arena of its own. NULL on failure. */
void *shelf_part(OpenRecording *recording, PartId id,
                 void *(*make)(Arena *arena, OpenRecording *recording, Error *err), Error *err);
