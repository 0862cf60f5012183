#include "serve/ui/recording_cache.h"

#include <stdio.h>

#include "model/derived.h"
#include "model/notes.h"

static void close_recording(OpenRecording *recording)
{
    if (recording->sessions)
        sql_sessions_end(recording->sessions);
    if (recording->model)
        derived_save_to_cache(recording->model);
    arena_free(recording->arena);
    recording->sessions = NULL;
    recording->arena = NULL;
    recording->model = NULL;
}

static void end_cache(void *context)
{
    RecordingCache *cache = context;
    for (size_t i = 0; i < CACHE_SLOTS; i++)
        close_recording(&cache->slots[i]);
}

void recording_cache_init(Arena *arena, RecordingCache *cache, const OpenOptions *options)
{
    cache->options = *options;
    cache->lock = lock_new(arena);
    for (size_t i = 0; i < CACHE_SLOTS; i++)
        cache->slots[i].loading = lock_new(arena);
    arena_on_free(arena, end_cache, cache);
}

/* Under the lock: what to close next, or NULL. The most recently used always stays. */
static OpenRecording *choose_to_close(RecordingCache *cache)
{
    OpenRecording *oldest = NULL;
    size_t idle = 0;
    uint64_t bytes = 0;
    for (OpenRecording *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++) {
        bytes += slot->bytes;
        if (slot->users > 0 || !slot->arena)
            continue;
        if (!slot->key[0] || !slot->model)
            return slot;
        idle++;
        if (slot->last_use < cache->clock && (!oldest || slot->last_use < oldest->last_use))
            oldest = slot;
    }
    return idle > CACHE_MOST_IDLE || bytes > CACHE_MOST_BYTES ? oldest : NULL;
}

/* Under the lock, which it lets go of while closing, since that may write a cache file. */
static void tidy(RecordingCache *cache)
{
    for (OpenRecording *slot; (slot = choose_to_close(cache));) {
        slot->key[0] = '\0';
        slot->bytes = 0;
        slot->users = 1;
        lock_release(cache->lock);
        close_recording(slot);
        lock_acquire(cache->lock);
        slot->users = 0;
    }
}

static OpenRecording *claim(RecordingCache *cache, const char *key)
{
    OpenRecording *chosen = NULL;
    lock_acquire(cache->lock);
    for (OpenRecording *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++) {
        if (strcmp(slot->key, key) == 0 || (!chosen && slot->users == 0 && !slot->arena))
            chosen = slot;
    }
    if (chosen) {
        snprintf(chosen->key, sizeof chosen->key, "%s", key);
        chosen->users++;
        chosen->last_use = ++cache->clock;
    }
    lock_release(cache->lock);
    return chosen;
}

typedef struct {
    OpenRecording *recording;
    const char *name;
    StringList added;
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
    OpenOptions options = opening->options;
    options.companions = (Companions){0};
    for (size_t i = 0; i < opening->added.len; i++)
        VEC_PUSH(recording->arena, &options.companions,
                 (Companion){.trace = opening->name, .name = opening->added.items[i]});
    const Model *model = recording_open(recording->arena, opening->name, &options, err);
    if (!model)
        return false;
    recording->sessions = sql_sessions_new(recording->arena);
    recording->model = model;
    return true;
}

OpenRecording *recording_cache_acquire(RecordingCache *cache, const char *key, const char *name,
                                       StringList added, Monitor *monitor, Error *err)
{
    OpenRecording *recording = claim(cache, key);
    if (!recording) {
        error_set(err, ERROR_LIMIT, "%d recordings are in use at once", CACHE_SLOTS);
        return NULL;
    }
    Opening opening = {
        .recording = recording, .name = name, .added = added, .options = cache->options};
    opening.options.monitor = monitor ? monitor : &recording->monitor;
    lock_acquire(recording->loading);
    bool was_open = recording->model != NULL;
    bool ok = was_open || guard_run(open_model, &opening, err);
    if (ok && !was_open) {
        lock_acquire(cache->lock);
        recording->bytes = (uint64_t)notes_int(recording->model, METADATA_SIZE, 0);
        lock_release(cache->lock);
    }
    lock_release(recording->loading);
    if (!ok)
        recording_cache_release(cache, recording);
    return ok ? recording : NULL;
}

void recording_cache_release(RecordingCache *cache, OpenRecording *recording)
{
    lock_acquire(cache->lock);
    recording->users--;
    tidy(cache);
    lock_release(cache->lock);
}

void recording_cache_forget(RecordingCache *cache, const char *key)
{
    lock_acquire(cache->lock);
    for (OpenRecording *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++) {
        if (strcmp(slot->key, key) == 0)
            slot->key[0] = '\0';
    }
    tidy(cache);
    lock_release(cache->lock);
}

void recording_cache_stop(RecordingCache *cache)
{
    for (OpenRecording *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++)
        atomic_store(&slot->monitor.stop_requested, true);
}
