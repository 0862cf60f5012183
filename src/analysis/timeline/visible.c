/* Each step of time is found by a search, and only a few rows at its start are looked at. */
#include "analysis/timeline/visible.h"

#include "analysis/timeline/labels.h"
#include "analysis/timeline/lanes.h"
#include "model/schema_core.h"

/* How many rows of one step compete to stand for it. A late frame or an error must not hide
 * behind its neighbours. */
static const size_t CANDIDATES[TIMELINE_KINDS] = {
    [TIMELINE_CPU] = 16,  [TIMELINE_EXPECTED] = 1, [TIMELINE_ACTUAL] = 256, [TIMELINE_DUMPS] = 1,
    [TIMELINE_LOGS] = 64, [TIMELINE_SAMPLES] = 1,  [TIMELINE_STATES] = 16,  [TIMELINE_SLICES] = 16,
};

typedef struct {
    Arena *arena;
    const Model *model;
    TimelineKind kind;
    TimelineWindow window;
    const Lane *lane;
    int64_t depth;
    IntMap known_names; /* By NameSpace and id. */
    VisibleItems result;
} Picker;

typedef enum { NAME_STRING, NAME_THREAD, NAME_PROCESS, NAME_STATE, NAME_LEVEL, NAME_ROW } NameSpace;

static int64_t name_index(Picker *picker, NameSpace space, uint32_t id)
{
    const Model *model = picker->model;
    bool added;
    uint64_t *index =
        intmap_slot(picker->arena, &picker->known_names, intmap_pair(space, id), &added);
    if (!added)
        return (int64_t)*index;
    *index = picker->result.names.len;
    const char *name = space == NAME_STRING    ? model_cstring(model, (StrId){id})
                       : space == NAME_THREAD  ? label_thread(picker->arena, model, id)
                       : space == NAME_PROCESS ? label_process(picker->arena, model, id)
                       : space == NAME_STATE   ? label_state(model, (StrId){id})
                       : space == NAME_LEVEL   ? label_log_level(id)
                                               : label_item(picker->arena, model, picker->kind, id);
    VEC_PUSH(picker->arena, &picker->result.names, name);
    return (int64_t)*index;
}

static StrId jank_tag_of(const Model *model, RowId slice)
{
    RowId frame = timeline_frame_of(model, slice);
    return frame == NO_ROW ? NO_STR : frame_timeline_jank_tag(model, frame);
}

static void name_item(Picker *picker, Cell name, VisibleItem *item)
{
    const Model *model = picker->model;
    TimelineKind kind = picker->kind;
    RowId row = (RowId)item->row;
    if (kind == TIMELINE_CPU) {
        Utid utid = cell_to_ref(name);
        item->name = name_index(picker, NAME_THREAD, utid);
        item->tag = name_index(picker, NAME_PROCESS, thread_upid(model, utid));
    } else if (kind == TIMELINE_STATES) {
        item->name = name_index(picker, NAME_STATE, cell_to_text(name).index);
    } else if (timeline_holds_slices(kind)) {
        item->name = name_index(picker, NAME_STRING, cell_to_text(name).index);
    } else {
        item->name = name_index(picker, NAME_ROW, kind == TIMELINE_SAMPLES ? 0 : row);
    }
    if (kind == TIMELINE_ACTUAL)
        item->tag = name_index(picker, NAME_STRING, jank_tag_of(model, row).index);
    if (kind == TIMELINE_LOGS)
        item->tag = name_index(picker, NAME_LEVEL, (uint32_t)android_logs_prio(model, row));
}

/* Negative for what is not drawn at all. */
static int64_t importance(const Picker *picker, size_t at)
{
    const Lane *lane = picker->lane;
    if (picker->kind == TIMELINE_LOGS)
        return MAX_OF(android_logs_prio(picker->model, lane_row(lane, at)), 0);
    if (picker->kind == TIMELINE_ACTUAL) {
        Bytes tag = model_text(picker->model, jank_tag_of(picker->model, lane_row(lane, at)));
        return bytes_is(tag, "Self Jank")    ? 3
               : bytes_is(tag, "Other Jank") ? 2
                                             : !bytes_is(tag, "No Jank");
    }
    return lane_length(lane, at);
}

static void add_item(Picker *picker, DrawnItem drawn, int64_t busy)
{
    if (drawn.start + drawn.dur < picker->window.start)
        return;
    VisibleItem item = {.row = drawn.row,
                        .start = drawn.start,
                        .dur = drawn.dur,
                        .depth = picker->depth,
                        .busy = busy};
    name_item(picker, drawn.name, &item);
    VEC_PUSH(picker->arena, &picker->result.items, item);
}

/* Whether the longer of two items always matters more. */
static bool ranks_by_length(TimelineKind kind)
{
    return kind != TIMELINE_LOGS && kind != TIMELINE_ACTUAL;
}

