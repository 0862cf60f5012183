#include "analysis/timeline/lanes.h"

#include <assert.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

enum { NO_COLUMN = -1 };

// clang-format off
#define LANE_HEAD_COLUMNS(X, T) \
    X(T, len,     Int,  COL_PLAIN, "") \
    X(T, lowest,  Real, COL_PLAIN, "") \
    X(T, highest, Real, COL_PLAIN, "")
// clang-format on

TABLE_DECLARE(lane_head, LaneHead, LANE_HEAD_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(lane_head, LANE_HEAD_COLUMNS, "A row for each lane of a track, from the top")
TABLE_DEFINE(lane_item, LANE_ITEM_COLUMNS, "")
TABLE_DEFINE(lane_mark, LANE_MARK_COLUMNS, "")

enum { TABLE_OF_HEADS, TABLE_OF_ITEMS, TABLE_OF_MARKS };

/* The columns of a kind's table. */
typedef struct {
    TableId table; /* For states, the derived table stands in for this. */
    size_t ts;
    int dur;
    int key; /* What tells its tracks apart. */
    int name;
} Columns;

static const Columns COLUMNS[TIMELINE_KINDS] = {
    [TIMELINE_CPU] = {TABLE_sched, sched_column_ts, sched_column_dur, sched_column_cpu,
                      sched_column_utid},
    [TIMELINE_DUMPS] = {TABLE_heap_dump, heap_dump_column_ts, NO_COLUMN, heap_dump_column_upid,
                        NO_COLUMN},
    [TIMELINE_LOGS] = {TABLE_android_logs, android_logs_column_ts, NO_COLUMN, NO_COLUMN, NO_COLUMN},
    [TIMELINE_SAMPLES] = {TABLE_perf_sample, perf_sample_column_ts, NO_COLUMN,
                          perf_sample_column_utid, NO_COLUMN},
    [TIMELINE_STATES] = {TABLE_thread_state, sonde_thread_state_column_ts,
                         sonde_thread_state_column_dur, sonde_thread_state_column_utid,
                         sonde_thread_state_column_state},
    [TIMELINE_SLICES] = {TABLE_slice, slice_column_ts, slice_column_dur, slice_column_track_id,
                         slice_column_name},
    [TIMELINE_COUNTER] = {TABLE_counter, counter_column_ts, NO_COLUMN, counter_column_track_id,
                          NO_COLUMN},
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
                       .name_column = columns->name,
                       .origin = timeline->origin,
                       .duration = timeline->duration};
}

