/* Picks what to draw of each lane. Each step of time is found by a search, and only a few rows
 * at its start are looked at. */
#include "serve/timeline/tracks.h"

/* How many rows of one step compete to stand for it. A late frame or an error must not hide
 * behind its neighbours. */
static const size_t CANDIDATES[KIND_COUNT] = {
    [KIND_CPU] = 2,   [KIND_EXPECTED] = 1, [KIND_ACTUAL] = 256, [KIND_DUMPS] = 1,
    [KIND_LOGS] = 64, [KIND_SAMPLES] = 1,  [KIND_STATES] = 3,   [KIND_SLICES] = 1,
};

typedef struct {
    int64_t row, start, dur, depth, name, tag;
} Item;

typedef struct {
    Arena *arena;
    const TrackList *timeline;
    int64_t start, end, step;
    StringList names;
    IntMap known_names; /* By NameSpace and id. */
    VEC(Item) items;
} Picker;

typedef enum { NAME_STRING, NAME_THREAD, NAME_PROCESS, NAME_STATE, NAME_LEVEL, NAME_ROW } NameSpace;

static int64_t name_index(Picker *picker, NameSpace space, uint32_t id, TrackKind kind)
{
    const Model *model = picker->timeline->model;
    bool added;
    uint64_t *index =
        intmap_slot(picker->arena, &picker->known_names, intmap_pair(space, id), &added);
    if (!added)
        return (int64_t)*index;
    *index = picker->names.len;
    const char *name = space == NAME_STRING    ? model_cstring(model, (StrId){id})
                       : space == NAME_THREAD  ? label_thread(picker->arena, model, id)
                       : space == NAME_PROCESS ? label_process(picker->arena, model, id)
                       : space == NAME_STATE   ? label_state(model, (StrId){id})
                       : space == NAME_LEVEL   ? label_log_level(id)
                                               : label_item(picker->arena, model, kind, id);
    VEC_PUSH(picker->arena, &picker->names, name);
    return (int64_t)*index;
}

static StrId jank_tag_of(const Model *model, RowId slice)
{
    RowId frame = tracklist_frame_of(model, slice);
    return frame == NO_ROW ? NO_STR : frame_timeline_jank_tag(model, frame);
}

static void name_item(Picker *picker, TrackKind kind, Item *item)
{
    const Model *model = picker->timeline->model;
    RowId row = (RowId)item->row;
    if (kind == KIND_CPU) {
        Utid utid = sched_utid(model, row);
        item->name = name_index(picker, NAME_THREAD, utid, kind);
        item->tag = name_index(picker, NAME_PROCESS, thread_upid(model, utid), kind);
    } else if (kind == KIND_STATES) {
        item->name = name_index(picker, NAME_STATE, thread_state_state(model, row).index, kind);
    } else if (kind_specs[kind].table == TABLE_slice) {
        item->name = name_index(picker, NAME_STRING, slice_name(model, row).index, kind);
    } else {
        item->name = name_index(picker, NAME_ROW, kind == KIND_SAMPLES ? 0 : row, kind);
    }
    if (kind == KIND_ACTUAL)
        item->tag = name_index(picker, NAME_STRING, jank_tag_of(model, row).index, kind);
    if (kind == KIND_LOGS)
        item->tag = name_index(picker, NAME_LEVEL, (uint32_t)android_logs_prio(model, row), kind);
}

/* Negative for what is not drawn at all. */
static int64_t importance(const Model *model, TrackKind kind, const Item *item)
{
    if (kind == KIND_LOGS)
        return MAX_OF(android_logs_prio(model, (RowId)item->row), 0);
    if (kind == KIND_ACTUAL) {
        Bytes tag = model_text(model, jank_tag_of(model, (RowId)item->row));
        return bytes_is(tag, "Self Jank")    ? 3
               : bytes_is(tag, "Other Jank") ? 2
                                             : !bytes_is(tag, "No Jank");
    }
    return tracklist_is_gap(model, kind, (RowId)item->row) ? -1 : item->dur;
}

static Item read_item(const Picker *picker, TrackKind kind, const Lane *lane, size_t at)
{
    RowId row = lane->rows.rows[at];
    int64_t start = item_start(picker->timeline, kind, row);
    return (Item){row, start, item_duration(picker->timeline, kind, row, start)};
}

static void add_item(Picker *picker, TrackKind kind, Item item, size_t depth)
{
    item.depth = (int64_t)depth;
    name_item(picker, kind, &item);
    VEC_PUSH(picker->arena, &picker->items, item);
}

/* Of the rows that start in one step, only the last can reach past it. It is drawn if it is long,
 * and beside it the most important of the first few. */
static void pick_lane(Picker *picker, TrackKind kind, const Lane *lane, size_t depth)
{
    const Model *model = picker->timeline->model;
    size_t at = lane_after(picker->timeline, kind, lane, 0, picker->start - 1);
    at -= at > 0;
    while (at < lane->rows.len) {
        Item best = read_item(picker, kind, lane, at);
        if (best.start > picker->end)
            break;
        int64_t step_end = best.start - best.start % picker->step + picker->step;
        /* Among rows that are all short, the step's exact end does not matter. */
        size_t leap =
            CANDIDATES[kind] < LANE_STRIDE ? lane_leap(lane, at, step_end - 1, picker->step) : 0;
        size_t end = leap ? leap : lane_after(picker->timeline, kind, lane, at + 1, step_end - 1);
        int64_t best_importance = importance(model, kind, &best);
        for (size_t next = at + 1; next < MIN_OF(end, at + CANDIDATES[kind]); next++) {
            Item item = read_item(picker, kind, lane, next);
            int64_t item_importance = importance(model, kind, &item);
            if (item_importance > best_importance) {
                best = item;
                best_importance = item_importance;
            }
        }
        if (best_importance >= 0 && best.start + best.dur >= picker->start)
            add_item(picker, kind, best, depth);
        if (!leap && lane->rows.rows[end - 1] != best.row) {
            Item last = read_item(picker, kind, lane, end - 1);
            if (last.dur >= picker->step && importance(model, kind, &last) >= 0)
                add_item(picker, kind, last, depth);
        }
        at = end;
    }
}

