/* The second pass. The index of bundles cuts time into windows, each of which is a batch. A window
 * decodes the bundles that start in it, its round, and passes on to later windows the items that
 * are theirs. So memory holds only the rounds that reach past the windows under way. */
#include "import/perfetto/merge.h"

#include <assert.h>

#include "base/file.h"
#include "import/perfetto/kernel/bundle.h"
#include "import/perfetto/track_event/event_queue.h"

enum {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    ROUND_BYTES = 256,
    WINDOW_QUEUED = 16,
#else
    ROUND_BYTES = 128 * 1024,
    WINDOW_QUEUED = 4096, /* Unless more have the same time. */
#endif
    /* Reading across a gap this small costs less than another system call. */
    MAX_READ_GAP = 4096,
};

/* The items of one bundle and lane that belong to one window. */
typedef struct Piece {
    Lane lane;
    size_t first, count, window;
    const Item *items;
    struct Piece *next; /* Of its window. */
} Piece;

typedef struct Round {
    ItemLanes lanes;
    VEC(uint8_t) bytes;
    VEC(Piece) pieces;
    struct Round *next; /* In a list of spent or free ones. */
} Round;

typedef struct {
    /* Where each ends. They start where the window before ends. The last has no end in time. */
    int64_t end_ts;
    size_t end_bundle, end_queued;
} Window;

/* What the rounds up to its own have left to a window. */
typedef struct {
    Piece *pieces, *last_piece; /* In the order of their bundles. */
    Round *spent;               /* Those that no later window needs. */
} Legacy;

typedef struct {
    Round *round, *spent;
    const Piece *pieces;
    WindowEvents events;
    ItemOrder order;
    uint16_t last_rank;
    WindowItems items;
} Batch;

typedef struct {
    Arena *arena;
    BundleDecoder decoder;
    ItemList by_offset, spare;
    VEC(size_t) positions; /* Of the round's bundles in its bytes. */
    VEC(ItemRun) runs;
    SortSpace space;
} Worker;

typedef struct {
    const Timeline *timeline;
    const WindowSink *sink;
    VEC(Window) windows; /* After an empty one, where the first starts. */
    Worker *workers[STAGES_MAX_WIDTH];

    /* Each belongs to one ordered stage. */
    Arena *round_arenas;
    Round *free_rounds;
    Legacy *legacies; /* By window. */
    uint16_t last_rank;
} Merge;

static size_t count_before(const Item *items, size_t count, int64_t ts)
{
    return ts == INT64_MIN ? 0 : timeline_count_until(items, count, ts - 1);
}

/* False if it is the last. */
static bool plan_next_window(const Timeline *timeline, Window *window)
{
    int64_t latest = event_queue_window_limit(timeline->events, window->end_ts);
    const ItemList *queue = &timeline->queued;
    if (queue->len - window->end_queued > WINDOW_QUEUED)
        latest = MIN_OF(latest, queue->items[window->end_queued + WINDOW_QUEUED].ts);
    const ItemList *bundles = &timeline->bundles;
    size_t *next = &window->end_bundle;
    for (size_t size = 0;
         *next < bundles->len && size < ROUND_BYTES && bundles->items[*next].ts <= latest;)
        size += bundles->items[(*next)++].bundle.len;

    bool is_last = *next == bundles->len && latest == INT64_MAX;
    window->end_ts = *next < bundles->len && bundles->items[*next].ts <= latest
                         ? bundles->items[*next].ts
                         : latest + !is_last;
    window->end_queued =
        is_last ? queue->len : count_before(queue->items, queue->len, window->end_ts);
    event_queue_add_window(timeline->events, window->end_ts);
    return !is_last;
}

static size_t window_count(const Merge *merge)
{
    return merge->windows.len - 1;
}

static const Window *window_at(const Merge *merge, size_t number)
{
    return &merge->windows.items[number + 1];
}

