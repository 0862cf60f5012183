/* The second pass. Bundles are loaded a round at a time in order of their first events, so all
 * that lies before the next unloaded bundle, the horizon, can be merged and handed on. Memory
 * holds only the bundles that reach past the horizon. */
#include "base/file.h"
#include "base/parallel.h"
#include "import/perfetto/kernel/bundle.h"
#include "model/sched.h"

enum {
    BATCH_ITEMS = 4096,
    BATCH_COUNT = 16,
    ROUND_BYTES = 128 * 1024,
    /* Reading across a gap this small costs less than another system call. */
    MAX_READ_GAP = 4096,
    /* A merge key is the time since the start of the round, then the stream. */
    RANK_BITS = 12,
};
#define MAX_ROUND_NS (INT64_C(1) << (62 - RANK_BITS))
#define KEY_EXHAUSTED UINT64_MAX

_Static_assert(LANE_COUNT *SCHED_MAX_CPUS + 2 <= 1 << RANK_BITS, "every stream needs a rank");

typedef struct {
    Item items[BATCH_ITEMS];
    size_t count;
    double progress;
} Batch;

typedef struct {
    ItemList list;
    size_t next;
    /* The key of the item after `next`, ready so that the tournament need not wait for it. */
    uint64_t following_key;
    bool disordered;
} Stream;

/* The bytes of one round's bundles. */
typedef struct {
    VEC(uint8_t) bytes;
    int64_t last_ts;
    uint64_t free_from; /* The first batch that may overwrite them; UINT64_MAX while unmerged. */
} Chunk;

typedef struct {
    Timeline *timeline;
    ItemSink sink;
    Arena *arena;
    BundleDecoder decoder;
    VEC(Chunk) chunks;
    VEC(const Item *) by_offset;
    VEC(size_t) positions; /* Of the round's bundles in their chunk. */
    size_t next_bundle;
    uint64_t batch_number, loaded_bytes;

    Stream *streams; /* By rank. */
    size_t stream_count;
    ItemList stray; /* Takes the events of a bundle that changed after the first pass. */
    /* A tournament: leaves from `leaf_count` on, and each node the least key of its two. */
    uint64_t *tree;
    size_t leaf_count, current;
    int64_t round_start, round_last; /* The times that this round may hand on. */
} Merge;

static Chunk *take_chunk(Merge *merge)
{
    Chunk *chunk = NULL;
    for (size_t i = 0; i < merge->chunks.len && !chunk; i++)
        if (merge->chunks.items[i].free_from <= merge->batch_number)
            chunk = &merge->chunks.items[i];
    if (!chunk) {
        VEC_PUSH(merge->arena, &merge->chunks, (Chunk){0});
        chunk = &VEC_LAST(&merge->chunks);
    }
    chunk->bytes.len = 0;
    chunk->last_ts = INT64_MIN;
    chunk->free_from = UINT64_MAX;
    return chunk;
}

static int compare_places(const void *left, const void *right)
{
    const Item *a = *(const Item *const *)left, *b = *(const Item *const *)right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->bundle.offset, b->bundle.offset);
}

static bool read_bundles(Merge *merge, const Item *bundles, size_t count, Chunk *chunk, Error *err)
{
    merge->by_offset.len = 0;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(merge->arena, &merge->by_offset, &bundles[i]);
    VEC_SORT(&merge->by_offset, compare_places);
    VEC_EXTEND_TO(merge->arena, &merge->positions, count);
    const Item **sorted = merge->by_offset.items;
    for (size_t i = 0; i < count;) {
        const Item *first = sorted[i];
        uint64_t start = first->bundle.offset, end = start;
        for (; i < count && sorted[i]->id == first->id &&
               sorted[i]->bundle.offset <= end + MAX_READ_GAP;
             i++) {
            merge->positions.items[sorted[i] - bundles] =
                chunk->bytes.len + (sorted[i]->bundle.offset - start);
            end = sorted[i]->bundle.offset + sorted[i]->bundle.len;
        }
        const Input *source = first->id ? &merge->timeline->spill : &merge->timeline->file;
        VEC_RESERVE(merge->arena, &chunk->bytes, end - start);
        int64_t got =
            file_read_at(source->fd, start, chunk->bytes.items + chunk->bytes.len, end - start);
        if (got < 0)
            return error_errno(err, "reading kernel events");
        if ((uint64_t)got < end - start)
            return error_set(err, ERROR_IO, "the file became shorter while it was being read");
        chunk->bytes.len += end - start;
    }
    return true;
}

