#include "analysis/timeline/lanes.h"

#include "base/parallel.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

enum { NO_COLUMN = -1 };

/* The columns of a kind's table. */
typedef struct {
    TableId table;
    size_t ts;
    int dur;
    int lane;   /* What tells its tracks apart. */
    int detail; /* A CPU's thread, a thread's state, a slice's depth or a counter's value. */
} Columns;

static const Columns COLUMNS[TIMELINE_KINDS] = {
    [TIMELINE_CPU] = {TABLE_sched, sched_column_ts, sched_column_dur, sched_column_cpu,
                      sched_column_utid},
    [TIMELINE_DUMPS] = {TABLE_heap_dump, heap_dump_column_ts, NO_COLUMN, heap_dump_column_upid,
                        NO_COLUMN},
    [TIMELINE_LOGS] = {TABLE_android_logs, android_logs_column_ts, NO_COLUMN, NO_COLUMN, NO_COLUMN},
    [TIMELINE_SAMPLES] = {TABLE_perf_sample, perf_sample_column_ts, NO_COLUMN,
                          perf_sample_column_utid, NO_COLUMN},
    [TIMELINE_STATES] = {TABLE_thread_state, thread_state_column_ts, thread_state_column_dur,
                         thread_state_column_utid, thread_state_column_state},
    [TIMELINE_SLICES] = {TABLE_slice, slice_column_ts, slice_column_dur, slice_column_track_id,
                         slice_column_depth},
    [TIMELINE_COUNTER] = {TABLE_counter, counter_column_ts, NO_COLUMN, counter_column_track_id,
                          counter_column_value},
};

/* Frames are slices too. */
static TimelineKind table_kind(TimelineKind kind)
{
    return timeline_holds_slices(kind) ? TIMELINE_SLICES : kind;
}

ItemTable timeline_items(const Timeline *timeline, TimelineKind kind)
{
    const Columns *columns = &COLUMNS[table_kind(kind)];
    return (ItemTable){.table = &timeline->model->store.tables[columns->table],
                       .ts_column = columns->ts,
                       .dur_column = columns->dur,
                       .origin = timeline->origin,
                       .duration = timeline->duration};
}

typedef struct {
    const Timeline *timeline;
    TimelineKind kind;
    const Columns *columns;
    const ItemTable *items;
    Lane *lanes;
    size_t lane_count;
    const TimelineTrack **tracks; /* By lane. NULL where no track shows it. */
    int64_t *last_starts;         /* By lane. */
    bool *is_unordered;           /* By lane. */
    bool *is_gap;                 /* By `detail`, for CPUs and states. */
    size_t gap_limit;
} Gatherer;

/* One block of the table. */
typedef struct {
    size_t count;
    Cell ts[BLOCK_ROWS], dur[BLOCK_ROWS], lane[BLOCK_ROWS], detail[BLOCK_ROWS];
} Batch;

static void read_column(const Gatherer *gatherer, int column, RowId first, size_t count,
                        Cell *cells)
{
    if (column != NO_COLUMN)
        table_read(gatherer->items->table, (size_t)column, first, count, cells);
}

/* Reads `lane` and `detail`. A row that no track shows gets the lane -1. */
static void read_lanes(const Gatherer *gatherer, RowId first, Batch *batch)
{
    const Timeline *timeline = gatherer->timeline;
    batch->count = MIN_OF(gatherer->items->table->row_count - first, (size_t)BLOCK_ROWS);
    read_column(gatherer, gatherer->columns->lane, first, batch->count, batch->lane);
    read_column(gatherer, gatherer->columns->detail, first, batch->count, batch->detail);
    for (size_t i = 0; i < batch->count; i++) {
        Cell lane = batch->lane[i];
        if (gatherer->kind == TIMELINE_SLICES) {
            const Placement *place = &timeline->placements[lane];
            Cell depth = batch->detail[i];
            lane =
                (uint64_t)depth < place->depth
                    ? timeline->tracks.items[place->track].first_lane + place->first_depth + depth
                    : -1;
        }
        bool is_shown = (uint64_t)lane < gatherer->lane_count && gatherer->tracks[lane];
        batch->lane[i] = is_shown ? lane : -1;
    }
}

