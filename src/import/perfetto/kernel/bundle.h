/* Decodes an FtraceEventBundle: one CPU's kernel events over a short time. */
#pragma once

#include "import/perfetto/kernel/known_texts.h"
#include "import/perfetto/timeline.h"

/* Belongs to one thread, which must also own `arena`. */
typedef struct {
    Arena *arena;
    KnownTexts comms, marker_names; /* Of markers, only plain ones. */
    bool keeps_markers_whole;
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

BundleDecoder bundle_decoder_new(Arena *arena, bool keeps_markers_whole);

/* Appends the events to their lanes in the order of the file, with times on the bundle's clock.
 * They point into `bundle`. `place` is the bundle's own item. */
void bundle_decode(BundleDecoder *decoder, Bytes bundle, const Item *place, ItemLanes *lanes);