/* The most important of the first few from `at` up to `end`. Its row is NO_ROW if none is drawn. */
static DrawnItem find_best(const Picker *picker, size_t at, size_t end)
{
    const Lane *lane = picker->lane;
    if (ranks_by_length(picker->kind) && at % LANE_STRIDE == 0 && end - at >= LANE_STRIDE)
        return lane_longest_at_mark(lane, at);
    size_t best = at;
    int64_t best_importance = LANE_GAP;
    for (size_t next = at; next < MIN_OF(end, at + CANDIDATES[picker->kind]); next++) {
        int64_t next_importance = importance(picker, next);
        if (next_importance > best_importance) {
            best = next;
            best_importance = next_importance;
        }
    }
    return best_importance < 0 ? (DrawnItem){.row = NO_ROW}
                               : item_as_drawn(lane->items, lane_row(lane, best));
}

/* One stands for the rows from `at` up to `end`, which share a stretch of time that is `width`
 * long. */
static void add_short_items(Picker *picker, size_t at, size_t end, int64_t width)
{
    DrawnItem best = find_best(picker, at, end);
    if (best.row == NO_ROW)
        return;
    double busy = picker->result.has_busy ? lane_busy(picker->lane, at, end) : 0;
    add_item(picker, best, (int64_t)MIN_OF(100 * busy / (double)width + 0.5, 100));
}

/* Of the rows that start in one step, only the last can reach past it. */
static void pick_lane(Picker *picker)
{
    const Lane *lane = picker->lane;
    int64_t step = picker->window.step;
    size_t at = lane_after(lane, 0, picker->window.start - 1);
    at -= at > 0;
    for (int64_t covered = 0; at < lane->len;) {
        int64_t start = lane_start(lane, at);
        if (start > picker->window.end)
            break;
        int64_t step_end = start - start % step + step;
        covered = MAX_OF(covered, step_end - step);
        /* Among rows that are all short, the step's exact end does not matter. */
        size_t leap = ranks_by_length(picker->kind) ? lane_leap(lane, at, step_end - 1, step) : 0;
        size_t end = leap ? leap : lane_after(lane, at + 1, step_end - 1);
        int64_t until = leap ? lane_start(lane, leap) : step_end;
        bool ends_long = !leap && lane_length(lane, end - 1) >= step;
        add_short_items(picker, at, end - ends_long, MAX_OF(until - covered, 1));
        if (ends_long)
            add_item(picker, item_as_drawn(lane->items, lane_row(lane, end - 1)), 100);
        covered = until;
        at = end;
    }
}

bool timeline_fit_window(const Timeline *timeline, TimelineWindow *window, Error *err)
{
    window->start = MAX_OF(0, MIN_OF(window->start, timeline->duration));
    window->end = MAX_OF(0, MIN_OF(window->end, timeline->duration));
    if (window->step < 1 || (window->end - window->start) / window->step > TIMELINE_MOST_STEPS)
        return error_set(err, ERROR_USAGE, "the step must divide the range into at most %d parts",
                         TIMELINE_MOST_STEPS);
    window->step = MIN_OF(window->step, timeline->duration);
    return true;
}

VisibleItems timeline_visible_items(Arena *arena, const Timeline *timeline,
                                    const TimelineTrack *track, TimelineWindow window)
{
    TimelineKind kind = track->kind;
    const Lane *lanes = timeline_lanes(timeline, track);
    Picker picker = {.arena = arena, .model = timeline->model, .kind = kind, .window = window};
    picker.result.has_tags =
        kind == TIMELINE_CPU || kind == TIMELINE_ACTUAL || kind == TIMELINE_LOGS;
    picker.result.has_busy =
        kind == TIMELINE_CPU || kind == TIMELINE_STATES || kind == TIMELINE_SLICES;
    for (; picker.depth < track->depth; picker.depth++) {
        picker.lane = &lanes[picker.depth];
        pick_lane(&picker);
    }
    return picker.result;
}

VisibleLevels timeline_visible_levels(Arena *arena, const Timeline *timeline,
                                      const TimelineTrack *track, TimelineWindow window)
{
    const Lane *lane = timeline_lanes(timeline, track);
    VisibleLevels levels = {.lowest = lane->lowest, .highest = lane->highest};
    size_t at = lane_after(lane, 0, window.start - 1);
    for (at -= at > 0; at < lane->len;) {
        int64_t start = lane_start(lane, at);
        if (start > window.end)
            break;
        size_t end = lane_after(lane, at + 1, start - start % window.step + window.step - 1);
        VisibleLevel level = {
            .row = lane_row(lane, end - 1), .start = start, .last = lane_level(lane, end - 1)};
        lane_extremes(lane, at, end, &level.min, &level.max);
        VEC_PUSH(arena, &levels.steps, level);
        at = end;
    }
    return levels;
}
