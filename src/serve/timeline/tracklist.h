/* A recording as the timeline draws it: groups of tracks, and what each shows at a resolution.
 * Times here count from the recording's start. Any number of threads may use one timeline. */
#pragma once

#include "analysis/profile/profile.h"
#include "codec/document.h"

typedef struct TrackList TrackList;

typedef VEC(uint32_t) TrackIds;

/* Part of some tracks. */
typedef struct {
    TrackIds tracks;
    int64_t start, end;
} TrackRange;

enum { TRACKLIST_MOST_STEPS = 16384 };

bool tracklist_is_in(const Model *model);

/* Lays out the tracks. What a track needs to answer quickly is built on its first use, in a child
 * of `arena` that only the timeline touches. */
TrackList *tracklist_new(Arena *arena, const Model *model);

/* Checks a list such as "3,4,17". */
bool tracklist_parse_tracks(Arena *arena, const TrackList *timeline, Bytes text, TrackIds *tracks,
                            Error *err);

void tracklist_write_tracks(const TrackList *timeline, JsonWriter *json);

/* Writes at most two items for each lane and `step`, and every item that is longer than a step.
 * The time taken follows that count, not the number of rows in the range. */
bool tracklist_write_visible(Arena *arena, TrackList *timeline, const TrackRange *range,
                             int64_t step, JsonWriter *json, Error *err);

/* The details of one row of a track's table. */
bool tracklist_write_item(Arena *arena, const TrackList *timeline, int64_t track, int64_t row,
                          JsonWriter *json, Error *err);

/* The slice at `position`, from 1, among those whose name holds `text`. Positions wrap around. */
void tracklist_write_match(Arena *arena, const TrackList *timeline, Bytes text, int64_t position,
                           JsonWriter *json);

/* NULL on failure. */
Document *tracklist_totals(Arena *arena, TrackList *timeline, const TrackRange *range, Error *err);
/* The samples of the tracks' threads, and the tracks' slices as stacks. NULL on failure. */
Profile *tracklist_profile(Arena *arena, TrackList *timeline, const TrackRange *range, Error *err);
