/* What is known of one item of the timeline, and finding slices by name. */
#pragma once

#include "analysis/timeline/timeline.h"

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
    const char *label; /* "Comes from", "Woken by" and so on. */
} ItemFlow;

typedef struct {
    ItemPlace place;
    ItemFacts facts;
    ItemFacts args; /* A slice's arguments, or a sample's stack. */
    VEC(ItemFlow) flows;
} ItemDetails;

ItemPlace timeline_place(Arena *arena, const Timeline *timeline, uint32_t track, RowId row);

/* `row` is one of the track's table. Both numbers are checked. */
bool timeline_details(Arena *arena, const Timeline *timeline, int64_t track, int64_t row,
                      ItemDetails *details, Error *err);

typedef struct {
    int64_t count, position;
    ItemPlace place; /* Unless the count is zero. */
} SliceMatch;

/* The slice at `position`, from 1, among those whose name holds `text`. Positions wrap around. */
SliceMatch timeline_search(Arena *arena, const Timeline *timeline, Bytes text, int64_t position);
