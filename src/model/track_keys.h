/* What each TrackKey has been given. All zeros is an empty map. */
#pragma once

#include "model/tracks.h"

typedef struct {
    TrackKey key;
    RowId track_plus_one;    /* From tracks_get. */
    uint32_t group_plus_one; /* From tracks_lanes. */
} TrackEntry;

typedef struct {
    /* In the order in which they came, since keys that came together are mostly used together. */
    VEC(TrackEntry) entries;
    uint32_t *slots; /* Entries, counted from 1. */
    size_t slot_count;
} TrackKeys;

/* A new key's entry is otherwise zero. It lasts until the next call. */
TrackEntry *track_keys_entry(Arena *arena, TrackKeys *keys, const TrackKey *key);