static void write_column(const Picker *picker, size_t offset, JsonWriter *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < picker->items.len; i++)
        json_put_int(json, NULL,
                     (int64_t)load_le64((const uint8_t *)&picker->items.items[i] + offset));
    json_end_array(json);
}

static void write_spans(Picker *picker, const Track *track, JsonWriter *json)
{
    for (size_t depth = 0; depth < track->depth; depth++)
        pick_lane(picker, track->kind, &track->lanes[depth], depth);
    write_column(picker, offsetof(Item, row), json, "id");
    write_column(picker, offsetof(Item, start), json, "start");
    write_column(picker, offsetof(Item, dur), json, "dur");
    write_column(picker, offsetof(Item, depth), json, "depth");
    write_column(picker, offsetof(Item, name), json, "name");
    if (track->kind == KIND_CPU || track->kind == KIND_ACTUAL || track->kind == KIND_LOGS)
        write_column(picker, offsetof(Item, tag), json, "tag");
    json_begin_array(json, "names");
    for (size_t i = 0; i < picker->names.len; i++)
        json_put_string(json, NULL, picker->names.items[i]);
    json_end_array(json);
}

enum { LEVEL_START, LEVEL_MIN, LEVEL_MAX, LEVEL_LAST, LEVEL_FIELDS };

typedef struct {
    double fields[LEVEL_FIELDS];
} Level;

static Level level_of(const Levels *levels, int64_t start, size_t at, size_t end)
{
    double low = levels->values[at];
    double high = low;
    while (at < end) {
        bool whole = at % LANE_STRIDE == 0 && end - at >= LANE_STRIDE;
        low = MIN_OF(low, whole ? levels->lows[at / LANE_STRIDE] : levels->values[at]);
        high = MAX_OF(high, whole ? levels->highs[at / LANE_STRIDE] : levels->values[at]);
        at += whole ? LANE_STRIDE : 1;
    }
    return (Level){{(double)start, low, high, levels->values[end - 1]}};
}

/* Whole numbers, which most are, print several times faster. */
static void put_number(JsonWriter *json, const char *key, double value)
{
    const double exact = 0x1p53;
    if (value > -exact && value < exact && value == (double)(int64_t)value)
        json_put_int(json, key, (int64_t)value);
    else
        json_put_real(json, key, value);
}

static void write_levels(const Picker *picker, const Track *track, JsonWriter *json)
{
    static const char *const KEYS[LEVEL_FIELDS] = {"start", "min", "max", "last"};
    const Lane *lane = &track->lanes[0];
    VEC(Level) steps = {0};
    size_t at = lane_after(picker->timeline, KIND_COUNTER, lane, 0, picker->start - 1);
    for (at -= at > 0; at < lane->rows.len;) {
        int64_t start = item_start(picker->timeline, KIND_COUNTER, lane->rows.rows[at]);
        if (start > picker->end)
            break;
        int64_t step_end = start - start % picker->step + picker->step;
        size_t end = lane_after(picker->timeline, KIND_COUNTER, lane, at + 1, step_end - 1);
        VEC_PUSH(picker->arena, &steps, level_of(&track->levels, start, at, end));
        at = end;
    }
    for (size_t field = 0; field < LEVEL_FIELDS; field++) {
        json_begin_array(json, KEYS[field]);
        for (size_t i = 0; i < steps.len; i++)
            put_number(json, NULL, steps.items[i].fields[field]);
        json_end_array(json);
    }
    put_number(json, "lowest", track->levels.lowest);
    put_number(json, "highest", track->levels.highest);
}

bool tracklist_write_visible(Arena *arena, TrackList *timeline, const TrackRange *range,
                             int64_t step, JsonWriter *json, Error *err)
{
    int64_t duration = tracklist_duration(timeline);
    int64_t start = MAX_OF(0, MIN_OF(range->start, duration));
    int64_t end = MAX_OF(0, MIN_OF(range->end, duration));
    if (step < 1 || (end - start) / step > TRACKLIST_MOST_STEPS)
        return error_set(err, ERROR_USAGE, "the step must divide the range into at most %d parts",
                         TRACKLIST_MOST_STEPS);
    if (!tracklist_prepare(timeline, range->tracks, err))
        return false;

    json_begin_object(json, NULL);
    for (size_t i = 0; i < range->tracks.len; i++) {
        const Track *track = &timeline->tracks.items[range->tracks.items[i]];
        Picker picker = {arena_new(arena), timeline, start, end, MIN_OF(step, duration)};
        json_begin_object(json, arena_printf(arena, "%u", range->tracks.items[i]));
        if (track->kind == KIND_COUNTER)
            write_levels(&picker, track, json);
        else
            write_spans(&picker, track, json);
        json_end_object(json);
        arena_free(picker.arena);
    }
    json_end_object(json);
    return true;
}
