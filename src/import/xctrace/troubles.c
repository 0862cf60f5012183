#include "import/xctrace/troubles.h"

#include "model/notes.h"
#include "model/schema_report.h"
#include "model/slices.h"
#include "model/tracks.h"

static const TrackKind kind_hangs = {
    .type = TRACK_TYPE_HANGS, .name = "Hangs", .scope = TRACK_OF_PROCESS};
static const TrackKind kind_hitches = {
    .type = TRACK_TYPE_HITCHES, .name = "Hitches", .scope = TRACK_OF_PROCESS};

static int compare_troubles(const void *left, const void *right)
{
    const XcTrouble *a = left, *b = right;
    if (a->ts != b->ts)
        return COMPARE(a->ts, b->ts);
    if (a->dur != b->dur)
        return COMPARE(b->dur, a->dur);
    return COMPARE(intmap_pair(a->upid, a->name.index), intmap_pair(b->upid, b->name.index));
}

void xc_troubles_store(Arena *arena, Model *model, XcTroubles *troubles)
{
    Tracks *tracks = tracks_new(arena, model);
    Slices *slices = slices_new(arena, model);
    VEC_SORT(troubles, compare_troubles);
    for (size_t at = 0; at < troubles->len; at++) {
        XcTrouble trouble = troubles->items[at];
        TrackKey key = {.kind = trouble.is_hang ? &kind_hangs : &kind_hitches,
                        .owner = trouble.upid};
        SliceEvent event = {.ts = trouble.ts,
                            .track = tracks_lane_for(tracks, key, trouble.ts, trouble.dur),
                            .name = trouble.name};
        slices_complete(slices, &event, trouble.dur);
    }
    /* Instruments counts from the start of the run, and so should the findings. */
    if (troubles->len)
        notes_cover(model, (TimeSpan){.start = 0, .end = troubles->items[0].ts});
}
