/* Folds the end of a slice into its beginning, where both lie in one window and nothing between
 * them can disturb the track's stack. Any thread may do that, and the replay, which only one can
 * do, then has half as many items and no need to guess which kind is next.
 *
 * Such a slice is called whole. All that lie inside it are whole too, and the replay has seen an
 * earlier edge on its track. */
#pragma once

#include "import/perfetto/timeline.h"

enum { EVENT_PAIRS_MAX_DEPTH = 64 };

/* `items` are a window's, in order. `has_own_row` is as track_descriptors_find_own_rows gives. */
void event_pairs_fold(const bool *has_own_row, ItemList *items);

_Static_assert(offsetof(Item, event.sequence) == offsetof(Item, message.sequence),
               "a packed event's item holds a length in the same place");

/* A track event has no CPU, and a whole slice no use for its sequence. */
static inline bool event_is_whole(const Item *item)
{
    return item->cpu != 0;
}

static inline int64_t event_whole_dur(const Item *item)
{
    return item->event.sequence;
}

/* How many whole slices on its track, itself included, end before the next begins. */
static inline unsigned event_whole_ends(const Item *item)
{
    return item->cpu - 1U;
}
