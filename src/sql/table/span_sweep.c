#include "sql/table/span_sweep.h"

#include "sql/table/sort.h"

enum { STEPS_BETWEEN_CHECKS = 1 << 16 };

typedef struct {
    Cell start, end; /* For a `dur` of -1, `end` is before `start`. */
    RowId row;       /* NO_ROW for a gap. */
} Span;

/* One side's place in the sweep. */
typedef struct {
    const SpanSide *side;
    RowId *order; /* By partition, then by time. */
    size_t count;
    Cell *cells[SPAN_FIXED_FIELDS]; /* In that order. */
    Cell *latest_ends; /* Up to each position. Only for a side that is swept repeatedly. */
    size_t next, end;  /* The positions left in this partition. */
    Span span;
    bool is_done;
    bool has_overlaps;
    Cell covered_until; /* These two are for sweep_overlapping. */
    VEC(Span) active;
} Lane;

typedef struct {
    Lane lanes[2];
    Arena *arena;
    Builder *result;
    Value *values;
    const Monitor *monitor;
    size_t steps;
} Sweep;

static Cell cell_at(const Lane *lane, size_t field, size_t position)
{
    return lane->cells[field][position];
}

static Span span_at(const Lane *lane, size_t position)
{
    Cell ts = cell_at(lane, SPAN_TS, position);
    return (Span){ts, span_end_of(ts, cell_at(lane, SPAN_DUR, position)), lane->order[position]};
}

static Cell reach_of(Span span)
{
    return MAX_OF(span.start, span.end);
}

static Lane open_lane(Arena *arena, const SpanSide *side, bool is_repeated)
{
    const Table *table = side->rows->table;
    Lane lane = {.side = side, .order = ARENA_ARRAY(arena, RowId, table->row_count)};
    for (RowId row = 0; row < table->row_count; row++)
        if (table_get(table, SPAN_PARTITION, row) != CELL_NULL)
            lane.order[lane.count++] = row;
    const SortKey keys[] = {{.field = SPAN_PARTITION}, {.field = SPAN_TS}};
    sort_rows(arena, side->rows, keys, COUNT_OF(keys), lane.order, lane.count);
    /* Fetched in one tight loop, these cache misses overlap. */
    for (size_t field = 0; field < SPAN_FIXED_FIELDS; field++) {
        lane.cells[field] = ARENA_ARRAY(arena, Cell, lane.count);
        relation_keys(side->rows, &side->rows->fields.items[field], lane.order, 0, lane.count,
                      lane.cells[field]);
    }

    for (size_t i = 1; i < lane.count && !lane.has_overlaps; i++)
        lane.has_overlaps =
            cell_at(&lane, SPAN_TS, i) < span_at(&lane, i - 1).end &&
            cell_at(&lane, SPAN_PARTITION, i) == cell_at(&lane, SPAN_PARTITION, i - 1);

    lane.latest_ends = is_repeated ? ARENA_ARRAY(arena, Cell, lane.count) : NULL;
    Cell latest = CELL_NULL;
    for (size_t i = 0; is_repeated && i < lane.count; i++) {
        Cell reach = reach_of(span_at(&lane, i));
        lane.latest_ends[i] = latest = MAX_OF(latest, reach);
    }
    return lane;
}

/* Moves to the next span, or to the gap before it. `time` is where the last one ended. */
static void step_from(Lane *lane, Cell time)
{
    bool has_more = lane->next < lane->end;
    Cell next_start = has_more ? cell_at(lane, SPAN_TS, lane->next) : INT64_MAX;
    if (lane->side->has_gaps && time < next_start)
        lane->span = (Span){time, next_start, NO_ROW};
    else if (has_more)
        lane->span = span_at(lane, lane->next++);
    else
        lane->is_done = true;
}

/* Without this, a side that meets every partition would be read whole for each. */
static void skip_to(Lane *lane, Cell time)
{
    size_t end = lane->end;
    size_t first = lane->next;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (lane->latest_ends[middle] < time)
            first = middle + 1;
        else
            end = middle;
    }
    /* The last span that is too early stays, since the gap after it starts at its end. */
    if (first > lane->next + 1) {
        lane->span = span_at(lane, first - 1);
        lane->next = first;
    }
}

static bool spans_meet(Span a, Span b)
{
    if (a.row == NO_ROW && b.row == NO_ROW)
        return false;
    if (a.start == b.start && a.row != NO_ROW && b.row != NO_ROW)
        return true;
    return (a.start >= b.start && a.start < b.end) || (b.start >= a.start && b.start < a.end);
}

static void add_row(Sweep *sweep, Cell partition, Span a, Span b)
{
    Value *value = sweep->values;
    Cell start = MAX_OF(a.start, b.start);
    *value++ = value_int(start);
    *value++ = value_int(span_end_of(MIN_OF(a.end, b.end), -start));
    if (sweep->lanes[0].side->is_partitioned || sweep->lanes[1].side->is_partitioned)
        *value++ = value_int(partition);
    for (size_t side = 0; side < 2; side++) {
        const Relation *rows = sweep->lanes[side].side->rows;
        RowId row = side == 0 ? a.row : b.row;
        for (size_t i = SPAN_FIXED_FIELDS; i < rows->fields.len; i++)
            *value++ =
                row == NO_ROW ? value_null() : relation_value(rows, &rows->fields.items[i], row);
    }
    builder_add(sweep->result, sweep->values);
}

