/* Decodes an FtraceEventBundle: one CPU's kernel events over a short time. */
#pragma once

#include "codec/perfetto/ftrace_catalog.h"
#include "import/perfetto/kernel/known_texts.h"
#include "import/perfetto/timeline.h"

/* Belongs to one thread, which must also own `arena`. */
typedef struct {
    Arena *arena;
    KnownTexts comms, marker_names; /* Of markers, only plain ones. */
    bool keeps_events_whole;
    VEC(TextSearch) comm_searches;
    VEC(ItemText *) bundle_comms;
    uint64_t damaged_events;
} BundleDecoder;

typedef struct {
    Arena *arena;
    ItemList lists[LANE_COUNT];
} ItemLanes;

/* Decoding may read this far past the end of a bundle, and ignores what it finds there. */
enum { BUNDLE_PADDING = 32 };

/* Some frequent events are just a few small numbers, which go into the item. Zero for others. */
static inline size_t bundle_small_field_count(unsigned id)
{
    return id == FTRACE_SCHED_BLOCKED_REASON                     ? 3
           : id == FTRACE_CPU_IDLE || id == FTRACE_CPU_FREQUENCY ? 2
                                                                 : 0;
}

BundleDecoder bundle_decoder_new(Arena *arena, bool keeps_events_whole);

/* Appends the events to their lanes in the order of the file, with times on the bundle's clock.
 * They point into `bundle`. `place` is the bundle's own item. */
void bundle_decode(BundleDecoder *decoder, Bytes bundle, const Item *place, ItemLanes *lanes);