static size_t window_of_time(const Merge *merge, size_t earliest, int64_t ts)
{
    if (ts < window_at(merge, earliest)->end_ts)
        return earliest;
    for (size_t latest = window_count(merge) - 1; earliest < latest;) {
        size_t middle = earliest + (latest - earliest) / 2;
        if (ts < window_at(merge, middle)->end_ts)
            latest = middle;
        else
            earliest = middle + 1;
    }
    return earliest;
}

static bool take_round(const StageWork *work, Error *err)
{
    (void)err;
    Merge *merge = work->context;
    Batch *batch = work->batch;
    for (Round *round; (round = batch->spent);) {
        batch->spent = round->next;
        round->next = merge->free_rounds;
        merge->free_rounds = round;
    }
    if (!merge->free_rounds) {
        Arena *arena = arena_new(merge->round_arenas);
        merge->free_rounds = ARENA_NEW(arena, Round);
        merge->free_rounds->lanes.arena = arena;
    }
    batch->round = merge->free_rounds;
    merge->free_rounds = batch->round->next;
    return true;
}

static bool read_bundles(const Timeline *timeline, Worker *worker, const Item *bundles,
                         size_t count, Round *round, Error *err)
{
    /* In these copies `ts` is the place, with spilled ones last, and `tag` the original. */
    worker->by_offset.len = 0;
    VEC_RESERVE(worker->arena, &worker->by_offset, count);
    Item *sorted = worker->by_offset.items;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = bundles[i];
        sorted[i].ts = (int64_t)((uint64_t)bundles[i].id << 62 | bundles[i].bundle.offset);
        sorted[i].tag = (uint32_t)i;
    }
    timeline_sort_with(worker->arena, &worker->spare, sorted, count);
    VEC_EXTEND_TO(worker->arena, &worker->positions, count);
    for (size_t i = 0; i < count;) {
        const Item *first = &sorted[i];
        uint64_t start = first->bundle.offset, end = start;
        for (; i < count && sorted[i].id == first->id &&
               sorted[i].bundle.offset <= end + MAX_READ_GAP;
             i++) {
            worker->positions.items[sorted[i].tag] =
                round->bytes.len + (sorted[i].bundle.offset - start);
            end = sorted[i].bundle.offset + sorted[i].bundle.len;
        }
        const Input *source = first->id ? &timeline->spill : &timeline->file;
        VEC_RESERVE(round->lanes.arena, &round->bytes, end - start + BUNDLE_PADDING);
        int64_t got =
            file_read_at(source->fd, start, round->bytes.items + round->bytes.len, end - start);
        if (got < 0)
            return error_errno(err, "reading kernel events");
        if ((uint64_t)got < end - start)
            return error_set(err, ERROR_IO, "the file became shorter while it was being read");
        round->bytes.len += end - start;
    }
    return true;
}

/* Puts a bundle's items on the trace's clock, and in order. */
static void settle_items(Worker *worker, Item *items, size_t count, const ClockShift *shifts)
{
    const ClockShift *shift = shifts;
    for (size_t i = 0; (shifts->offset != 0 || shifts->until != INT64_MAX) && i < count; i++) {
        while (shift > shifts && items[i].ts < shift[-1].until)
            shift--;
        while (shift->until != INT64_MAX && items[i].ts >= shift->until)
            shift++;
        items[i].ts = wrapping_add(items[i].ts, shift->offset);
    }
    timeline_sort_with(worker->arena, &worker->spare, items, count);
}

/* Cuts `rest` where windows end. Its `window` is the round's own. */
static void add_pieces(const Merge *merge, Round *round, Piece rest)
{
    while (rest.count) {
        const Item *items = round->lanes.lists[rest.lane].items + rest.first;
        rest.window = window_of_time(merge, rest.window, items->ts);
        int64_t end = window_at(merge, rest.window)->end_ts;
        Piece piece = rest;
        if (rest.window + 1 < window_count(merge) && items[rest.count - 1].ts >= end)
            piece.count = count_before(items, rest.count, end);
        VEC_PUSH(round->lanes.arena, &round->pieces, piece);
        rest.first += piece.count;
        rest.count -= piece.count;
    }
}

