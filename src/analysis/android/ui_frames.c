#include "analysis/android/ui_frames.h"

#include "model/schema_core.h"

typedef struct UiFrameKey {
    Upid upid;
    int64_t token, ts;
    size_t frame;
} UiFrameKey;

/* Zero for a bare name, and negative for one that is no frame. */
static int64_t token_in(Bytes name)
{
    int64_t token = 0;
    bytes_cut_word(&name);
    return name.len == 0 || bytes_to_int(bytes_cut_word(&name), &token) ? token : -1;
}

static void add_drawing(Arena *arena, const Lookup *lookup, UiFrame *frame, RowId draw)
{
    if (frame->draw_count++ == 0)
        frame->first_draw = draw;
    else
        VEC_PUSH(arena, &frame->later_draws, draw);
    frame->last_draw = draw;
    SliceRow slice = slice_row(lookup->model, draw);
    frame->dur = wrapping_sub(wrapping_add(slice.ts, slice.dur), frame->ts);
}

static void read_slices(Arena *arena, Lookup *lookup, UiFrames *found)
{
    const Model *model = lookup->model;
    RowList slices = lookup_search(lookup, ROLE_BIT(ROLE_DO_FRAME) | ROLE_BIT(ROLE_DRAW_FRAME));
    IntMap latest = {0}; /* By process and token. */
    for (size_t i = 0; i < slices.len; i++) {
        RowId slice = slices.items[i];
        Utid utid = lookup_slice_thread(lookup, slice);
        Upid upid = utid == NO_ROW ? NO_ROW : thread_upid(model, utid);
        int64_t token = token_in(lookup_slice_name(lookup, slice));
        if (upid == NO_ROW || token < 0)
            continue;
        uint64_t key = hash_combine(upid, (uint64_t)token);
        if (lookup_meaning(lookup, slice)->role == ROLE_DRAW_FRAME) {
            const uint64_t *position = intmap_find(&latest, key);
            if (position && *position < found->frames.len)
                add_drawing(arena, lookup, &found->frames.items[*position], slice);
        } else if (token || thread_is_main_thread(model, utid) == 1) {
            intmap_put(lookup->arena, &latest, key, found->frames.len);
            VEC_PUSH(arena, &found->frames,
                     (UiFrame){token, upid, slice, NO_ROW, NO_ROW, NO_ROW, NO_ROW,
                               .ts = slice_ts(model, slice), .dur = slice_dur(model, slice)});
        }
    }
}

static int compare_keys(const void *left, const void *right)
{
    const UiFrameKey *a = left, *b = right;
    if (a->upid != b->upid)
        return COMPARE(a->upid, b->upid);
    if (a->token != b->token)
        return COMPARE(a->token, b->token);
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->frame, b->frame);
}

UiFrame *ui_frames_by_token(const UiFrames *frames, Upid upid, int64_t token, int64_t ts)
{
    UiFrameKey wanted = {upid, token, ts};
    size_t low = 0, high = frames->frames.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&frames->keys[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }

    const UiFrameKey *best = NULL;
    for (size_t i = low - (low > 0); i <= low && i < frames->frames.len; i++) {
        const UiFrameKey *key = &frames->keys[i];
        if (key->upid == upid && key->token == token &&
            (!best || wrapping_sub(key->ts, ts) < wrapping_sub(ts, best->ts)))
            best = key;
    }
    return best && token ? &frames->frames.items[best->frame] : NULL;
}

static void read_frame_timeline(const Model *model, const UiFrames *found)
{
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        FrameTimelineRow entry = frame_timeline_row(model, row);
        int64_t ts = slice_ts(model, entry.slice_id), dur = slice_dur(model, entry.slice_id);
        UiFrame *frame = ui_frames_by_token(found, entry.upid, entry.surface_frame_token, ts);
        if (!frame)
            continue;
        if (!entry.is_actual) {
            frame->expected = MIN_OF(frame->expected, row);
        } else if (frame->actual_count++ == 0) {
            frame->actual = row;
            frame->ts = ts;
            frame->dur = dur;
        } else {
            frame->dur = MAX_OF(frame->dur, dur);
        }
    }
}

static int compare_drawn(const void *left, const void *right)
{
    const UiFrame *a = *(const UiFrame *const *)left, *b = *(const UiFrame *const *)right;
    return a->upid != b->upid ? COMPARE(a->upid, b->upid) : COMPARE(a->do_frame, b->do_frame);
}

UiFrames ui_frames_find(Arena *arena, Lookup *lookup)
{
    UiFrames found = {0};
    read_slices(arena, lookup, &found);
    found.keys = ARENA_ARRAY(arena, UiFrameKey, found.frames.len);
    for (size_t i = 0; i < found.frames.len; i++) {
        const UiFrame *frame = &found.frames.items[i];
        found.keys[i] = (UiFrameKey){frame->upid, frame->token, frame->ts, i};
        if (frame->draw_count)
            VEC_PUSH(arena, &found.drawn, frame);
    }
    VEC_SORT(&found.drawn, compare_drawn);
    qsort(found.keys, found.frames.len, sizeof *found.keys, compare_keys);
    read_frame_timeline(lookup->model, &found);
    return found;
}

static const UiFrame *first_drawn(const UiFrames *frames, const Lookup *lookup, Upid upid,
                                  int64_t ts, bool may_have_begun)
{
    const UiFrame *const *drawn = frames->drawn.items;
    size_t low = 0, high = frames->drawn.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (drawn[middle]->upid != upid ? drawn[middle]->upid < upid
                                        : slice_ts(lookup->model, drawn[middle]->do_frame) < ts)
            low = middle + 1;
        else
            high = middle;
    }
    /* A frame in progress at `ts` started among the last few, and the timeline's start of one may
     * lie a little to either side of its doFrame. */
    enum { NEIGHBOURS = 8 };
    for (size_t i = low - MIN_OF(low, (size_t)NEIGHBOURS);
         i < MIN_OF(frames->drawn.len, low + NEIGHBOURS); i++)
        if (drawn[i]->upid == upid &&
            (drawn[i]->ts >= ts ||
             (may_have_begun && wrapping_add(drawn[i]->ts, drawn[i]->dur) > ts)))
            return drawn[i];
    return NULL;
}

const UiFrame *ui_frames_first_drawn(const UiFrames *frames, const Lookup *lookup, Upid upid,
                                     int64_t ts)
{
    return first_drawn(frames, lookup, upid, ts, false);
}

const UiFrame *ui_frames_first_unfinished(const UiFrames *frames, const Lookup *lookup, Upid upid,
                                          int64_t ts)
{
    return first_drawn(frames, lookup, upid, ts, true);
}
