#include "analysis/android/ui_frames.h"

#include "base/parallel_ranges.h"
#include "model/schema_core.h"

typedef struct UiFrameKey {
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

/* A doFrame or a drawing. */
typedef struct {
    int64_t token, ts, dur;
    Upid upid; /* NO_ROW if it is part of no frame. */
    bool is_drawing;
} FrameSlice;

typedef struct {
    const Lookup *lookup;
    const SliceMeanings *meanings;
    RowList rows;
    FrameSlice *slices; /* One for each row. */
} SliceWork;

static void read_frame_slices(const void *context, size_t first, size_t end)
{
    const SliceWork *work = context;
    const Model *model = work->lookup->model;
    for (size_t i = first; i < end; i++) {
        RowId row = work->rows.items[i];
        StrId name = slice_name(model, row);
        FrameSlice slice = {.token = token_in(model_text(model, name)),
                            .ts = slice_ts(model, row),
                            .dur = slice_dur(model, row),
                            .upid = NO_ROW,
                            .is_drawing =
                                slice_meaning(work->meanings, name)->role == ROLE_DRAW_FRAME};
        Utid utid = lookup_slice_thread(work->lookup, row);
        if (utid != NO_ROW && slice.token >= 0 &&
            (slice.is_drawing || slice.token || thread_is_main_thread(model, utid) == 1))
            slice.upid = thread_upid(model, utid);
        work->slices[i] = slice;
    }
}

static void add_drawing(Arena *arena, UiFrame *frame, RowId draw, const FrameSlice *slice)
{
    if (frame->draw_count++ == 0)
        frame->first_draw = draw;
    else
        VEC_PUSH(arena, &frame->later_draws, draw);
    frame->last_draw = draw;
    frame->dur = wrapping_sub(wrapping_add(slice->ts, slice->dur), frame->ts);
}

static void read_slices(Arena *arena, Lookup *lookup, UiFrames *found)
{
    RowList rows = lookup_search(lookup, ROLE_BIT(ROLE_DO_FRAME) | ROLE_BIT(ROLE_DRAW_FRAME));
    SliceWork work = {lookup, slice_meanings_of(lookup->model), rows,
                      ARENA_ARRAY(lookup->arena, FrameSlice, rows.len)};
    parallel_ranges(rows.len, FRAMES_WORTH_A_THREAD, read_frame_slices, &work);
    size_t frame_count = 0;
    for (size_t i = 0; i < rows.len; i++)
        frame_count += work.slices[i].upid != NO_ROW && !work.slices[i].is_drawing;
    VEC_RESERVE(arena, &found->frames, frame_count);

    IntMap latest = {0}; /* By process and token. */
    for (size_t i = 0; i < rows.len; i++) {
        const FrameSlice *slice = &work.slices[i];
        if (slice->upid == NO_ROW)
            continue;
        uint64_t key = hash_combine(slice->upid, (uint64_t)slice->token);
        if (slice->is_drawing) {
            const uint64_t *position = intmap_find(&latest, key);
            if (position && *position < found->frames.len)
                add_drawing(arena, &found->frames.items[*position], rows.items[i], slice);
        } else {
            intmap_put(lookup->arena, &latest, key, found->frames.len);
            VEC_PUSH(arena, &found->frames,
                     (UiFrame){slice->token, slice->upid, rows.items[i], NO_ROW, NO_ROW, NO_ROW,
                               NO_ROW, .ts = slice->ts, .dur = slice->dur});
        }
    }
}

static int compare_keys(const void *left, const void *right)
{
    const UiFrameKey *a = left, *b = right;
    if (a->token != b->token)
        return COMPARE(a->token, b->token);
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->frame, b->frame);
}

UiFrame *ui_frames_by_token(const UiFrames *frames, Upid upid, int64_t token, int64_t ts)
{
    if (token <= 0 || upid >= frames->process_count)
        return NULL;
    UiFrameKey wanted = {token, ts};
    size_t first = frames->key_starts[upid], end = frames->key_starts[upid + 1];
    size_t low = first, high = end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&frames->keys[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }

    const UiFrameKey *best = NULL;
    for (size_t i = low - (low > first); i <= low && i < end; i++) {
        const UiFrameKey *key = &frames->keys[i];
        if (key->token == token &&
            (!best || wrapping_sub(key->ts, ts) < wrapping_sub(ts, best->ts)))
            best = key;
    }
    return best ? &frames->frames.items[best->frame] : NULL;
}

typedef struct {
    const Model *model;
    const UiFrames *found;
    UiFrame **frames; /* For each row of frame_timeline. */
} EntryWork;

static void match_entries(const void *context, size_t first, size_t end)
{
    const EntryWork *work = context;
    const Model *model = work->model;
    for (RowId row = (RowId)first; row < end; row++)
        work->frames[row] =
            ui_frames_by_token(work->found, frame_timeline_upid(model, row),
                               frame_timeline_surface_frame_token(model, row),
                               slice_ts(model, frame_timeline_slice_id(model, row)));
}

static void read_frame_timeline(const Lookup *lookup, const UiFrames *found)
{
    const Model *model = lookup->model;
    RowId count = frame_timeline_row_count(model);
    EntryWork work = {model, found, ARENA_ARRAY(lookup->arena, UiFrame *, count)};
    parallel_ranges(count, FRAMES_WORTH_A_THREAD, match_entries, &work);
    for (RowId row = 0; row < count; row++) {
        UiFrame *frame = work.frames[row];
        if (!frame)
            continue;
        RowId slice = frame_timeline_slice_id(model, row);
        if (!frame_timeline_is_actual(model, row)) {
            frame->expected = MIN_OF(frame->expected, row);
        } else if (frame->actual_count++ == 0) {
            frame->actual = row;
            frame->ts = slice_ts(model, slice);
            frame->dur = slice_dur(model, slice);
        } else {
            frame->dur = MAX_OF(frame->dur, slice_dur(model, slice));
        }
    }
}

/* Each process's keys stay in the order of its frames. */
static void group_keys(Arena *arena, UiFrames *found)
{
    size_t *starts = found->key_starts = ARENA_ARRAY(arena, size_t, found->process_count + 1);
    for (size_t i = 0; i < found->frames.len; i++)
        starts[found->frames.items[i].upid]++;
    for (size_t upid = 1; upid <= found->process_count; upid++)
        starts[upid] += starts[upid - 1];
    found->keys = ARENA_ARRAY(arena, UiFrameKey, found->frames.len);
    for (size_t i = found->frames.len; i-- > 0;) {
        const UiFrame *frame = &found->frames.items[i];
        found->keys[--starts[frame->upid]] = (UiFrameKey){frame->token, frame->ts, i};
    }
}

UiFrames ui_frames_find(Arena *arena, Lookup *lookup)
{
    UiFrames found = {.process_count = process_row_count(lookup->model)};
    read_slices(arena, lookup, &found);
    group_keys(arena, &found);
    for (size_t i = 0; i < found.frames.len; i++) {
        const UiFrame *frame = &found.frames.items[found.keys[i].frame];
        if (frame->draw_count)
            VEC_PUSH(arena, &found.drawn, frame);
    }
    for (const size_t *start = found.key_starts; start < found.key_starts + found.process_count;
         start++)
        vec_sort(found.keys + start[0], start[1] - start[0], sizeof *found.keys, compare_keys);
    read_frame_timeline(lookup, &found);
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