static void decode_bundle(const StageWork *work, size_t index, Bytes bytes)
{
    const Merge *merge = work->context;
    const Timeline *timeline = merge->timeline;
    const Item *place = &timeline->bundles.items[index];
    Worker *worker = merge->workers[work->worker];
    Round *round = ((Batch *)work->batch)->round;
    size_t firsts[LANE_COUNT];
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        firsts[lane] = round->lanes.lists[lane].len;
    bundle_decode(&worker->decoder, bytes, place, &round->lanes);
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        ItemList *list = &round->lanes.lists[lane];
        /* A lane is missing only if the file changed after the first pass. */
        if (list->len == firsts[lane] || place->cpu >= timeline->ranks[lane].len)
            continue;
        Piece all = {.lane = lane,
                     .first = firsts[lane],
                     .count = list->len - firsts[lane],
                     .window = work->number};
        settle_items(worker, list->items + all.first, all.count,
                     &timeline->shifts.items[place->first_shift]);
        add_pieces(merge, round, all);
    }
}

static bool decode_round(const StageWork *work, Error *err)
{
    const Merge *merge = work->context;
    Worker *worker = merge->workers[work->worker];
    Round *round = ((Batch *)work->batch)->round;
    round->bytes.len = round->pieces.len = 0;
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        round->lanes.lists[lane].len = 0;
    const Window *window = window_at(merge, work->number);
    size_t first = window[-1].end_bundle, count = window->end_bundle - first;
    if (count == 0)
        return true;

    const Item *bundles = merge->timeline->bundles.items + first;
    if (!read_bundles(merge->timeline, worker, bundles, count, round, err))
        return false;
    for (size_t i = 0; i < count; i++)
        decode_bundle(
            work, first + i,
            (Bytes){round->bytes.items + worker->positions.items[i], bundles[i].bundle.len});
    for (size_t i = 0; i < round->pieces.len; i++) {
        Piece *piece = &round->pieces.items[i];
        piece->items = round->lanes.lists[piece->lane].items + piece->first;
    }
    return true;
}

static bool pass_on_pieces(const StageWork *work, Error *err)
{
    (void)err;
    const Merge *merge = work->context;
    Batch *batch = work->batch;
    Round *round = batch->round;
    size_t last_window = work->number;
    for (size_t i = 0; i < round->pieces.len; i++) {
        Piece *piece = &round->pieces.items[i];
        Legacy *legacy = &merge->legacies[piece->window];
        *(legacy->pieces ? &legacy->last_piece->next : &legacy->pieces) = piece;
        legacy->last_piece = piece;
        last_window = MAX_OF(last_window, piece->window);
    }
    round->next = merge->legacies[last_window].spent;
    merge->legacies[last_window].spent = round;
    batch->pieces = merge->legacies[work->number].pieces;
    batch->spent = merge->legacies[work->number].spent;
    event_queue_take(merge->timeline->events, work->number, work->arena, &batch->events);
    return true;
}

static void finish_order(const Merge *merge, Batch *batch, uint16_t earlier_rank)
{
    batch->last_rank = earlier_rank;
    item_order_break_ties(&batch->order, merge->timeline, &batch->last_rank);
    window_items_fill(&batch->items, &batch->order);
    if (batch->items.compact.len == 0)
        event_queue_fold(merge->timeline->events, &batch->events, &batch->items.others);
}