static void append_level(const Gatherer *gatherer, Lane *lane, size_t at, Cell value)
{
    CounterUnit unit = gatherer->tracks[lane - gatherer->lanes]->unit;
    double level = lane->levels[at] = counter_unit_level(unit, cell_to_real(value));
    LaneMark *mark = &lane->marks[at / LANE_STRIDE];
    mark->low = at % LANE_STRIDE == 0 ? level : MIN_OF(mark->low, level);
    mark->high = at % LANE_STRIDE == 0 ? level : MAX_OF(mark->high, level);
    lane->lowest = at == 0 ? level : MIN_OF(lane->lowest, level);
    lane->highest = at == 0 ? level : MAX_OF(lane->highest, level);
}

static inline void append(const Gatherer *gatherer, Lane *lane, RowId row, int64_t start, Cell dur,
                          Cell detail)
{
    size_t at = lane->len++;
    lane->rows[at] = row;
    if (at % LANE_STRIDE == 0)
        lane->marks[at / LANE_STRIDE] = (LaneMark){.start = start, .busy_before = lane->busy};
    if (lane->levels) {
        append_level(gatherer, lane, at, detail);
    } else if (lane->lengths) {
        bool is_gap = (uint64_t)detail < gatherer->gap_limit && gatherer->is_gap[detail];
        int64_t length = item_length(gatherer->items, start, dur);
        lane->lengths[at] = is_gap ? LANE_GAP : (float)length;
        lane->busy = wrapping_add(lane->busy, is_gap ? 0 : length);
    }
}

static void size_lanes(const Gatherer *gatherer, Arena *arena, Batch *batch)
{
    RowId row_count = gatherer->items->table->row_count;
    for (size_t first = 0; first < row_count; first += BLOCK_ROWS) {
        read_lanes(gatherer, (RowId)first, batch);
        for (size_t i = 0; i < batch->count; i++) {
            if (batch->lane[i] >= 0)
                gatherer->lanes[batch->lane[i]].len++;
        }
    }
    for (size_t i = 0; i < gatherer->lane_count; i++) {
        size_t len = gatherer->lanes[i].len;
        Lane *lane = &gatherer->lanes[i];
        *lane = (Lane){.items = gatherer->items};
        if (len == 0)
            continue;
        lane->rows = ARENA_ARRAY(arena, RowId, len);
        lane->marks = ARENA_ARRAY(arena, LaneMark, len / LANE_STRIDE + 1);
        if (gatherer->kind == TIMELINE_COUNTER)
            lane->levels = ARENA_ARRAY(arena, double, len);
        else if (gatherer->columns->dur != NO_COLUMN)
            lane->lengths = ARENA_ARRAY(arena, float, len);
    }
}

static void fill_lanes(const Gatherer *gatherer, Batch *batch)
{
    for (size_t first = 0; first < gatherer->items->table->row_count; first += BLOCK_ROWS) {
        read_lanes(gatherer, (RowId)first, batch);
        read_column(gatherer, (int)gatherer->columns->ts, (RowId)first, batch->count, batch->ts);
        read_column(gatherer, gatherer->columns->dur, (RowId)first, batch->count, batch->dur);
        for (size_t i = 0; i < batch->count; i++) {
            Cell lane = batch->lane[i];
            if (lane < 0)
                continue;
            int64_t start = item_time(gatherer->items, batch->ts[i]);
            if (start < gatherer->last_starts[lane])
                gatherer->is_unordered[lane] = true;
            gatherer->last_starts[lane] = start;
            append(gatherer, &gatherer->lanes[lane], (RowId)(first + i), start, batch->dur[i],
                   batch->detail[i]);
        }
    }
}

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

static Cell cell_at(const Gatherer *gatherer, int column, RowId row)
{
    return column == NO_COLUMN ? 0 : table_get(gatherer->items->table, (size_t)column, row);
}