/* Puts a bundle's new items on the trace's clock, and returns the latest of their times. */
static int64_t settle_items(Stream *stream, size_t first, const ClockShift *shifts)
{
    Item *items = stream->list.items;
    int64_t latest = first ? items[first - 1].ts : INT64_MIN, own_latest = INT64_MIN;
    const ClockShift *shift = shifts;
    bool is_shifted = shifts->offset != 0 || shifts->until != INT64_MAX, disordered = false;
    for (size_t i = first; i < stream->list.len; i++) {
        if (is_shifted) {
            while (shift > shifts && items[i].ts < shift[-1].until)
                shift--;
            while (shift->until != INT64_MAX && items[i].ts >= shift->until)
                shift++;
            items[i].ts = wrapping_add(items[i].ts, shift->offset);
        }
        disordered |= items[i].ts < latest;
        latest = items[i].ts;
        own_latest = MAX_OF(own_latest, latest);
    }
    stream->disordered |= disordered;
    return own_latest;
}

static void decode_bundle(Merge *merge, const Item *place, Bytes bytes, Chunk *chunk)
{
    const Timeline *timeline = merge->timeline;
    Stream *streams[LANE_COUNT];
    ItemList *lists[LANE_COUNT];
    size_t firsts[LANE_COUNT];
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        bool is_open = place->cpu < timeline->ranks[lane].len;
        streams[lane] = is_open ? &merge->streams[timeline->ranks[lane].items[place->cpu]] : NULL;
        lists[lane] = is_open ? &streams[lane]->list : &merge->stray;
        firsts[lane] = lists[lane]->len;
    }
    bundle_decode(&merge->decoder, bytes, place, lists);
    merge->stray.len = 0;
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if (!streams[lane])
            continue;
        int64_t latest =
            settle_items(streams[lane], firsts[lane], &timeline->shifts.items[place->first_shift]);
        chunk->last_ts = MAX_OF(chunk->last_ts, latest);
    }
}

/* Drops what was handed on from the kernel's streams, and returns how many items remain. */
static size_t compact_streams(Merge *merge)
{
    size_t remaining = 0;
    for (size_t rank = TIMELINE_QUEUE_COUNT; rank < merge->stream_count; rank++) {
        Stream *stream = &merge->streams[rank];
        stream->list.len -= stream->next;
        if (stream->next && stream->list.len)
            memmove(stream->list.items, stream->list.items + stream->next,
                    stream->list.len * sizeof(Item));
        stream->next = 0;
        remaining += stream->list.len;
    }
    return remaining;
}

