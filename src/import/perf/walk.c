/* A batch of records passes four stages: they are put in order of time, taken apart, given their
 * threads and frames, and stored. A record that describes the recording changes what every stage
 * relies on, so the stages run dry before it is read. */
#include "import/perf/walk.h"

#include "base/stages.h"
#include "import/perf/order.h"

enum {
    FEWEST_RECORDS = 512, /* Of a batch. */
    MOST_RECORDS = 2048,
    RUN_GROWTH = 64,
    SORTED_STEP = 1 << 20, /* How much is read at once where no sorting is needed. */
    /* Old versions of perf do not mark their rounds. None is nearly this long. */
    LONGEST_ROUND = 64 << 20,
};

typedef struct {
    VEC(Moment) moments;
    SampleBatch samples;
    double progress;
    size_t settled; /* Later batches should need nothing before this place in the stream. */
} Batch;

typedef struct {
    PerfReader *reader;
    SampleStore *store;

    /* Of the first stage. */
    RecordStream *stream;
    RecordOrder order;
    RecordBatch ready; /* In order, and in no batch yet. */
    uint64_t last_time;
    size_t round_start, last_round_start, settled;
    size_t batches_filled;
    const uint8_t *description; /* The walk has stopped at it. */
    bool is_at_end;

    size_t lone_batches; /* How many are read without threads after a description. */
    size_t lone_until;   /* What `batches_filled` will be after those. */
} Walk;

/* A record without a time stays behind the one before it. */
static inline void queue_record(Walk *walk, const PerfEvents *timed, const uint8_t *header)
{
    uint64_t time = timed ? events_time_of(events_at(timed, header), record_at(header)) : 0;
    if (time != 0 && time <= INT64_MAX)
        walk->last_time = time;
    order_add(&walk->order, walk->last_time, header);
}

/* Walks on to a description, or to the end of a round of the recorder's, which makes the records of
 * earlier ones ready. */
static bool walk_round(Walk *walk, Error *err)
{
    const PerfReader *reader = walk->reader;
    RecordStream *stream = walk->stream;
    const PerfEvents events = reader->events;
    const PerfEvents *timed = !reader->from_simpleperf && events.list.len ? &events : NULL;
    size_t limit = walk->round_start + (reader->from_simpleperf ? SORTED_STEP : LONGEST_ROUND);
    while (stream->at <= limit) {
        const uint8_t *header = stream_next(stream, err);
        if (!header) {
            walk->is_at_end = true;
            walk->ready = order_drain(&walk->order);
            return err->kind == ERROR_NONE;
        }
        uint32_t type = load_le32(header);
        if (LIKELY(type < RECORD_ATTR) || type == RECORD_UNWINDING_RESULT) {
            queue_record(walk, timed, header);
        } else if (type == RECORD_FINISHED_ROUND) {
            break;
        } else if (type != RECORD_AUXTRACE) {
            walk->description = header;
            return true;
        }
    }
    walk->ready = order_end_round(&walk->order);
    walk->settled = walk->last_round_start;
    walk->last_round_start = walk->round_start;
    walk->round_start = stream->at;
    return true;
}

static bool can_go_on(const Walk *walk)
{
    return walk->ready.len || !(walk->is_at_end || walk->description);
}

static bool order_records(const StageWork *work, Error *err)
{
    Walk *walk = work->context;
    Batch *batch = work->batch;
    RecordBatch *ready = &walk->ready;
    /* The batch that was here before has been through every stage, as have all earlier ones. */
    stream_forget_before(walk->stream, batch->settled);
    batch->moments.len = 0;
    walk->batches_filled += can_go_on(walk);
    while (batch->moments.len < FEWEST_RECORDS && can_go_on(walk)) {
        if (ready->len == 0 && !walk_round(walk, err))
            return false;
        size_t count = MIN_OF(ready->len, MOST_RECORDS - batch->moments.len);
        VEC_RESERVE(work->arena, &batch->moments, count);
        for (; count > 0; count--, ready->len--)
            batch->moments.items[batch->moments.len++].header = ready->items++->header;
    }
    batch->settled = walk->settled;
    batch->progress = (double)walk->stream->at / (double)MAX_OF(walk->stream->data.len, (size_t)1);
    return true;
}

