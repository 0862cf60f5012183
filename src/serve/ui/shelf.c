#include "serve/ui/shelf.h"

#include <stdio.h>

#include "model/notes.h"

static void close_recording(OpenRecording *recording)
{
    for (size_t i = PART_COUNT; i-- > 0;) {
        if (recording->parts[i].arena)
            arena_free(recording->parts[i].arena);
        recording->parts[i].arena = recording->parts[i].value = NULL;
    }
    if (recording->arena)
        arena_free(recording->arena);
    recording->arena = NULL;
    recording->model = NULL;
}

static void end_shelf(void *context)
{
    Shelf *shelf = context;
    for (OpenRecording *slot = shelf->slots; slot < shelf->slots + SHELF_SLOTS; slot++) {
        close_recording(slot);
        for (size_t i = 0; i < PART_COUNT; i++)
            pthread_mutex_destroy(&slot->parts[i].lock);
        pthread_mutex_destroy(&slot->loading);
    }
    pthread_mutex_destroy(&shelf->lock);
}

void shelf_init(Arena *arena, Shelf *shelf, const OpenOptions *options)
{
    shelf->options = *options;
    pthread_mutex_init(&shelf->lock, NULL);
    for (OpenRecording *slot = shelf->slots; slot < shelf->slots + SHELF_SLOTS; slot++) {
        pthread_mutex_init(&slot->loading, NULL);
        for (size_t i = 0; i < PART_COUNT; i++)
            pthread_mutex_init(&slot->parts[i].lock, NULL);
    }
    arena_on_free(arena, end_shelf, shelf);
}

/* Under the lock: what to close next, or NULL. The most recently used always stays. */
static OpenRecording *choose_to_close(Shelf *shelf)
{
    OpenRecording *oldest = NULL;
    size_t idle = 0;
    uint64_t bytes = 0;
    for (OpenRecording *slot = shelf->slots; slot < shelf->slots + SHELF_SLOTS; slot++) {
        bytes += slot->bytes;
        if (slot->users > 0 || !slot->arena)
            continue;
        if (!slot->key[0] || !slot->model)
            return slot;
        idle++;
        if (slot->last_use < shelf->clock && (!oldest || slot->last_use < oldest->last_use))
            oldest = slot;
    }
    return idle > SHELF_MOST_IDLE || bytes > SHELF_MOST_BYTES ? oldest : NULL;
}

/* Under the lock, which it lets go of while closing, since that may write the cache. */
static void tidy(Shelf *shelf)
{
    for (OpenRecording *slot; (slot = choose_to_close(shelf));) {
        slot->key[0] = '\0';
        slot->bytes = 0;
        slot->users = 1;
        pthread_mutex_unlock(&shelf->lock);
        close_recording(slot);
        pthread_mutex_lock(&shelf->lock);
        slot->users = 0;
    }
}

static OpenRecording *claim(Shelf *shelf, const char *key)
{
    OpenRecording *chosen = NULL;
    pthread_mutex_lock(&shelf->lock);
    for (OpenRecording *slot = shelf->slots; slot < shelf->slots + SHELF_SLOTS; slot++) {
        if (strcmp(slot->key, key) == 0 || (!chosen && slot->users == 0 && !slot->arena))
            chosen = slot;
    }
    if (chosen) {
        snprintf(chosen->key, sizeof chosen->key, "%s", key);
        chosen->users++;
        chosen->last_use = ++shelf->clock;
    }
    pthread_mutex_unlock(&shelf->lock);
    return chosen;
}

typedef struct {
    OpenRecording *recording;
    const char *name;
    OpenOptions options;
} Opening;

static bool open_model(void *context, Error *err)
{
    const Opening *opening = context;
    OpenRecording *recording = opening->recording;
    close_recording(recording); /* What an earlier attempt left. */
    recording->arena = arena_new(NULL);
    if (!recording->arena)
        return error_set(err, ERROR_LIMIT, "out of memory");
    recording->model = recording_open(recording->arena, opening->name, &opening->options, err);
    return recording->model != NULL;
}

OpenRecording *shelf_acquire(Shelf *shelf, const char *key, const char *name, Monitor *monitor,
                             Error *err)
{
    OpenRecording *recording = claim(shelf, key);
    if (!recording) {
        error_set(err, ERROR_LIMIT, "%d recordings are in use at once", SHELF_SLOTS);
        return NULL;
    }
    Opening opening = {recording, name, shelf->options};
    opening.options.monitor = monitor ? monitor : &recording->monitor;
    pthread_mutex_lock(&recording->loading);
    bool was_open = recording->model != NULL;
    bool ok = was_open || guard_run(open_model, &opening, err);
    if (ok && !was_open) {
        pthread_mutex_lock(&shelf->lock);
        recording->bytes = (uint64_t)notes_int(recording->model, METADATA_SIZE, 0);
        pthread_mutex_unlock(&shelf->lock);
    }
    pthread_mutex_unlock(&recording->loading);
    if (!ok)
        shelf_release(shelf, recording);
    return ok ? recording : NULL;
}

void shelf_release(Shelf *shelf, OpenRecording *recording)
{
    pthread_mutex_lock(&shelf->lock);
    recording->users--;
    tidy(shelf);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_forget(Shelf *shelf, const char *key)
{
    pthread_mutex_lock(&shelf->lock);
    for (OpenRecording *slot = shelf->slots; slot < shelf->slots + SHELF_SLOTS; slot++) {
        if (strcmp(slot->key, key) == 0)
            slot->key[0] = '\0';
    }
    tidy(shelf);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_stop(Shelf *shelf)
{
    for (OpenRecording *slot = shelf->slots; slot < shelf->slots + SHELF_SLOTS; slot++)
        atomic_store(&slot->monitor.stop_requested, true);
}

typedef struct {
    OpenRecording *recording;
    Part *part;
    void *(*make)(Arena *arena, OpenRecording *recording, Error *err);
} Making;

static bool make_part(void *context, Error *err)
{
    const Making *making = context;
    Part *part = making->part;
    if (part->arena)
        arena_free(part->arena);
    part->arena = arena_new(NULL);
    if (!part->arena)
        return error_set(err, ERROR_LIMIT, "out of memory");
    part->value = making->make(part->arena, making->recording, err);
    return part->value != NULL;
}

void *shelf_part(OpenRecording *recording, PartId id,
                 void *(*make)(Arena *arena, OpenRecording *recording, Error *err), Error *err)
{
    Part *part = &recording->parts[id];
    pthread_mutex_lock(&part->lock);
    if (!part->value)
        guard_run(make_part, &(Making){recording, part, make}, err);
    void *value = part->value;
    pthread_mutex_unlock(&part->lock);
    return value;
}