static bool sweep_disjoint(Sweep *sweep, Cell partition, Error *err)
{
    Lane *lanes = sweep->lanes;
    while (!lanes[0].is_done && !lanes[1].is_done) {
        if (++sweep->steps % STEPS_BETWEEN_CHECKS == 0 && !monitor_continue(sweep->monitor, err))
            return false;
        Span a = lanes[0].span;
        Span b = lanes[1].span;
        if (spans_meet(a, b))
            add_row(sweep, partition, a, b);
        /* The one that ends first moves on. On a tie that is a gap, or else the right one. */
        bool left_moves = reach_of(a) != reach_of(b) ? reach_of(a) < reach_of(b)
                                                     : a.row == NO_ROW && b.row != NO_ROW;
        Lane *moving = &lanes[left_moves ? 0 : 1];
        const Lane *waiting = &lanes[left_moves ? 1 : 0];
        if (moving->latest_ends && reach_of(moving->span) < waiting->span.start)
            skip_to(moving, waiting->span.start);
        step_from(moving, reach_of(moving->span));
    }
    return true;
}

/* Pairs the current span of one side with the other's that began no later, and forgets those of
 * them that can meet no more. */
static void meet_active(Sweep *sweep, Cell partition, size_t side)
{
    Span span = sweep->lanes[side].span;
    Lane *other = &sweep->lanes[1 - side];
    size_t kept = 0;
    for (size_t i = 0; i < other->active.len; i++) {
        Span earlier = other->active.items[i];
        if (spans_meet(span, earlier))
            add_row(sweep, partition, side == 0 ? span : earlier, side == 0 ? earlier : span);
        if (earlier.start == span.start || earlier.end > span.start)
            other->active.items[kept++] = earlier;
    }
    other->active.len = kept;
}

/* Where spans of one side overlap, several are active at once, and a gap is time that none covers.
 * The two sides' spans are taken in the order of their starts. */
static bool sweep_overlapping(Sweep *sweep, Cell partition, Error *err)
{
    Lane *lanes = sweep->lanes;
    while (!lanes[0].is_done || !lanes[1].is_done) {
        if (++sweep->steps % STEPS_BETWEEN_CHECKS == 0 && !monitor_continue(sweep->monitor, err))
            return false;
        size_t side =
            lanes[0].is_done || (!lanes[1].is_done && lanes[1].span.start < lanes[0].span.start);
        Lane *moving = &lanes[side];
        const Lane *waiting = &lanes[1 - side];
        meet_active(sweep, partition, side);
        VEC_PUSH(sweep->arena, &moving->active, moving->span);
        if (waiting->active.len == 0 && waiting->is_done)
            break;
        moving->covered_until = MAX_OF(moving->covered_until, reach_of(moving->span));
        if (waiting->active.len == 0 && moving->latest_ends && moving->next > 0) {
            skip_to(moving, waiting->span.start);
            moving->covered_until =
                MAX_OF(moving->covered_until, moving->latest_ends[moving->next - 1]);
        }
        step_from(moving, moving->covered_until);
    }
    return true;
}

static bool sweep_partition(Sweep *sweep, Cell partition, Error *err)
{
    Lane *lanes = sweep->lanes;
    for (size_t i = 0; i < 2; i++) {
        lanes[i].is_done = false;
        lanes[i].covered_until = CELL_NULL;
        lanes[i].active.len = 0;
        step_from(&lanes[i], CELL_NULL);
    }
    bool has_overlaps = lanes[0].has_overlaps || lanes[1].has_overlaps;
    return (has_overlaps ? sweep_overlapping : sweep_disjoint)(sweep, partition, err);
}

/* The lowest partition that either partitioned side has left. */
static bool next_partition(const Lane lanes[2], Cell *partition)
{
    bool found = false;
    for (size_t i = 0; i < 2; i++) {
        if (!lanes[i].side->is_partitioned || lanes[i].end == lanes[i].count)
            continue;
        Cell own = cell_at(&lanes[i], SPAN_PARTITION, lanes[i].end);
        *partition = found ? MIN_OF(*partition, own) : own;
        found = true;
    }
    return found;
}

static void enter_partition(Lane *lane, Cell partition)
{
    lane->next = lane->side->is_partitioned ? lane->end : 0;
    if (!lane->side->is_partitioned)
        lane->end = lane->count;
    while (lane->end < lane->count && cell_at(lane, SPAN_PARTITION, lane->end) == partition)
        lane->end++;
}

bool span_sweep(Arena *scratch, const SpanSide sides[2], Builder *result, Error *err)
{
    Sweep sweep = {.arena = scratch,
                   .result = result,
                   .values = ARENA_ARRAY(scratch, Value,
                                         sides[0].rows->fields.len + sides[1].rows->fields.len),
                   .monitor = sides[0].rows->engine->options.monitor};
    for (size_t i = 0; i < 2; i++)
        sweep.lanes[i] =
            open_lane(scratch, &sides[i], !sides[i].is_partitioned && sides[1 - i].is_partitioned);

    Cell partition = 0;
    bool is_whole = !sides[0].is_partitioned && !sides[1].is_partitioned;
    for (; is_whole || next_partition(sweep.lanes, &partition); is_whole = false) {
        enter_partition(&sweep.lanes[0], partition);
        enter_partition(&sweep.lanes[1], partition);
        if (!sweep_partition(&sweep, partition, err))
            return false;
    }
    return true;
}