static bool parse_records(const StageWork *work, Error *err)
{
    (void)err;
    const Walk *walk = work->context;
    const Batch *batch = work->batch;
    perf_parse_moments(&walk->reader->events, batch->moments.items, batch->moments.len);
    return true;
}

static bool read_records(const StageWork *work, Error *err)
{
    PerfReader *reader = ((const Walk *)work->context)->reader;
    Batch *batch = work->batch;
    reader->batch = sample_batch_clear(&batch->samples, work->arena);
    perf_read_moments(reader, batch->moments.items, batch->moments.len);
    Import *import = reader->import;
    return import_progress(import, (uint64_t)(batch->progress * (double)import->input.size), err);
}

static bool store_samples(const StageWork *work, Error *err)
{
    (void)err;
    sample_store_add(((const Walk *)work->context)->store, &((const Batch *)work->batch)->samples);
    return true;
}

/* Starting threads costs more than a short run gains. So each time that a description cuts a run
 * short, twice as many batches have to pass before the next. */
static void read_description(Walk *walk, bool cuts_run)
{
    perf_read_description(walk->reader, record_at(walk->description));
    walk->description = NULL;
    walk->lone_batches *= cuts_run ? 2 : 1;
    walk->lone_until = walk->batches_filled + walk->lone_batches;
}

/* How many batches are needed is not known, and spare ones cost a little. So runs start short after
 * each description, and end about where the file should. */
static size_t next_run_length(const Walk *walk, size_t length)
{
    if (walk->batches_filled < walk->lone_until)
        return 1;
    const RecordStream *stream = walk->stream;
    size_t bytes_a_batch = stream->at / walk->batches_filled + 1;
    size_t left =
        (stream->data.len - stream->at) / bytes_a_batch + walk->order.queue.len / MOST_RECORDS;
    return MIN_OF(length * RUN_GROWTH, left + left / 4 + 1);
}

bool perf_walk(PerfReader *reader, RecordStream *stream, SampleStore *store, Error *err)
{
    Walk walk = {.reader = reader,
                 .store = store,
                 .stream = stream,
                 .order = {.arena = stream->arena},
                 .lone_batches = 1};
    Stages stages = {.stages = {{STAGE_ORDERED, order_records},
                                {STAGE_PARALLEL, parse_records},
                                {STAGE_ORDERED, read_records},
                                {STAGE_ORDERED, store_samples}},
                     .context = &walk,
                     .batch_count = 1,
                     .batch_size = sizeof(Batch)};
    /* Setting up a run for one batch would take longer than reading a description. */
    StageWork alone = {
        .context = &walk, .batch = &(Batch){.progress = 0}, .arena = arena_new(stream->arena)};
    while (can_go_on(&walk)) {
        for (size_t i = 0; stages.batch_count == 1 && i < stages_count(&stages); i++)
            if (!stages.stages[i].run(&alone, err))
                return false;
        if (stages.batch_count > 1 && !stages_run(reader->import->scratch, &stages, err))
            return false;
        if (walk.description)
            read_description(&walk, stages.batch_count > 1);
        stages.batch_count = next_run_length(&walk, stages.batch_count);
    }
    return true;
}

bool perf_walk_aside(PerfReader *reader, Bytes section, Error *err)
{
    RecordStream stream = {.arena = reader->import->scratch, .data = section};
    SampleBatch unused = {0};
    for (Moment moment = {0}; (moment.header = stream_next(&stream, err));) {
        reader->batch = sample_batch_clear(&unused, stream.arena);
        if (load_le32(moment.header) != RECORD_SAMPLE)
            perf_read_moments(reader, &moment, 1);
    }
    return err->kind == ERROR_NONE;
}