static void refill_in_order(const Gatherer *gatherer, Arena *scratch, Lane *lane)
{
    VEC(Timed) timed = {0};
    for (size_t at = 0; at < lane->len; at++)
        VEC_PUSH(scratch, &timed, (Timed){.start = lane_start(lane, at), .row = lane->rows[at]});
    VEC_SORT(&timed, compare_timed);
    lane->len = 0;
    lane->busy = 0;
    for (size_t at = 0; at < timed.len; at++) {
        RowId row = timed.items[at].row;
        append(gatherer, lane, row, timed.items[at].start,
               cell_at(gatherer, gatherer->columns->dur, row),
               cell_at(gatherer, gatherer->columns->detail, row));
    }
    VEC_RELEASE(scratch, &timed);
}

static const char *const ASLEEP[] = {"S", "I", "X", "x", "Z"};

bool timeline_is_asleep(const Model *model, StrId state)
{
    for (size_t i = 0; i < COUNT_OF(ASLEEP); i++) {
        if (bytes_is(model_text(model, state), ASLEEP[i]))
            return true;
    }
    return false;
}

static void list_gaps(Gatherer *gatherer, Arena *scratch)
{
    const Model *model = gatherer->timeline->model;
    if (gatherer->kind == TIMELINE_CPU) {
        gatherer->gap_limit = thread_row_count(model);
        gatherer->is_gap = ARENA_ARRAY(scratch, bool, gatherer->gap_limit);
        for (Utid utid = 0; utid < gatherer->gap_limit; utid++)
            gatherer->is_gap[utid] = thread_is_idle(model, utid) == 1;
    } else if (gatherer->kind == TIMELINE_STATES) {
        gatherer->gap_limit = strpool_id_limit(model->store.strings);
        gatherer->is_gap = ARENA_ARRAY(scratch, bool, gatherer->gap_limit);
        for (size_t i = 0; i < COUNT_OF(ASLEEP); i++)
            gatherer->is_gap[model_find(model, ASLEEP[i]).index] = true;
    }
}

static void list_tracks(Gatherer *gatherer, Arena *scratch)
{
    const Timeline *timeline = gatherer->timeline;
    VEC(const TimelineTrack *) by_lane = {0};
    for (size_t i = 0; i < timeline->tracks.len; i++) {
        const TimelineTrack *track = &timeline->tracks.items[i];
        if (table_kind(track->kind) != gatherer->kind)
            continue;
        VEC_EXTEND_TO(scratch, &by_lane, (size_t)track->first_lane + track->depth);
        for (size_t depth = 0; depth < track->depth; depth++)
            by_lane.items[track->first_lane + depth] = track;
    }
    gatherer->tracks = by_lane.items;
    gatherer->lane_count = by_lane.len;
}

/* The key is a TimelineKind. */
static bool build_lanes(DerivedBuild *build, Error *err)
{
    (void)err;
    Gatherer gatherer = {.timeline = timeline_of(build->model)};
    memcpy(&gatherer.kind, build->key.ptr, sizeof gatherer.kind);
    gatherer.columns = &COLUMNS[gatherer.kind];
    ItemTable *items = ARENA_NEW(build->arena, ItemTable);
    *items = timeline_items(gatherer.timeline, gatherer.kind);
    gatherer.items = items;
    list_tracks(&gatherer, build->scratch);
    list_gaps(&gatherer, build->scratch);
    gatherer.lanes = ARENA_ARRAY(build->arena, Lane, gatherer.lane_count);
    gatherer.last_starts = ARENA_ARRAY(build->scratch, int64_t, gatherer.lane_count);
    gatherer.is_unordered = ARENA_ARRAY(build->scratch, bool, gatherer.lane_count);

    Batch *batch = ARENA_NEW(build->scratch, Batch);
    size_lanes(&gatherer, build->arena, batch);
    fill_lanes(&gatherer, batch);
    for (size_t i = 0; i < gatherer.lane_count; i++) {
        if (gatherer.is_unordered[i])
            refill_in_order(&gatherer, build->scratch, &gatherer.lanes[i]);
    }
    build->result.value = gatherer.lanes;
    return true;
}

static const Derivation table_lanes = {.build = build_lanes, .needs = {&timeline_layout}};

static const Lane *lanes_of_table(const Timeline *timeline, TimelineKind kind)
{
    DerivedRequest request = {.derivation = &table_lanes,
                              .key = {(const uint8_t *)&kind, sizeof kind}};
    return derived_need(timeline->model, request)->value;
}

