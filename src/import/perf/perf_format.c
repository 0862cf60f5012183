/* perf.data, from Linux perf, simpleperf and Sonde itself. */
#include "base/parallel.h"
#include "base/units.h"
#include "import/perf/layout.h"
#include "import/perf/order.h"
#include "import/perf/reader.h"
#include "import/perf/stream.h"
#include "model/notes.h"
#include "model/stats.h"
#include "symbols/kernel.h"

enum {
    BATCH_ENTRIES = 2048,
    BATCH_COUNT = 8,
    SORTED_STEP = 1 << 20, /* How much is read at once where no sorting is needed. */
    /* Old versions of perf do not mark their rounds. None is nearly this long. */
    LONGEST_ROUND = 64 << 20,
};

static const Stat stat_damaged = {"perf_record_skipped", SEVERITY_ERROR,
                                  "records too short for their fields", false};

static Match match_perf(Bytes head)
{
    if (layout_has_magic(head))
        return MATCH_CERTAIN;
    return layout_is_headerless(head) ? MATCH_LIKELY : MATCH_NONE;
}

static PerfReader *new_reader(Import *import)
{
    Arena *arena = import->scratch;
    Model *model = import->model;
    PerfReader *reader = ARENA_NEW(arena, PerfReader);
    reader->import = import;
    reader->model = model;
    reader->events =
        (PerfEvents){.arena = arena, .id_budget = import->input.size / sizeof(uint64_t)};
    reader->embedded = (Embedded){.arena = arena, .model = model};
    reader->tasks = (Tasks){
        .model = model,
        .threads = threads_new(arena, model),
        .embedded = &reader->embedded,
        .pool = {.arena = arena},
    };
    reader->frames = frames_new(arena, stacks_new(arena, model), &reader->embedded);
    reader->unknown_map =
        (PerfMap){.path = model_intern(model, BYTES(UNKNOWN_PATH)), .upid = NO_ROW, .row = NO_ROW};
    reader->unknown_map.build = reader->unknown_map.path;
    reader->kernel_map = reader->unknown_map;
    reader->kernel_map.path = reader->kernel_map.build = model_intern(model, BYTES(KERNEL_PATH));
    reader->kernel_map.in_kernel = true;
    return reader;
}

static void read_header(PerfReader *reader, const PerfLayout *layout)
{
    Bytes attr, ids;
    for (size_t index = 0; layout_attr(layout, index, &attr, &ids); index++)
        events_add(&reader->events, attr, ids);
    reader->from_simpleperf = !layout->has_header;
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++)
        if (layout->features[feature].len)
            perf_read_feature(reader, feature, layout->features[feature]);
}

/* Newer versions of simpleperf keep the maps that a system-wide recording began with apart. */
static bool read_initial_maps(PerfReader *reader, Bytes section, Error *err)
{
    RecordStream stream = {.arena = reader->import->scratch, .data = section};
    for (const uint8_t *header; (header = stream_next(&stream, err));)
        perf_read_moment(reader, header);
    return err->kind == ERROR_NONE;
}

/* Reading is a pipeline: one thread takes records apart and resolves their addresses, and the
 * other stores the samples. */
typedef struct {
    PerfReader *reader;
    RecordStream stream;
    RecordOrder order;
    uint64_t last_time;
    size_t round_start;
    bool is_at_end;
    RecordBatch ready; /* In order, and not yet read. */
    SampleStore *store;
} Walk;

/* A record without a time stays behind the one before it. */
static void queue_record(Walk *walk, const uint8_t *header)
{
    const PerfReader *reader = walk->reader;
    uint64_t time = 0;
    if (!reader->from_simpleperf && reader->events.list.len)
        time = events_time_at(&reader->events, header);
    if (time != 0 && time <= INT64_MAX)
        walk->last_time = time;
    order_add(&walk->order, walk->last_time, header);
}

/* Walks one round of the recorder's, which makes the records of earlier ones ready. */
static bool walk_round(Walk *walk, Error *err)
{
    PerfReader *reader = walk->reader;
    RecordStream *stream = &walk->stream;
    size_t longest = reader->from_simpleperf ? SORTED_STEP : LONGEST_ROUND;
    stream_forget_before(stream, walk->round_start);
    walk->round_start = stream->at;

    const uint8_t *header;
    while ((header = stream_next(stream, err))) {
        uint32_t type = load_le32(header);
        if (LIKELY(type < RECORD_ATTR) || type == RECORD_UNWINDING_RESULT)
            queue_record(walk, header);
        else
            perf_read_description(reader, record_at(header));
        if (type == RECORD_FINISHED_ROUND || stream->at > walk->round_start + longest)
            break;
    }
    walk->is_at_end = !header;
    if (walk->is_at_end && err->kind != ERROR_NONE)
        return false;
    walk->ready = walk->is_at_end ? order_drain(&walk->order) : order_end_round(&walk->order);
    double share = (double)stream->at / (double)MAX_OF(stream->data.len, (size_t)1);
    return import_progress(reader->import, (uint64_t)(share * (double)reader->import->input.size),
                           err);
}

static void read_ready(Walk *walk, const SampleBatch *batch)
{
    enum { AHEAD = 8, CACHE_LINE = 64, LINES = 4 };
    RecordBatch *ready = &walk->ready;
    for (; ready->len && batch->entries.len < BATCH_ENTRIES; ready->items++, ready->len--) {
        const uint8_t *later = ready->items[MIN_OF((size_t)AHEAD, ready->len - 1)].header;
        for (size_t line = 0; line < LINES; line++)
            __builtin_prefetch(later + line * CACHE_LINE);
        /* Sampled addresses vary most. This guesses that the record is a sample of one process. */
        const uint8_t *soon = ready->items[MIN_OF((size_t)AHEAD / 2, ready->len - 1)].header;
        if (walk->reader->latest_space &&
            record_size(soon) >= RECORD_HEADER_SIZE + sizeof(uint64_t))
            __builtin_prefetch(frames_entry(&walk->reader->frames, walk->reader->latest_space,
                                            load_le64(soon + RECORD_HEADER_SIZE)));
        perf_read_moment(walk->reader, ready->items->header);
    }
}

