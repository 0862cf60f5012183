/* Gathers a track's rows into lanes that can be searched by time. */
#include <math.h>

#include "base/parallel.h"
#include "serve/timeline/tracks.h"

typedef struct {
    int64_t start;
    RowId row;
} Timed;

static int compare_timed(const void *left, const void *right)
{
    const Timed *a = left;
    const Timed *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->row, b->row);
}

static Arena *arena_of(const TrackList *timeline, TrackKind kind)
{
    return timeline->prepared[kind_specs[kind].table];
}

static RowSpan rows_of(TrackList *timeline, TrackKind kind, RowId key)
{
    const KindSpec *spec = &kind_specs[kind];
    const Table *table = track_table_of(timeline, kind);
    if (spec->key_column < 0) {
        RowId *rows = ARENA_ARRAY(arena_of(timeline, kind), RowId, table->row_count);
        for (RowId row = 0; row < table->row_count; row++)
            rows[row] = row;
        return (RowSpan){rows, table->row_count};
    }
    if (!timeline->indexes[spec->table])
        timeline->indexes[spec->table] =
            index_build(arena_of(timeline, kind), table, (size_t)spec->key_column);
    return index_find(timeline->indexes[spec->table], key);
}

static RowSpan in_order_of_time(TrackList *timeline, TrackKind kind, RowSpan rows)
{
    size_t at = 0;
    for (int64_t last = 0; at < rows.len; at++) {
        int64_t start = item_start(timeline, kind, rows.rows[at]);
        if (start < last)
            break;
        last = start;
    }
    if (at == rows.len)
        return rows;

    Timed *timed = ARENA_ARRAY(arena_of(timeline, kind), Timed, rows.len);
    for (size_t i = 0; i < rows.len; i++)
        timed[i] = (Timed){item_start(timeline, kind, rows.rows[i]), rows.rows[i]};
    qsort(timed, rows.len, sizeof *timed, compare_timed);
    RowId *sorted = ARENA_ARRAY(arena_of(timeline, kind), RowId, rows.len);
    for (size_t i = 0; i < rows.len; i++)
        sorted[i] = timed[i].row;
    arena_release(arena_of(timeline, kind), timed, rows.len * sizeof *timed);
    return (RowSpan){sorted, rows.len};
}

static Lane make_lane(TrackList *timeline, TrackKind kind, RowSpan rows)
{
    /* The scheduler's tables are the largest by far, and are in order by construction. */
    if (kind != KIND_CPU && kind != KIND_STATES)
        rows = in_order_of_time(timeline, kind, rows);
    Lane lane = {rows, ARENA_ARRAY(arena_of(timeline, kind), int64_t, rows.len / LANE_STRIDE + 1)};
    for (size_t at = 0; at < rows.len; at += LANE_STRIDE)
        lane.marks[at / LANE_STRIDE] = item_start(timeline, kind, rows.rows[at]);
    return lane;
}

static void split_by_depth(TrackList *timeline, TrackKind kind, RowId model_track, Lane *lanes)
{
    const Model *model = timeline->model;
    const Placement *placement = &timeline->placements[model_track];
    RowSpan all = rows_of(timeline, kind, model_track);
    size_t ends[TRACK_MOST_DEPTH + 1] = {0};
    for (size_t i = 0; i < all.len; i++) {
        uint64_t depth = (uint64_t)slice_depth(model, all.rows[i]);
        if (depth < placement->lanes)
            ends[depth + 1]++;
    }
    for (size_t depth = 0; depth < placement->lanes; depth++)
        ends[depth + 1] += ends[depth];
    RowId *rows = ARENA_ARRAY(arena_of(timeline, kind), RowId, all.len);
    for (size_t i = 0; i < all.len; i++) {
        uint64_t depth = (uint64_t)slice_depth(model, all.rows[i]);
        if (depth < placement->lanes)
            rows[ends[depth]++] = all.rows[i];
    }
    for (size_t depth = 0, first = 0; depth < placement->lanes; first = ends[depth++]) {
        RowSpan span = {rows + first, ends[depth] - first};
        lanes[placement->first_lane + depth] = make_lane(timeline, kind, span);
    }
}

static Levels read_levels(TrackList *timeline, RowSpan rows)
{
    Arena *arena = arena_of(timeline, KIND_COUNTER);
    size_t strides = rows.len / LANE_STRIDE + 1;
    Levels levels = {ARENA_ARRAY(arena, double, rows.len), ARENA_ARRAY(arena, double, strides),
                     ARENA_ARRAY(arena, double, strides), INFINITY, -INFINITY};
    for (size_t at = 0; at < rows.len; at++) {
        double value = counter_value(timeline->model, rows.rows[at]);
        value = levels.values[at] = isfinite(value) ? value : 0;
        size_t stride = at / LANE_STRIDE;
        bool first = at % LANE_STRIDE == 0;
        levels.lows[stride] = first ? value : MIN_OF(levels.lows[stride], value);
        levels.highs[stride] = first ? value : MAX_OF(levels.highs[stride], value);
        levels.lowest = MIN_OF(levels.lowest, value);
        levels.highest = MAX_OF(levels.highest, value);
    }
    return levels;
}

