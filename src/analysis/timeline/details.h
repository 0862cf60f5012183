/* What is known of one item of the timeline, and finding slices by name. */
#pragma once

#include "analysis/timeline/lanes.h"

/* Enough to find an item and to draw around it. */
typedef struct {
    uint32_t track;
    RowId row;
    const char *name;
    int64_t start, dur, depth;
} ItemPlace;

typedef struct {
    const char *name, *value;
} ItemFact;

typedef VEC(ItemFact) ItemFacts;

/* Another item that this one comes from or leads to. */
typedef struct {
    ItemPlace place;
    bool is_incoming;
    const char *label; /* "Comes from", "Leads to" or "Waker". */
} ItemFlow;

typedef struct {
    ItemPlace place;
    ItemFacts facts;
    ItemFacts args; /* A slice's arguments, or a sample's stack. */
    VEC(ItemFlow) flows;
} ItemDetails;

ItemPlace timeline_place(Arena *arena, const Timeline *timeline, uint32_t track, RowId row);

/* The item of a track's first lane that lasts over `time`, even a gap. False if there is none. */
bool timeline_place_at(Arena *arena, const Timeline *timeline, uint32_t track, int64_t time,
                       ItemPlace *place);

/* What made a thread runnable. */
typedef struct {
    bool is_interrupt;
    Utid utid; /* The thread that was running there, or NO_ROW. */
    /* Of its states. NO_ROW unless it is to blame, as thread_states_waker decides. */
    uint32_t track;
} Wakeup;

/* What ended the state at a position of a thread's lane. Nothing is known unless it was a wait. */
Wakeup timeline_wakeup_after(const Timeline *timeline, const Lane *lane, size_t at);

/* `row` is one of the track's table. Both numbers are checked. */
bool timeline_details(Arena *arena, const Timeline *timeline, int64_t track, int64_t row,
                      ItemDetails *details, Error *err);

typedef struct {
    int64_t count, position;
    ItemPlace place; /* Unless the count is zero. */
} SliceMatch;

/* The slice at `position`, from 1, among those whose name holds `text`. Positions wrap around. */
SliceMatch timeline_search(Arena *arena, const Timeline *timeline, Bytes text, int64_t position);