int64_t item_open_duration(const ItemTable *items, RowId row, int64_t start)
{
    if (items->table == sched_table(items->model)) {
        const Index *cpus = derived_index(items->model, items->table, sched_column_cpu);
        if (index_find_last(cpus, sched_cpu(items->model, row)) != row)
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
    Arena *scratch;
    const Timeline *timeline;
    const TimelineTrack *track;
    const ItemTable *items;
    Table *heads, *entries, *marks;
} Gatherer;

static RowSpan rows_of(const Gatherer *gatherer, RowId key)
{
    const Index *index = index_of(gatherer->timeline, gatherer->track->kind);
    if (index)
        return index_find(index, key);
    RowId count = gatherer->items->table->row_count;
    RowId *rows = ARENA_ARRAY(gatherer->scratch, RowId, count);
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
    RowId *sorted = ARENA_ARRAY(gatherer->scratch, RowId, rows.len);
    for (size_t i = 0; i < rows.len; i++)
        sorted[i] = timed[i].row;
    return (RowSpan){sorted, rows.len};
}

static const char *const ASLEEP[] = {"S", "I", "X", "x", "Z"};

/* An item is a gap if `is_gap` is true of the cell that names it. */
typedef struct {
    bool *is_gap;
    size_t limit; /* Of the cells. Zero where there are no gaps. */
} GapTest;

static GapTest gap_test(const Gatherer *gatherer)
{
    const Model *model = gatherer->timeline->model;
    GapTest test = {0};
    if (gatherer->track->kind == TIMELINE_CPU) {
        test.limit = thread_row_count(model);
        test.is_gap = ARENA_ARRAY(gatherer->scratch, bool, test.limit);
        for (Utid utid = 0; utid < test.limit; utid++)
            test.is_gap[utid] = thread_is_idle(model, utid) == 1;
    } else if (gatherer->track->kind == TIMELINE_STATES) {
        test.limit = strpool_id_limit(model->store.strings);
        test.is_gap = ARENA_ARRAY(gatherer->scratch, bool, test.limit);
        for (size_t i = 0; i < COUNT_OF(ASLEEP); i++)
            test.is_gap[model_find(model, ASLEEP[i]).index] = true;
    }
    return test;
}

static void add_mark(const Gatherer *gatherer, RowId first, int64_t busy_before, RowId longest)
{
    LaneMark mark = {.start = item_start(gatherer->items, first),
                     .busy_before = busy_before,
                     .drawn_row = longest};
    if (longest != NO_ROW) {
        DrawnItem drawn = item_as_drawn(gatherer->items, longest);
        mark.drawn_after = drawn.start - mark.start;
        mark.drawn_dur = drawn.dur;
        mark.drawn_name = drawn.name;
    }
    lane_mark_append(gatherer->marks, &mark);
}

static LaneHead add_lengths_of(const Gatherer *gatherer, RowSpan rows)
{
    const ItemTable items = *gatherer->items;
    GapTest gaps = gap_test(gatherer);
    int64_t busy = 0;
    for (size_t first = 0; first < rows.len; first += LANE_STRIDE) {
        int64_t busy_before = busy, longest_length = LANE_GAP;
        RowId longest = NO_ROW;
        for (size_t at = first; at < MIN_OF(first + LANE_STRIDE, rows.len); at++) {
            RowId row = rows.rows[at];
            Cell cell = gaps.limit ? item_name_cell(&items, row) : 0;
            bool is_gap = (uint64_t)cell < gaps.limit && gaps.is_gap[cell];
            int64_t length = items.dur_column == NO_COLUMN
                                 ? 0
                                 : table_get(items.table, (size_t)items.dur_column, row);
            /* Only the odd item needs its start to be read. */
            if (UNLIKELY((uint64_t)length > (uint64_t)items.duration))
                length = item_duration(&items, row, item_start(&items, row));
            length = is_gap ? LANE_GAP : length;
            lane_item_append(gatherer->entries, &(LaneItem){.source = row, .length = length});
            busy = wrapping_add(busy, MAX_OF(length, 0));
            longest = length > longest_length ? row : longest;
            longest_length = MAX_OF(longest_length, length);
        }
        add_mark(gatherer, rows.rows[first], busy_before, longest);
    }
    return (LaneHead){.len = (int64_t)rows.len};
}

/* Where no rise can be known, as at the last value or a reset, the rate `before` it goes on. */
static double rate_at(const ItemTable *items, RowSpan rows, size_t at, double before)
{
    if (at + 1 == rows.len)
        return before;
    RowId row = rows.rows[at], next = rows.rows[at + 1];
    double rise = counter_value(items->model, next) - counter_value(items->model, row);
    int64_t time = item_start(items, next) - item_start(items, row);
    return time > 0 && rise >= 0 ? rise * NS_PER_SECOND / (double)time : before;
}

static LaneHead add_levels_of(const Gatherer *gatherer, RowSpan rows)
{
    const ItemTable *items = gatherer->items;
    CounterUnit unit = gatherer->track->unit;
    LaneHead head = {.len = (int64_t)rows.len};
    LaneMark mark = {0};
    double level = 0;
    for (size_t at = 0; at < rows.len; at++) {
        RowId row = rows.rows[at];
        level = counter_unit_level(unit, unit.is_rate ? rate_at(items, rows, at, level)
                                                      : counter_value(items->model, row));
        lane_item_append(gatherer->entries, &(LaneItem){.source = row, .level = level});
        if (at % LANE_STRIDE == 0)
            mark = (LaneMark){.start = item_start(items, row), .low = level, .high = level};
        mark.low = MIN_OF(mark.low, level);
        mark.high = MAX_OF(mark.high, level);
        if ((at + 1) % LANE_STRIDE == 0 || at + 1 == rows.len)
            lane_mark_append(gatherer->marks, &mark);
        head.lowest = at == 0 ? level : MIN_OF(head.lowest, level);
        head.highest = at == 0 ? level : MAX_OF(head.highest, level);
    }
    return head;
}

static void add_lane(const Gatherer *gatherer, RowSpan rows)
{
    TimelineKind kind = gatherer->track->kind;
    /* The scheduler's tables are the largest by far, and are in order by construction. */
    if (kind != TIMELINE_CPU && kind != TIMELINE_STATES)
        rows = in_order_of_time(gatherer, rows);
    LaneHead head =
        kind == TIMELINE_COUNTER ? add_levels_of(gatherer, rows) : add_lengths_of(gatherer, rows);
    lane_head_append(gatherer->heads, &head);
}

static void split_by_depth(const Gatherer *gatherer, RowId model_track)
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
    RowId *rows = ARENA_ARRAY(gatherer->scratch, RowId, all.len);
    for (size_t i = 0; i < all.len; i++) {
        uint64_t depth = (uint64_t)slice_depth(model, all.rows[i]);
        if (depth < placement->depth)
            rows[ends[depth]++] = all.rows[i];
    }
    for (size_t depth = 0, first = 0; depth < placement->depth; first = ends[depth++])
        add_lane(gatherer, (RowSpan){rows + first, ends[depth] - first});
}