static void prepare_track(TrackList *timeline, Track *track)
{
    Lane *lanes = ARENA_ARRAY(arena_of(timeline, track->kind), Lane, track->depth);
    if (kind_specs[track->kind].table == TABLE_slice) {
        for (size_t i = 0; i < track->keys.len; i++)
            split_by_depth(timeline, track->kind, track->keys.items[i], lanes);
    } else {
        RowSpan rows = rows_of(timeline, track->kind, track->keys.items[0]);
        lanes[0] = make_lane(timeline, track->kind, rows);
    }
    if (track->kind == KIND_COUNTER)
        track->levels = read_levels(timeline, lanes[0].rows);
    track->lanes = lanes;
}

typedef struct {
    TrackList *timeline;
    TrackIds tracks;
    TableId tables[TABLE_COUNT]; /* Those that the unprepared tracks are in. */
} Preparing;

static bool prepare_table(void *context, size_t index, Error *err)
{
    (void)err;
    const Preparing *preparing = context;
    for (size_t at = 0; at < preparing->tracks.len; at++) {
        Track *track = &preparing->timeline->tracks.items[preparing->tracks.items[at]];
        if (kind_specs[track->kind].table == preparing->tables[index] && !track->lanes)
            prepare_track(preparing->timeline, track);
    }
    return true;
}

bool tracklist_prepare(TrackList *timeline, TrackIds tracks, Error *err)
{
    Preparing preparing = {timeline, tracks};
    bool listed[TABLE_COUNT] = {0};
    size_t count = 0;
    pthread_mutex_lock(&timeline->lock);
    for (size_t at = 0; at < tracks.len; at++) {
        const Track *track = &timeline->tracks.items[tracks.items[at]];
        TableId table = kind_specs[track->kind].table;
        if (!track->lanes && !listed[table])
            preparing.tables[count++] = table;
        listed[table] |= !track->lanes;
    }
    bool ok = parallel_for(count, prepare_table, &preparing, err);
    pthread_mutex_unlock(&timeline->lock);
    return ok;
}

static size_t mark_count(const Lane *lane)
{
    return (lane->rows.len + LANE_STRIDE - 1) / LANE_STRIDE;
}

/* The last mark at or before `time`, but not before that of position `from`. The answer is usually
 * near, so the marks are searched in growing leaps. */
static size_t find_mark(const Lane *lane, size_t from, int64_t time)
{
    size_t marks = mark_count(lane);
    size_t mark = from / LANE_STRIDE;
    size_t leap = 1;
    for (; mark + leap < marks && lane->marks[mark + leap] <= time; leap *= 2)
        mark += leap;
    while ((leap /= 2) > 0) {
        if (mark + leap < marks && lane->marks[mark + leap] <= time)
            mark += leap;
    }
    return mark;
}

size_t lane_leap(const Lane *lane, size_t from, int64_t time, int64_t within)
{
    size_t mark = find_mark(lane, from, time);
    bool is_near =
        mark + 1 < mark_count(lane) && lane->marks[mark + 1] - lane->marks[mark] < within;
    return is_near ? (mark + 1) * LANE_STRIDE : 0;
}

size_t lane_after(const TrackList *timeline, TrackKind kind, const Lane *lane, size_t from,
                  int64_t time)
{
    size_t mark = find_mark(lane, from, time);
    size_t low = MAX_OF(from, mark * LANE_STRIDE);
    size_t high = MIN_OF((mark + 1) * LANE_STRIDE, lane->rows.len);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (item_start(timeline, kind, lane->rows.rows[middle]) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

RowId tracklist_frame_of(const Model *model, RowId slice)
{
    RowId row =
        table_lower_bound(frame_timeline_table(model), frame_timeline_column_slice_id, slice);
    bool found =
        row < frame_timeline_row_count(model) && frame_timeline_slice_id(model, row) == slice;
    return found ? row : NO_ROW;
}

bool tracklist_is_gap(const Model *model, TrackKind kind, RowId row)
{
    if (kind == KIND_CPU)
        return thread_is_idle(model, sched_utid(model, row));
    if (kind != KIND_STATES)
        return false;
    Bytes state = model_text(model, thread_state_state(model, row));
    return state.len == 1 && strchr("SIXxZ", state.ptr[0]);
}