static bool load_bundles(Merge *merge, Error *err)
{
    const ItemList *all = &merge->timeline->bundles;
    /* Loading in proportion to what is left over keeps moving and sorting it near-linear. */
    size_t wanted = ROUND_BYTES + 4 * compact_streams(merge), size = 0, count = 0;
    const Item *bundles = all->items + merge->next_bundle;
    while (merge->next_bundle + count < all->len && size < wanted)
        size += bundles[count++].bundle.len;
    merge->next_bundle += count;
    merge->loaded_bytes += size;

    Chunk *chunk = take_chunk(merge);
    if (!read_bundles(merge, bundles, count, chunk, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        Bytes bytes = {chunk->bytes.items + merge->positions.items[i], bundles[i].bundle.len};
        decode_bundle(merge, &bundles[i], bytes, chunk);
    }
    for (size_t rank = TIMELINE_QUEUE_COUNT; rank < merge->stream_count; rank++) {
        Stream *stream = &merge->streams[rank];
        if (stream->disordered)
            timeline_sort(merge->arena, stream->list.items, stream->list.len);
        stream->disordered = false;
    }
    return true;
}

static inline uint64_t key_of(const Stream *stream, size_t at, size_t rank, int64_t start,
                              int64_t last)
{
    if (UNLIKELY(at >= stream->list.len))
        return KEY_EXHAUSTED;
    int64_t ts = stream->list.items[at].ts;
    return ts > last ? KEY_EXHAUSTED : ((uint64_t)ts - (uint64_t)start) << RANK_BITS | rank;
}

/* False if no stream has an item. */
static bool earliest_time(const Merge *merge, int64_t *ts)
{
    bool found = false;
    *ts = INT64_MAX;
    for (size_t rank = 0; rank < merge->stream_count; rank++) {
        const Stream *stream = &merge->streams[rank];
        if (stream->next < stream->list.len) {
            *ts = MIN_OF(*ts, stream->list.items[stream->next].ts);
            found = true;
        }
    }
    return found;
}

static void build_tree(Merge *merge)
{
    uint64_t *tree = merge->tree;
    int64_t start = merge->round_start, last = merge->round_last;
    for (size_t rank = 0; rank < merge->stream_count; rank++) {
        Stream *stream = &merge->streams[rank];
        tree[merge->leaf_count + rank] = key_of(stream, stream->next, rank, start, last);
        stream->following_key = key_of(stream, stream->next + 1, rank, start, last);
    }
    for (size_t node = merge->leaf_count - 1; node > 0; node--)
        tree[node] = MIN_OF(tree[2 * node], tree[2 * node + 1]);
}

static bool start_round(Merge *merge, bool *finished, Error *err)
{
    const ItemList *bundles = &merge->timeline->bundles;
    int64_t start;
    bool has_items = earliest_time(merge, &start);
    for (size_t i = 0; i < merge->chunks.len; i++) {
        Chunk *chunk = &merge->chunks.items[i];
        if (chunk->free_from == UINT64_MAX && chunk->last_ts < start)
            chunk->free_from = merge->batch_number + BATCH_COUNT;
    }
    while (merge->next_bundle < bundles->len && bundles->items[merge->next_bundle].ts <= start) {
        if (!load_bundles(merge, err))
            return false;
        has_items = earliest_time(merge, &start);
    }
    *finished = !has_items;
    merge->round_start = start;
    merge->round_last = start > INT64_MAX - MAX_ROUND_NS ? INT64_MAX : start + MAX_ROUND_NS;
    if (merge->next_bundle < bundles->len)
        merge->round_last = MIN_OF(merge->round_last, bundles->items[merge->next_bundle].ts - 1);
    build_tree(merge);
    return true;
}

/* At equal times the stream that gave the last item goes on; otherwise the lowest rank starts. */
static void drain_round(Merge *merge, Batch *batch)
{
    uint64_t *tree = merge->tree;
    const size_t leaf_count = merge->leaf_count;
    const int64_t start = merge->round_start, last = merge->round_last;
    size_t rank = merge->current, count = batch->count;
    uint64_t least = tree[1], own = tree[leaf_count + rank];
    while (least != KEY_EXHAUSTED && count < BATCH_ITEMS) {
        uint64_t winner = (own ^ least) >> RANK_BITS ? least : own;
        rank = winner & ((1 << RANK_BITS) - 1);
        Stream *stream = &merge->streams[rank];
        least = own = stream->following_key;
        batch->items[count++] = stream->list.items[stream->next++];
        stream->following_key = key_of(stream, stream->next + 1, rank, start, last);
        for (size_t node = leaf_count + rank; node > 1; node >>= 1) {
            tree[node] = least;
            least = MIN_OF(least, tree[node ^ 1]);
        }
    }
    tree[1] = least;
    merge->current = rank;
    batch->count = count;
}

static double progress_of(const Merge *merge)
{
    double done = (double)merge->loaded_bytes, total = (double)merge->timeline->bundle_bytes + 1;
    for (size_t rank = 0; rank < TIMELINE_QUEUE_COUNT; rank++) {
        done += (double)(merge->streams[rank].next * sizeof(Item));
        total += (double)(merge->streams[rank].list.len * sizeof(Item));
    }
    return done / total;
}

static bool produce(void *context, void *target, bool *last, Error *err)
{
    Merge *merge = context;
    Batch *batch = target;
    batch->count = 0;
    *last = false;
    while (batch->count < BATCH_ITEMS && !*last) {
        if (merge->tree[1] == KEY_EXHAUSTED && !start_round(merge, last, err))
            return false;
        drain_round(merge, batch);
    }
    batch->progress = progress_of(merge);
    merge->batch_number++;
    return true;
}

static bool consume(void *context, void *source, Error *err)
{
    const Merge *merge = context;
    const Batch *batch = source;
    return merge->sink.consume(merge->sink.context, batch->items, batch->count, batch->progress,
                               err);
}

bool timeline_merge(Timeline *timeline, ItemSink sink, Error *err)
{
    timeline_sort(timeline->arena, timeline->queued.items, timeline->queued.len);
    timeline_sort(timeline->arena, timeline->queued_late.items, timeline->queued_late.len);
    timeline_sort(timeline->arena, timeline->bundles.items, timeline->bundles.len);

    Arena *arena = arena_new(timeline->arena);
    Merge *merge = ARENA_NEW(arena, Merge);
    *merge =
        (Merge){timeline,
                sink,
                arena,
                {arena, strpool_new(arena), strpool_new(arena), timeline->keeps_markers_whole}};
    merge->stream_count = timeline->rank_count;
    merge->streams = ARENA_ARRAY(arena, Stream, merge->stream_count);
    merge->streams[0].list = timeline->queued;
    merge->streams[1].list = timeline->queued_late;
    for (merge->leaf_count = 2; merge->leaf_count < merge->stream_count;)
        merge->leaf_count *= 2;
    merge->tree = ARENA_ARRAY(arena, uint64_t, 2 * merge->leaf_count);
    for (size_t node = 0; node < 2 * merge->leaf_count; node++)
        merge->tree[node] = KEY_EXHAUSTED;

    Batch *batches = arena_resize(arena, NULL, 0, BATCH_COUNT * sizeof(Batch));
    Pipeline pipeline = {produce, consume, merge, batches, BATCH_COUNT, sizeof(Batch)};
    bool ok = parallel_pipeline(&pipeline, err);
    timeline->damaged_events = merge->decoder.damaged_events;
    arena_free(arena);
    return ok;
}