static size_t mark_count(const Lane *lane)
{
    return (lane->len + LANE_STRIDE - 1) / LANE_STRIDE;
}

/* The key is the track's id. */
static const TimelineTrack *track_of(const DerivedBuild *build)
{
    return &timeline_of(build->model)->tracks.items[load_le32(build->key.ptr)];
}

static void describe_lanes(DerivedBuild *build)
{
    Table *const *tables = build->result.tables;
    ItemTable *items = ARENA_NEW(build->arena, ItemTable);
    *items = timeline_items(timeline_of(build->model), track_of(build)->kind);
    Lane *lanes = ARENA_ARRAY(build->arena, Lane, tables[TABLE_OF_HEADS]->row_count);
    RowId first_entry = 0, first_mark = 0;
    for (RowId depth = 0; depth < tables[TABLE_OF_HEADS]->row_count; depth++) {
        LaneHead head = lane_head_row(tables[TABLE_OF_HEADS], depth);
        lanes[depth] = (Lane){.items = items,
                              .len = (size_t)head.len,
                              .entries = tables[TABLE_OF_ITEMS],
                              .marks = tables[TABLE_OF_MARKS],
                              .first_entry = first_entry,
                              .first_mark = first_mark,
                              .lowest = head.lowest,
                              .highest = head.highest};
        first_entry += (RowId)head.len;
        first_mark += (RowId)mark_count(&lanes[depth]);
    }
    build->result.value = lanes;
}

static bool build_lanes(DerivedBuild *build, Error *err)
{
    (void)err;
    const Timeline *timeline = timeline_of(build->model);
    const TimelineTrack *track = track_of(build);
    ItemTable items = timeline_items(timeline, track->kind);
    Gatherer gatherer = {.scratch = build->scratch,
                         .timeline = timeline,
                         .track = track,
                         .items = &items,
                         .heads = build->result.tables[TABLE_OF_HEADS],
                         .entries = build->result.tables[TABLE_OF_ITEMS],
                         .marks = build->result.tables[TABLE_OF_MARKS]};
    if (timeline_holds_slices(track->kind)) {
        for (size_t i = 0; i < track->keys.len; i++)
            split_by_depth(&gatherer, track->keys.items[i]);
    } else {
        add_lane(&gatherer, rows_of(&gatherer, track->keys.items[0]));
    }
    assert(gatherer.heads->row_count == track->depth);
    describe_lanes(build);
    return true;
}

