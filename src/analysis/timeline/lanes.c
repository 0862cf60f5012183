#include "analysis/timeline/lanes.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

enum { NO_COLUMN = -1 };

/* The columns of a kind's table. */
typedef struct {
    TableId table; /* For states, the derived table stands in for this. */
    size_t ts;
    int dur;
    int key; /* What tells its tracks apart. */
} Columns;

static const Columns COLUMNS[TIMELINE_KINDS] = {
    [TIMELINE_CPU] = {TABLE_sched, sched_column_ts, sched_column_dur, sched_column_cpu},
    [TIMELINE_DUMPS] = {TABLE_heap_dump, heap_dump_column_ts, NO_COLUMN, heap_dump_column_upid},
    [TIMELINE_LOGS] = {TABLE_android_logs, android_logs_column_ts, NO_COLUMN, NO_COLUMN},
    [TIMELINE_SAMPLES] = {TABLE_perf_sample, perf_sample_column_ts, NO_COLUMN,
                          perf_sample_column_utid},
    [TIMELINE_STATES] = {TABLE_thread_state, sonde_thread_state_column_ts,
                         sonde_thread_state_column_dur, sonde_thread_state_column_utid},
    [TIMELINE_SLICES] = {TABLE_slice, slice_column_ts, slice_column_dur, slice_column_track_id},
    [TIMELINE_COUNTER] = {TABLE_counter, counter_column_ts, NO_COLUMN, counter_column_track_id},
};

/* Frames are slices too. */
static TimelineKind table_kind(TimelineKind kind)
{
    return timeline_holds_slices(kind) ? TIMELINE_SLICES : kind;
}

ItemTable timeline_items(const Timeline *timeline, TimelineKind kind)
{
    const Columns *columns = &COLUMNS[table_kind(kind)];
    const Model *model = timeline->model;
    return (ItemTable){.model = model,
                       .table = kind == TIMELINE_STATES ? thread_states_of(model)
                                                        : &model->store.tables[columns->table],
                       .ts_column = columns->ts,
                       .dur_column = columns->dur,
                       .origin = timeline->origin,
                       .duration = timeline->duration};
}

int64_t item_open_duration(const ItemTable *items, RowId row, int64_t start)
{
    if (items->table == sched_table(items->model)) {
        const Index *cpus = derived_index(items->model, items->table, sched_column_cpu);
        RowSpan runs = index_find(cpus, sched_cpu(items->model, row));
        if (runs.rows[runs.len - 1] != row)
            return 0;
    }
    return items->duration - start;
}

/* NULL for a table that has only one track. */
static const Index *index_of(const Timeline *timeline, TimelineKind kind)
{
    int column = COLUMNS[table_kind(kind)].key;
    if (column == NO_COLUMN)
        return NULL;
    return derived_index(timeline->model, timeline_items(timeline, kind).table, (size_t)column);
}

typedef struct {
    Arena *arena, *scratch;
    const Timeline *timeline;
    const TimelineTrack *track;
    const ItemTable *items;
} Gatherer;

