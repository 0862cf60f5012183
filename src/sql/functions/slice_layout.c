/* experimental_slice_layout: the slices of several tracks packed into one chart. An outermost slice
 * and all inside it are a box, and the tallest boxes choose first. */
#include "model/schema_trace.h"
#include "sql/functions/computed_tables.h"
#include "sql/functions/functions.h"

#define PLACE_COLUMNS(X, T)                                                                        \
    X(T, id, Ref, COL_PLAIN, "")                                                                   \
    X(T, layout_depth, Int, COL_PLAIN, "")

TABLE_DECLARE(slice_place, PlaceRow, PLACE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(slice_place, PLACE_COLUMNS, "")

typedef struct {
    int64_t start, end;
    size_t height, number;
} Box;

typedef VEC(Box) Boxes;

/* A row of the chart. Boxes of one height come in order of time, so each height is one sweep. */
typedef struct {
    Boxes taken; /* In order of time, up to `sweep_start`; then those of this sweep. */
    size_t sweep_start;
    size_t passed; /* How many of the earlier sweeps' boxes end before the sweep's time. */
} Lane;

typedef VEC(Lane) Lanes;

static int by_time(const void *a, const void *b)
{
    const Box *left = a, *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(left->end, right->end);
}

static int by_turn(const void *a, const void *b)
{
    const Box *left = a, *right = b;
    if (left->height != right->height)
        return COMPARE(right->height, left->height);
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(left->number, right->number);
}

static bool has_room(Lane *lane, const Box *box)
{
    const Box *taken = lane->taken.items;
    while (lane->passed < lane->sweep_start && taken[lane->passed].end <= box->start)
        lane->passed++;
    return (lane->passed == lane->sweep_start || taken[lane->passed].start >= box->end) &&
           (lane->taken.len == lane->sweep_start || VEC_LAST(&lane->taken).end <= box->start);
}

static size_t place(Arena *arena, Lanes *lanes, const Box *box)
{
    size_t top = 0;
    for (size_t row = 0; row < MIN_OF(top + box->height, lanes->len); row++)
        if (!has_room(&lanes->items[row], box))
            top = row + 1;
    VEC_EXTEND_TO(arena, lanes, top + box->height);
    for (size_t row = top; row < top + box->height; row++)
        VEC_PUSH(arena, &lanes->items[row].taken, *box);
    return top;
}

/* The top row of each box, by its number. */
static const size_t *pack(Arena *arena, Boxes *boxes)
{
    size_t *tops = ARENA_ARRAY(arena, size_t, boxes->len);
    Lanes lanes = {0};
    VEC_SORT(boxes, by_turn);
    for (size_t i = 0; i < boxes->len; i++) {
        const Box *box = &boxes->items[i];
        for (size_t row = 0; i > 0 && box->height != box[-1].height && row < lanes.len; row++) {
            Lane *lane = &lanes.items[row];
            VEC_SORT(&lane->taken, by_time);
            lane->sweep_start = lane->taken.len;
            lane->passed = 0;
        }
        tops[box->number] = place(arena, &lanes, box);
    }
    return tops;
}

static bool compute(Computation *computation, Error *err)
{
    const Model *model = computation->model;
    Arena *arena = computation->arena;
    const bool *is_wanted =
        computed_id_flags(arena, functions_text(computation->arguments[0]), track_row_count(model));
    if (!is_wanted)
        return error_set(err, ERROR_CORRUPT,
                         "experimental_slice_layout takes the ids of tracks, such as '1,2'");
    Boxes boxes = {0};
    IntMap box_of_slice = {0};
    for (RowId id = 0; id < slice_row_count(model); id++) {
        if (!is_wanted[slice_track_id(model, id)])
            continue;
        int64_t ts = slice_ts(model, id), dur = slice_dur(model, id);
        size_t number = (size_t)intmap_get(&box_of_slice, slice_parent_id(model, id), boxes.len);
        if (number == boxes.len)
            VEC_PUSH(arena, &boxes, (Box){.start = ts, .end = ts, .number = number});
        Box *box = &boxes.items[number];
        box->end = MAX_OF(box->end, dur < 0 ? INT64_MAX : wrapping_add(ts, dur));
        box->height = MAX_OF(box->height, (size_t)slice_depth(model, id) + 1);
        intmap_put(arena, &box_of_slice, id, number);
    }
    const size_t *tops = pack(arena, &boxes);
    for (RowId id = 0; id < slice_row_count(model); id++)
        if (is_wanted[slice_track_id(model, id)])
            slice_place_append(
                computation->table,
                &(PlaceRow){.id = id,
                            .layout_depth = (int64_t)tops[intmap_get(&box_of_slice, id, 0)] +
                                            slice_depth(model, id)});
    return true;
}

const ComputedTable computed_slice_layout = {
    .name = "_slice_layout", .spec = &slice_place_spec, .argument_count = 1, .compute = compute};