static const Derivation track_lanes = {
    .build = build_lanes,
    .needs = {&timeline_layout, &thread_states_derived},
    .specs = {&lane_head_spec, &lane_item_spec, &lane_mark_spec},
    .cached = {.name = "timeline lanes", .from_tables = describe_lanes}};

const Lane *timeline_lanes(const Timeline *timeline, const TimelineTrack *track)
{
    uint32_t id = (uint32_t)(track - timeline->tracks.items);
    DerivedRequest request = {.derivation = &track_lanes, .key = {(const uint8_t *)&id, sizeof id}};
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

static int64_t mark_start(const Lane *lane, size_t mark)
{
    return lane_start(lane, mark * LANE_STRIDE);
}

/* The last mark at or before `time`, but not before that of position `from`. The answer is usually
 * near, so the marks are searched in growing leaps. */
static size_t find_mark(const Lane *lane, size_t from, int64_t time)
{
    size_t marks = mark_count(lane);
    size_t mark = from / LANE_STRIDE;
    size_t leap = 1;
    for (; mark + leap < marks && mark_start(lane, mark + leap) <= time; leap *= 2)
        mark += leap;
    while ((leap /= 2) > 0) {
        if (mark + leap < marks && mark_start(lane, mark + leap) <= time)
            mark += leap;
    }
    return mark;
}

size_t lane_leap(const Lane *lane, size_t from, int64_t time, int64_t within)
{
    size_t mark = find_mark(lane, from, time);
    bool is_near =
        mark + 1 < mark_count(lane) && mark_start(lane, mark + 1) - mark_start(lane, mark) < within;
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
    while (at < lane->len && lane_row(lane, at) != row)
        at++;
    return at;
}

DrawnItem lane_longest_at_mark(const Lane *lane, size_t at)
{
    LaneMark mark = lane_mark_row(lane->marks, lane->first_mark + (RowId)(at / LANE_STRIDE));
    return (DrawnItem){mark.drawn_row, mark.start + mark.drawn_after, mark.drawn_dur,
                       mark.drawn_name};
}

static double add_lengths(const Lane *lane, size_t at, size_t end)
{
    double sum = 0;
    for (; at < end; at++)
        sum += (double)MAX_OF(lane_length(lane, at), 0);
    return sum;
}

double lane_busy(const Lane *lane, size_t at, size_t end)
{
    size_t first = (at + LANE_STRIDE - 1) / LANE_STRIDE;
    size_t last = MIN_OF(end, lane->len - 1) / LANE_STRIDE;
    if (first >= last)
        return add_lengths(lane, at, end);
    int64_t between =
        wrapping_sub(lane_mark_busy_before(lane->marks, lane->first_mark + (RowId)last),
                     lane_mark_busy_before(lane->marks, lane->first_mark + (RowId)first));
    return add_lengths(lane, at, first * LANE_STRIDE) + (double)between +
           add_lengths(lane, last * LANE_STRIDE, end);
}

void lane_extremes(const Lane *lane, size_t at, size_t end, double *low, double *high)
{
    *low = *high = lane_level(lane, at);
    while (at < end) {
        RowId mark = lane->first_mark + (RowId)(at / LANE_STRIDE);
        bool whole = at % LANE_STRIDE == 0 && end - at >= LANE_STRIDE;
        *low = MIN_OF(*low, whole ? lane_mark_low(lane->marks, mark) : lane_level(lane, at));
        *high = MAX_OF(*high, whole ? lane_mark_high(lane->marks, mark) : lane_level(lane, at));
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
