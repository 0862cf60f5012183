/* The rows of each track, gathered into lanes that can be searched by time. Those of a track
 * are a derived value, built when it is first shown. */
#pragma once

#include "analysis/facts/thread_states.h"
#include "analysis/timeline/timeline.h"

/* The table that a kind of track takes its items from. */
typedef struct {
    const Model *model;
    const Table *table;
    size_t ts_column;
    int dur_column;  /* -1 for instants. */
    int name_column; /* What names an item: its thread, state or text. -1 if only its row does. */
    int64_t origin, duration;
} ItemTable;

ItemTable timeline_items(const Timeline *timeline, TimelineKind kind);

/* Times are kept within the recording. */
static inline int64_t item_start(const ItemTable *items, RowId row)
{
    Cell ts = table_get(items->table, items->ts_column, row);
    uint64_t start = ts < items->origin ? 0 : (uint64_t)ts - (uint64_t)items->origin;
    return (int64_t)MIN_OF(start, (uint64_t)items->duration);
}

/* Of a row without an end. It lasts to the end of the recording, unless its CPU went on to other
 * threads: then the end was lost, and as in sonde_thread_state nothing is counted. */
int64_t item_open_duration(const ItemTable *items, RowId row, int64_t start);

static inline int64_t item_duration(const ItemTable *items, RowId row, int64_t start)
{
    if (items->dur_column < 0)
        return 0;
    Cell dur = table_get(items->table, (size_t)items->dur_column, row);
    return dur < 0 ? item_open_duration(items, row, start) : MIN_OF(dur, items->duration - start);
}

static inline Cell item_name_cell(const ItemTable *items, RowId row)
{
    return items->name_column < 0 ? 0 : table_get(items->table, (size_t)items->name_column, row);
}

/* All that is needed to draw an item. */
typedef struct {
    RowId row;
    int64_t start, dur;
    Cell name;
} DrawnItem;

static inline DrawnItem item_as_drawn(const ItemTable *items, RowId row)
{
    int64_t start = item_start(items, row);
    return (DrawnItem){row, start, item_duration(items, row, start), item_name_cell(items, row)};
}

enum { LANE_STRIDE = 32, LANE_GAP = -1 };

/* A lane keeps a mark for each LANE_STRIDE items, to cross them, or to draw their longest, without
 * reading their table. So a view of a whole cached trace reads little of it. */
// clang-format off
#define LANE_ITEM_COLUMNS(X, T) \
    X(T, source, Ref,  COL_PLAIN, "Its row of the ItemTable") \
    X(T, length, Int,  COL_PLAIN, "LANE_GAP for an idle CPU or a sleeping thread") \
    X(T, level,  Real, COL_PLAIN, "Of a counter")

#define LANE_MARK_COLUMNS(X, T) \
    X(T, start,       Int,  COL_PLAIN, "") \
    X(T, busy_before, Int,  COL_PLAIN, "The length of all earlier items but gaps") \
    X(T, low,         Real, COL_PLAIN, "Of a counter, within these items") \
    X(T, high,        Real, COL_PLAIN, "") \
    X(T, drawn_row,   Ref,  COL_PLAIN, "The longest of these items. Null if all are gaps") \
    X(T, drawn_after, Int,  COL_PLAIN, "From `start`") \
    X(T, drawn_dur,   Int,  COL_PLAIN, "") \
    X(T, drawn_name,  Int,  COL_PLAIN, "")
// clang-format on

TABLE_DECLARE(lane_item, LaneItem, LANE_ITEM_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(lane_mark, LaneMark, LANE_MARK_COLUMNS, Table, TABLE_ITSELF)

/* Rows that do not overlap, in order of time. */
typedef struct {
    const ItemTable *items;
    size_t len;
    /* All lanes of a track share these tables. */
    const Table *entries, *marks;
    RowId first_entry, first_mark;
    double lowest, highest; /* Of a counter. */
} Lane;

/* The track's `depth` lanes. */
const Lane *timeline_lanes(const Timeline *timeline, const TimelineTrack *track);
/* Builds what several tracks need at the same time, which is only quicker. */
bool timeline_prepare(const Timeline *timeline, TrackIds tracks, Error *err);

static inline RowId lane_row(const Lane *lane, size_t at)
{
    return lane_item_source(lane->entries, lane->first_entry + (RowId)at);
}

/* Zero for an instant, and LANE_GAP for a gap. */
static inline int64_t lane_length(const Lane *lane, size_t at)
{
    return lane_item_length(lane->entries, lane->first_entry + (RowId)at);
}

static inline double lane_level(const Lane *lane, size_t at)
{
    return lane_item_level(lane->entries, lane->first_entry + (RowId)at);
}

static inline int64_t lane_start(const Lane *lane, size_t at)
{
    return at % LANE_STRIDE == 0
               ? lane_mark_start(lane->marks, lane->first_mark + (RowId)(at / LANE_STRIDE))
               : item_start(lane->items, lane_row(lane, at));
}

/* The first position from `from` on whose row starts after `time`, or the lane's length. */
size_t lane_after(const Lane *lane, size_t from, int64_t time);

/* The position of a row, or the lane's length if it is not in it. */
size_t lane_find(const Lane *lane, RowId row);

/* Without reading the table: the position of a mark after `time` such that the rows around `time`
 * and up to it all lie within `within`. Zero if the lane is not that dense there. */
size_t lane_leap(const Lane *lane, size_t from, int64_t time, int64_t within);

/* The longest item of the mark at position `at`. Its row is NO_ROW if they are all gaps. */
DrawnItem lane_longest_at_mark(const Lane *lane, size_t at);

/* The length of the items from position `at` up to `end`, without gaps. */
double lane_busy(const Lane *lane, size_t at, size_t end);

/* A counter's extremes from position `at` up to `end`, which must lie beyond it. */
void lane_extremes(const Lane *lane, size_t at, size_t end, double *low, double *high);

/* The row of frame_timeline that a slice has, or NO_ROW. */
RowId timeline_frame_of(const Model *model, RowId slice);