static RowSpan rows_of(const Gatherer *gatherer, RowId key)
{
    const Index *index = index_of(gatherer->timeline, gatherer->track->kind);
    if (index)
        return index_find(index, key);
    RowId count = gatherer->items->table->row_count;
    RowId *rows = ARENA_ARRAY(gatherer->arena, RowId, count);
    for (RowId row = 0; row < count; row++)
        rows[row] = row;
    return (RowSpan){rows, count};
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

static RowSpan in_order_of_time(const Gatherer *gatherer, RowSpan rows)
{
    size_t at = 0;
    for (int64_t last = 0; at < rows.len; at++) {
        int64_t start = item_start(gatherer->items, rows.rows[at]);
        if (start < last)
            break;
        last = start;
    }
    if (at == rows.len)
        return rows;

    Timed *timed = ARENA_ARRAY(gatherer->scratch, Timed, rows.len);
    for (size_t i = 0; i < rows.len; i++)
        timed[i] = (Timed){.start = item_start(gatherer->items, rows.rows[i]), .row = rows.rows[i]};
    qsort(timed, rows.len, sizeof *timed, compare_timed);
    RowId *sorted = ARENA_ARRAY(gatherer->arena, RowId, rows.len);
    for (size_t i = 0; i < rows.len; i++)
        sorted[i] = timed[i].row;
    return (RowSpan){sorted, rows.len};
}

static const char *const ASLEEP[] = {"S", "I", "X", "x", "Z"};

/* An item is a gap if `is_gap` is true of its cell in `column`. */
typedef struct {
    size_t column;
    bool *is_gap;
    size_t limit; /* Of the cells. Zero where there are no gaps. */
} GapTest;

static GapTest gap_test(const Gatherer *gatherer)
{
    const Model *model = gatherer->timeline->model;
    GapTest test = {0};
    if (gatherer->track->kind == TIMELINE_CPU) {
        test = (GapTest){.column = sched_column_utid, .limit = thread_row_count(model)};
        test.is_gap = ARENA_ARRAY(gatherer->scratch, bool, test.limit);
        for (Utid utid = 0; utid < test.limit; utid++)
            test.is_gap[utid] = thread_is_idle(model, utid) == 1;
    } else if (gatherer->track->kind == TIMELINE_STATES) {
        test = (GapTest){.column = sonde_thread_state_column_state,
                         .limit = strpool_id_limit(model->store.strings)};
        test.is_gap = ARENA_ARRAY(gatherer->scratch, bool, test.limit);
        for (size_t i = 0; i < COUNT_OF(ASLEEP); i++)
            test.is_gap[model_find(model, ASLEEP[i]).index] = true;
    }
    return test;
}

static void read_lengths(const Gatherer *gatherer, Lane *lane)
{
    const ItemTable items = *gatherer->items;
    GapTest gaps = gap_test(gatherer);
    lane->lengths = ARENA_ARRAY(gatherer->arena, float, lane->len);
    int64_t busy = 0;
    for (size_t at = 0; at < lane->len; at++) {
        RowId row = lane->rows[at];
        if (at % LANE_STRIDE == 0)
            lane->marks[at / LANE_STRIDE].busy_before = busy;
        Cell cell = gaps.limit ? table_get(items.table, gaps.column, row) : 0;
        bool is_gap = (uint64_t)cell < gaps.limit && gaps.is_gap[cell];
        /* Only the odd item needs its start to be read. */
        int64_t length = table_get(items.table, (size_t)items.dur_column, row);
        if (UNLIKELY((uint64_t)length > (uint64_t)items.duration))
            length = item_duration(&items, row, item_start(&items, row));
        lane->lengths[at] = is_gap ? LANE_GAP : (float)length;
        busy = wrapping_add(busy, is_gap ? 0 : length);
    }
}

/* Where no rise can be known, as at the last value or a reset, the rate before it goes on. */
static double rate_at(const Model *model, const Lane *lane, size_t at)
{
    double before = at > 0 ? lane->levels[at - 1] : 0;
    if (at + 1 == lane->len)
        return before;
    double rise = counter_value(model, lane->rows[at + 1]) - counter_value(model, lane->rows[at]);
    int64_t time = lane_start(lane, at + 1) - lane_start(lane, at);
    return time > 0 && rise >= 0 ? rise * NS_PER_SECOND / (double)time : before;
}

static void read_levels(const Gatherer *gatherer, Lane *lane)
{
    const Model *model = gatherer->timeline->model;
    lane->levels = ARENA_ARRAY(gatherer->arena, double, lane->len);
    for (size_t at = 0; at < lane->len; at++) {
        double value = gatherer->track->unit.is_rate ? rate_at(model, lane, at)
                                                     : counter_value(model, lane->rows[at]);
        double level = lane->levels[at] = counter_unit_level(gatherer->track->unit, value);
        LaneMark *mark = &lane->marks[at / LANE_STRIDE];
        mark->low = at % LANE_STRIDE == 0 ? level : MIN_OF(mark->low, level);
        mark->high = at % LANE_STRIDE == 0 ? level : MAX_OF(mark->high, level);
        lane->lowest = at == 0 ? level : MIN_OF(lane->lowest, level);
        lane->highest = at == 0 ? level : MAX_OF(lane->highest, level);
    }
}

static Lane make_lane(const Gatherer *gatherer, RowSpan rows)
{
    TimelineKind kind = gatherer->track->kind;
    /* The scheduler's tables are the largest by far, and are in order by construction. */
    if (kind != TIMELINE_CPU && kind != TIMELINE_STATES)
        rows = in_order_of_time(gatherer, rows);
    Lane lane = {.items = gatherer->items,
                 .rows = rows.rows,
                 .len = rows.len,
                 .marks = ARENA_ARRAY(gatherer->arena, LaneMark, rows.len / LANE_STRIDE + 1)};
    for (size_t at = 0; at < rows.len; at += LANE_STRIDE)
        lane.marks[at / LANE_STRIDE].start = item_start(gatherer->items, rows.rows[at]);
    if (kind == TIMELINE_COUNTER)
        read_levels(gatherer, &lane);
    else if (gatherer->items->dur_column != NO_COLUMN)
        read_lengths(gatherer, &lane);
    return lane;
}

static void split_by_depth(const Gatherer *gatherer, RowId model_track, Lane *lanes)
{
    const Model *model = gatherer->timeline->model;
    const Placement *placement = &gatherer->timeline->placements[model_track];
    RowSpan all = rows_of(gatherer, model_track);
    size_t ends[TIMELINE_MOST_DEPTH + 1] = {0};
    for (size_t i = 0; i < all.len; i++) {
        uint64_t depth = (uint64_t)slice_depth(model, all.rows[i]);
        if (depth < placement->depth)
            ends[depth + 1]++;
    }
    for (size_t depth = 0; depth < placement->depth; depth++)
        ends[depth + 1] += ends[depth];
    RowId *rows = ARENA_ARRAY(gatherer->arena, RowId, all.len);
    for (size_t i = 0; i < all.len; i++) {
        uint64_t depth = (uint64_t)slice_depth(model, all.rows[i]);
        if (depth < placement->depth)
            rows[ends[depth]++] = all.rows[i];
    }
    for (size_t depth = 0, first = 0; depth < placement->depth; first = ends[depth++])
        lanes[placement->first_depth + depth] =
            make_lane(gatherer, (RowSpan){rows + first, ends[depth] - first});
}

/* The context is the track. */
static bool build_lanes(DerivedBuild *build, Error *err)
{
    (void)err;
    const Timeline *timeline = timeline_of(build->model);
    const TimelineTrack *track = build->context;
    ItemTable *items = ARENA_NEW(build->arena, ItemTable);
    *items = timeline_items(timeline, track->kind);
    Gatherer gatherer = {.arena = build->arena,
                         .scratch = build->scratch,
                         .timeline = timeline,
                         .track = track,
                         .items = items};
    Lane *lanes = ARENA_ARRAY(build->arena, Lane, track->depth);
    if (timeline_holds_slices(track->kind)) {
        for (size_t i = 0; i < track->keys.len; i++)
            split_by_depth(&gatherer, track->keys.items[i], lanes);
    } else {
        lanes[0] = make_lane(&gatherer, rows_of(&gatherer, track->keys.items[0]));
    }
    build->result.value = lanes;
    return true;
}

static const Derivation track_lanes = {.build = build_lanes,
                                       .needs = {&timeline_layout, &thread_states_derived}};

const Lane *timeline_lanes(const Timeline *timeline, const TimelineTrack *track)
{
    size_t id = (size_t)(track - timeline->tracks.items);
    DerivedRequest request = {
        .derivation = &track_lanes, .key = {(const uint8_t *)&id, sizeof id}, .context = track};
    return derived_need(timeline->model, request)->value;
}

/* The first jobs each index a table, and the rest each build a track. */
typedef struct {
    const Timeline *timeline;
    TimelineKind kinds[TIMELINE_KINDS];
    size_t kind_count;
    TrackIds tracks;
} Preparing;

static bool prepare(void *context, size_t job, Error *err)
{
    (void)err;
    const Preparing *preparing = context;
    const Timeline *timeline = preparing->timeline;
    if (job < preparing->kind_count)
        index_of(timeline, preparing->kinds[job]);
    else
        timeline_lanes(
            timeline,
            &timeline->tracks.items[preparing->tracks.items[job - preparing->kind_count]]);
    return true;
}

bool timeline_prepare(const Timeline *timeline, TrackIds tracks, Error *err)
{
    Preparing preparing = {.timeline = timeline, .tracks = tracks};
    bool is_listed[TIMELINE_KINDS] = {0};
    for (size_t i = 0; i < tracks.len; i++) {
        TimelineKind kind = table_kind(timeline->tracks.items[tracks.items[i]].kind);
        if (!is_listed[kind])
            preparing.kinds[preparing.kind_count++] = kind;
        is_listed[kind] = true;
    }
    return parallel_for(preparing.kind_count + tracks.len, prepare, &preparing, err);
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

size_t lane_find(const Lane *lane, RowId row)
{
    size_t at = lane_after(lane, 0, item_start(lane->items, row) - 1);
    while (at < lane->len && lane->rows[at] != row)
        at++;
    return at;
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
