/* Puts the items of several streams in order of time. */
#pragma once

#include "import/perfetto/timeline.h"

/* Neighbouring items of one stream, in order of time. There is at least one. */
typedef struct {
    const Item *items;
    size_t count;
} ItemRun;

/* Items of one time from more than one stream. */
typedef struct {
    size_t first, count;
} ItemTie;

/* All zeros but for its arena at first. It can be used again. */
typedef struct {
    Arena *arena;
    VEC(const Item *) items;
    VEC(ItemTie) ties;
} ItemOrder;

/* What sorting needs only while it works. All zeros but for its arena at first. */
typedef struct {
    Arena *arena;
    VEC(const Item *) items;
    VEC(uint32_t) prefixes;
    VEC(uint64_t) keys;
} SortSpace;

/* The runs of one stream must be in the order that breaks its ties. Any thread may call it. */
void item_order_sort(ItemOrder *order, SortSpace *space, const Timeline *timeline,
                     const ItemRun *runs, size_t run_count);

/* Whether item_order_break_ties needs to be told the stream before these items. */
static inline bool item_order_starts_with_tie(const ItemOrder *order)
{
    return order->ties.len && order->ties.items[0].first == 0;
}

/* At equal times the stream that gave the last item goes on; otherwise the lowest rank starts.
 * `*rank` is that stream before these items, and becomes the one after them. */
void item_order_break_ties(ItemOrder *order, const Timeline *timeline, uint16_t *rank);
