#include "sql/table/span_sweep.h"

enum { STEPS_BETWEEN_CHECKS = 1 << 16 };

/* One side's place in the sweep. */
typedef struct {
    const SpanSide *side;
    const Span *spans;
    Cell *latest_ends; /* Up to each position. Only for a side that is swept repeatedly. */
    size_t next_group;
    size_t next, end; /* The positions left in this partition. */
    Span span;
    bool is_done;
    Cell covered_until; /* These two are for sweep_overlapping. */
    VEC(Span) active;
} Lane;

/* The rows that were found and not yet added. */
typedef struct {
    size_t count;
    Cell cells[SPAN_FIXED_FIELDS][BLOCK_ROWS];
    RowId rows[2][BLOCK_ROWS];
} Found;

typedef struct {
    Lane lanes[2];
    Arena *arena;
    Builder *result;
    Found *found;
    BuilderSource *sources; /* Of the result's columns, in `found`. */
    const Monitor *monitor;
    size_t steps;
} Sweep;

static Lane open_lane(Arena *arena, const SpanSide *side, bool is_repeated)
{
    Lane lane = {.side = side, .spans = side->spans.spans};
    lane.latest_ends = is_repeated ? ARENA_ARRAY(arena, Cell, side->spans.count) : NULL;
    Cell latest = CELL_NULL;
    for (size_t i = 0; is_repeated && i < side->spans.count; i++)
        lane.latest_ends[i] = latest = MAX_OF(latest, span_reach(lane.spans[i]));
    return lane;
}

/* Moves to the next span, or to the gap before it. `time` is where the last one ended. */
static void step_from(Lane *lane, Cell time)
{
    bool has_more = lane->next < lane->end;
    Cell next_start = has_more ? lane->spans[lane->next].start : INT64_MAX;
    if (lane->side->has_gaps && time < next_start)
        lane->span = (Span){time, next_start, NO_ROW};
    else if (has_more)
        lane->span = lane->spans[lane->next++];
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
        lane->span = lane->spans[first - 1];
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

static void add_found(Sweep *sweep)
{
    builder_gather(sweep->result, sweep->sources, sweep->found->count);
    sweep->found->count = 0;
}

static inline void add_row(Sweep *sweep, Cell partition, Span a, Span b)
{
    Found *found = sweep->found;
    size_t at = found->count++;
    Cell start = MAX_OF(a.start, b.start);
    found->cells[SPAN_TS][at] = start;
    found->cells[SPAN_DUR][at] = span_end_of(MIN_OF(a.end, b.end), -start);
    found->cells[SPAN_PARTITION][at] = partition;
    found->rows[0][at] = a.row;
    found->rows[1][at] = b.row;
    if (UNLIKELY(found->count == BLOCK_ROWS))
        add_found(sweep);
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
        bool left_moves = span_reach(a) != span_reach(b) ? span_reach(a) < span_reach(b)
                                                         : a.row == NO_ROW && b.row != NO_ROW;
        Lane *moving = &lanes[left_moves ? 0 : 1];
        const Lane *waiting = &lanes[left_moves ? 1 : 0];
        if (moving->latest_ends && span_reach(moving->span) < waiting->span.start)
            skip_to(moving, waiting->span.start);
        step_from(moving, span_reach(moving->span));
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
        moving->covered_until = MAX_OF(moving->covered_until, span_reach(moving->span));
        if (waiting->active.len == 0 && moving->latest_ends && moving->next > 0) {
            skip_to(moving, waiting->span.start);
            moving->covered_until =
                MAX_OF(moving->covered_until, moving->latest_ends[moving->next - 1]);
        }
        step_from(moving, moving->covered_until);
    }
    return true;
}

/* The group that the lane has next, or NULL. An unpartitioned side has the same one each time. */
static const SpanGroup *next_group(const Lane *lane)
{
    const SpanGroups *all = &lane->side->spans;
    return lane->next_group < all->groups.len ? &all->groups.items[lane->next_group] : NULL;
}

/* Says whether the lane's spans there overlap. */
static bool enter_partition(Lane *lane, Cell partition)
{
    const SpanGroup *group = next_group(lane);
    if (group && lane->side->is_partitioned && group->partition != partition)
        group = NULL;
    lane->next_group += group && lane->side->is_partitioned;
    lane->next = group ? group->first : 0;
    lane->end = group ? group->end : 0;
    lane->is_done = false;
    lane->covered_until = CELL_NULL;
    lane->active.len = 0;
    step_from(lane, CELL_NULL);
    return group && group->has_overlaps;
}

/* The lowest partition that either partitioned side has left. */
static bool next_partition(const Lane lanes[2], Cell *partition)
{
    bool found = false;
    for (size_t i = 0; i < 2; i++) {
        const SpanGroup *group = next_group(&lanes[i]);
        if (!lanes[i].side->is_partitioned || !group)
            continue;
        *partition = found ? MIN_OF(*partition, group->partition) : group->partition;
        found = true;
    }
    return found;
}

static BuilderSource *list_sources(Arena *arena, const SpanSide sides[2], const Found *found)
{
    VEC(BuilderSource) sources = {0};
    bool has_partition = sides[0].is_partitioned || sides[1].is_partitioned;
    for (size_t i = 0; i < (has_partition ? SPAN_FIXED_FIELDS : SPAN_PARTITION); i++)
        VEC_PUSH(arena, &sources, (BuilderSource){.integers = found->cells[i]});
    for (size_t side = 0; side < 2; side++)
        for (size_t i = SPAN_FIXED_FIELDS; i < sides[side].rows->fields.len; i++)
            VEC_PUSH(
                arena, &sources,
                (BuilderSource){.from = sides[side].rows, .field = i, .rows = found->rows[side]});
    return sources.items;
}

bool span_sweep(Arena *scratch, const SpanSide sides[2], Builder *result, Error *err)
{
    Sweep sweep = {.arena = scratch,
                   .result = result,
                   .found = ARENA_NEW(scratch, Found),
                   .monitor = sides[0].rows->engine->options.monitor};
    sweep.sources = list_sources(scratch, sides, sweep.found);
    for (size_t i = 0; i < 2; i++)
        sweep.lanes[i] =
            open_lane(scratch, &sides[i], !sides[i].is_partitioned && sides[1 - i].is_partitioned);

    Cell partition = 0;
    bool is_whole = !sides[0].is_partitioned && !sides[1].is_partitioned;
    for (; is_whole || next_partition(sweep.lanes, &partition); is_whole = false) {
        bool has_overlaps = enter_partition(&sweep.lanes[0], partition);
        has_overlaps |= enter_partition(&sweep.lanes[1], partition);
        if (!(has_overlaps ? sweep_overlapping : sweep_disjoint)(&sweep, partition, err))
            return false;
    }
    add_found(&sweep);
    return true;
}