static bool sort_window(const StageWork *work, Error *err)
{
    (void)err;
    const Merge *merge = work->context;
    Worker *worker = merge->workers[work->worker];
    Batch *batch = work->batch;
    worker->runs.len = 0;
    const Window *window = window_at(merge, work->number);
    size_t first = window[-1].end_queued, count = window->end_queued - first;
    if (count)
        VEC_PUSH(worker->arena, &worker->runs,
                 (ItemRun){merge->timeline->queued.items + first, count});
    event_queue_unpack(merge->timeline->events, work->arena, &batch->events);
    for (size_t i = 0; i < batch->events.runs.len; i++)
        VEC_PUSH(worker->arena, &worker->runs, batch->events.runs.items[i]);
    for (const Piece *piece = batch->pieces; piece; piece = piece->next)
        VEC_PUSH(worker->arena, &worker->runs, (ItemRun){piece->items, piece->count});
    batch->order.arena = work->arena;
    item_order_sort(&batch->order, &worker->space, merge->timeline, worker->runs.items,
                    worker->runs.len);
    window_items_begin(work->arena, &batch->items, worker->runs.items, worker->runs.len);
    if (!item_order_starts_with_tie(&batch->order))
        finish_order(merge, batch, 0);
    return true;
}

static bool replay_window(const StageWork *work, Error *err)
{
    Merge *merge = work->context;
    Batch *batch = work->batch;
    if (item_order_starts_with_tie(&batch->order))
        finish_order(merge, batch, merge->last_rank);
    if (batch->order.items.len)
        merge->last_rank = batch->last_rank;
    StageWork own = *work;
    own.context = merge->sink->context;
    own.batch = batch + 1;
    double progress = (double)(work->number + 1) / (double)window_count(merge);
    bool ok = merge->sink->replay(&own, &batch->items, progress, err);
    event_queue_release(merge->timeline->events, work->number);
    return ok;
}

static void add_sink(Stages *stages, const WindowSink *sink)
{
    size_t own_count = stages_count(stages);
    assert(own_count + sink->later_count <= STAGES_MAX_COUNT);
    for (size_t i = 0; i < sink->later_count; i++) {
        Stage *stage = &stages->stages[own_count + i];
        *stage = sink->later_stages[i];
        stage->context = sink->context;
        stage->batch_offset = sizeof(Batch);
    }
    stages->batch_size += sink->batch_size;
}

static Worker *worker_new(Arena *parent, const Timeline *timeline)
{
    Arena *arena = arena_new(parent);
    Worker *worker = ARENA_NEW(arena, Worker);
    worker->arena = worker->space.arena = arena;
    worker->decoder = bundle_decoder_new(arena, timeline->keeps_events_whole);
    return worker;
}

bool merge_run(Timeline *timeline, const WindowSink *sink, Error *err)
{
    timeline_sort(timeline->arena, timeline->queued.items, timeline->queued.len);
    event_queue_close(timeline->events);
    timeline_sort(timeline->arena, timeline->bundles.items, timeline->bundles.len);

    Arena *arena = arena_new(timeline->arena);
    Merge merge = {.timeline = timeline, .sink = sink, .round_arenas = arena_new(arena)};
    Window window = {.end_ts = INT64_MIN};
    do
        VEC_PUSH(arena, &merge.windows, window);
    while (plan_next_window(timeline, &window));
    VEC_PUSH(arena, &merge.windows, window);
    event_queue_end_plan(timeline->events);
    merge.legacies = ARENA_ARRAY(arena, Legacy, window_count(&merge));
    size_t width = MIN_OF(stages_width(), window_count(&merge));
    for (size_t i = 0; i < width; i++)
        merge.workers[i] = worker_new(arena, timeline);

    Stages second_pass = {.stages = {{STAGE_ORDERED, take_round},
                                     {STAGE_PARALLEL, decode_round},
                                     {STAGE_ORDERED, pass_on_pieces},
                                     {STAGE_PARALLEL, sort_window},
                                     {STAGE_ORDERED, replay_window}},
                          .context = &merge,
                          .width = width,
                          .batch_count = window_count(&merge),
                          .batch_size = sizeof(Batch)};
    add_sink(&second_pass, sink);
    bool ok = stages_run(arena, &second_pass, err);
    for (size_t i = 0; i < width; i++)
        timeline->damaged_events += merge.workers[i]->decoder.damaged_events;
    arena_free(arena);
    return ok;
}