const Lane *timeline_lanes(const Timeline *timeline, const TimelineTrack *track)
{
    return lanes_of_table(timeline, table_kind(track->kind)) + track->first_lane;
}

typedef struct {
    const Timeline *timeline;
    TimelineKind kinds[TIMELINE_KINDS];
} Preparing;

static bool prepare_table(void *context, size_t index, Error *err)
{
    (void)err;
    const Preparing *preparing = context;
    lanes_of_table(preparing->timeline, preparing->kinds[index]);
    return true;
}

bool timeline_prepare(const Timeline *timeline, TrackIds tracks, Error *err)
{
    Preparing preparing = {.timeline = timeline};
    bool is_listed[TIMELINE_KINDS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < tracks.len; i++) {
        TimelineKind kind = table_kind(timeline->tracks.items[tracks.items[i]].kind);
        if (!is_listed[kind])
            preparing.kinds[count++] = kind;
        is_listed[kind] = true;
    }
    return parallel_for(count, prepare_table, &preparing, err);
}

static size_t mark_count(const Lane *lane)
{
    return (lane->len + LANE_STRIDE - 1) / LANE_STRIDE;
}

/* The last mark at or before `time`, but not before that of position `from`. The answer is usually
 * near, so the marks are searched in growing leaps. */
static size_t find_mark(const Lane *lane, size_t from, int64_t time)
{
    size_t marks = mark_count(lane);
    size_t mark = from / LANE_STRIDE;
    size_t leap = 1;
    for (; mark + leap < marks && lane->marks[mark + leap].start <= time; leap *= 2)
        mark += leap;
    while ((leap /= 2) > 0) {
        if (mark + leap < marks && lane->marks[mark + leap].start <= time)
            mark += leap;
    }
    return mark;
}

size_t lane_leap(const Lane *lane, size_t from, int64_t time, int64_t within)
{
    size_t mark = find_mark(lane, from, time);
    bool is_near = mark + 1 < mark_count(lane) &&
                   lane->marks[mark + 1].start - lane->marks[mark].start < within;
    return is_near ? (mark + 1) * LANE_STRIDE : 0;
}

size_t lane_after(const Lane *lane, size_t from, int64_t time)
{
    size_t mark = find_mark(lane, from, time);
    size_t low = MAX_OF(from, mark * LANE_STRIDE);
    size_t high = MIN_OF((mark + 1) * LANE_STRIDE, lane->len);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lane_start(lane, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double add_lengths(const Lane *lane, size_t at, size_t end)
{
    double sum = 0;
    for (; at < end; at++)
        sum += MAX_OF(lane->lengths[at], 0);
    return sum;
}

double lane_busy(const Lane *lane, size_t at, size_t end)
{
    size_t first = (at + LANE_STRIDE - 1) / LANE_STRIDE;
    size_t last = MIN_OF(end, lane->len - 1) / LANE_STRIDE;
    if (first >= last)
        return add_lengths(lane, at, end);
    int64_t between = wrapping_sub(lane->marks[last].busy_before, lane->marks[first].busy_before);
    return add_lengths(lane, at, first * LANE_STRIDE) + (double)between +
           add_lengths(lane, last * LANE_STRIDE, end);
}

void lane_extremes(const Lane *lane, size_t at, size_t end, double *low, double *high)
{
    *low = *high = lane->levels[at];
    while (at < end) {
        const LaneMark *mark = &lane->marks[at / LANE_STRIDE];
        bool whole = at % LANE_STRIDE == 0 && end - at >= LANE_STRIDE;
        *low = MIN_OF(*low, whole ? mark->low : lane->levels[at]);
        *high = MAX_OF(*high, whole ? mark->high : lane->levels[at]);
        at += whole ? LANE_STRIDE : 1;
    }
}

RowId timeline_frame_of(const Model *model, RowId slice)
{
    RowId row =
        table_lower_bound(frame_timeline_table(model), frame_timeline_column_slice_id, slice);
    bool found =
        row < frame_timeline_row_count(model) && frame_timeline_slice_id(model, row) == slice;
    return found ? row : NO_ROW;
}