static bool produce(void *context, void *samples, bool *last, Error *err)
{
    Walk *walk = context;
    SampleBatch *batch = walk->reader->batch = samples;
    batch->entries.len = batch->frames.len = 0;
    VEC_RESERVE(walk->stream.arena, &batch->frames, 1);
    while (batch->entries.len < BATCH_ENTRIES && (walk->ready.len || !walk->is_at_end)) {
        if (walk->ready.len == 0 && !walk_round(walk, err))
            return false;
        read_ready(walk, batch);
    }
    *last = walk->is_at_end && walk->ready.len == 0;
    return true;
}

static bool consume(void *context, void *batch, Error *err)
{
    (void)err;
    sample_store_add(((Walk *)context)->store, batch);
    return true;
}

static bool read_or_list_kernel(void *context, size_t job, Error *err)
{
    const Pipeline *pipeline = context;
    if (job == 0)
        return parallel_pipeline(pipeline, err);
    kernel_list_early(((const Walk *)pipeline->context)->reader->model);
    return true;
}

/* Linux perf gives the kernel's build id only if it sampled the kernel, and stores no symbols. */
static bool needs_kernel_list(const PerfReader *reader)
{
    const Import *import = reader->import;
    const EmbeddedLibrary *kernel = embedded_library(&reader->embedded, reader->kernel_map.path);
    return kernel && kernel->symbols.len == 0 && !reader->from_simpleperf &&
           !(import->symbols && import->symbols->kallsyms) &&
           kernel_is_worth_listing_early(import->scratch, reader->model,
                                         model_text(reader->model, kernel->build_id),
                                         reader->embedded.has_modules);
}

/* Sonde keeps the header true as it records, but every recorder adds features only at the end. */
static bool is_unfinished(const PerfLayout *layout)
{
    bool has_features = false;
    for (size_t i = 0; i < FEATURE_LIMIT; i++)
        has_features |= layout->features[i].len > 0;
    return layout->state == LAYOUT_UNFINISHED || (layout->state == LAYOUT_WHOLE && !has_features);
}

static void report_damage(PerfReader *reader, const PerfLayout *layout, const RecordStream *stream)
{
    Model *model = reader->model;
    uint64_t unread = stream->unread + layout->missing_data;
    UnitText amount = units_format(UNIT_BYTES, (double)unread);
    if (unread)
        stats_add(model, &stat_truncated_bytes, (int64_t)unread);

    if (layout->state == LAYOUT_PIPE && unread <= layout->data.len &&
        layout_has_magic(bytes_skip(layout->data, layout->data.len - unread)))
        notes_warn_unread(model, unread);
    else if (stream->is_corrupt)
        notes_warn(model, "a record is damaged, so the last %s of records could not be read",
                   amount.text);
    else if (unread && layout->state != LAYOUT_UNFINISHED)
        notes_warn(model,
                   "the file is truncated: every complete record was read, and %s more are missing",
                   amount.text);
    if (is_unfinished(layout))
        notes_warn_cut_short(
            model, "the recording was never finished, perhaps as its recorder was killed: every "
                   "complete record was read, but stored symbols and build ids are missing");
    else if (layout->state == LAYOUT_TRUNCATED)
        notes_warn_cut_short(
            model, "the end of the file is truncated, so stored symbols, build ids and event "
                   "names may be missing");

    /* Simpleperf rewrites its file in place, which can leave some of the old one at the end. */
    if (!reader->from_simpleperf ||
        bytes_contains(bytes_skip(layout->file, layout->file.len - layout->unread), "PERFILE2"))
        notes_warn_unread(model, layout->unread);
    if (reader->damaged_records) {
        stats_add(model, &stat_damaged, reader->damaged_records);
        notes_warn(model, "%lld damaged records were skipped", (long long)reader->damaged_records);
    }
    if (stream->saw_aux_data)
        notes_warn(model, "the hardware trace in this file (Intel PT, ETM or SPE) was skipped");
}

static bool read_perf(Import *import, Error *err)
{
    Bytes file;
    PerfLayout layout;
    if (!input_map(import->scratch, &import->input, &file, err) || !layout_read(file, &layout, err))
        return false;
    PerfReader *reader = new_reader(import);
    read_header(reader, &layout);
    Walk walk = {
        .reader = reader,
        .stream = {.arena = import->scratch, .data = layout.data},
        .order = {.arena = import->scratch},
        .store = sample_store_new(import->scratch, import->model),
    };
    SampleBatch batches[BATCH_COUNT] = {0};
    reader->batch = batches;
    Pipeline pipeline = {produce, consume, &walk, batches, BATCH_COUNT, sizeof *batches};
    if (!read_initial_maps(reader, layout.features[FEATURE_INIT_MAPS], err) ||
        !parallel_for(needs_kernel_list(reader) ? 2 : 1, read_or_list_kernel, &pipeline, err))
        return false;
    if (reader->events.list.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "the stream ends before it says what was recorded\nRecord again.");

    sample_store_finish(walk.store);
    events_store(&reader->events, import->model);
    embedded_finish(&reader->embedded);
    frames_name_all(&reader->frames);
    report_damage(reader, &layout, &walk.stream);
    return true;
}

const Format perf_format = {
    .name = "perf",
    .title = "perf.data",
    .match = match_perf,
    .read = read_perf,
};
