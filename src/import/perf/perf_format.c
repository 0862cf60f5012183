/* perf.data, from Linux perf, simpleperf and Sonde itself. */
#include "base/units.h"
#include "import/perf/layout.h"
#include "import/perf/order.h"
#include "import/perf/reader.h"
#include "import/perf/stream.h"
#include "model/notes.h"
#include "model/stats.h"

enum {
    PROGRESS_STEP = 1 << 20,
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
    reader->chain = reader->chains;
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
    reader->waits = (Waits){.arena = arena, .model = model};
    reader->unknown_map =
        (PerfMap){.path = model_intern(model, BYTES(UNKNOWN_PATH)), .upid = NO_ROW, .row = NO_ROW};
    reader->kernel_map = reader->unknown_map;
    reader->kernel_map.path = model_intern(model, BYTES(KERNEL_PATH));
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
        perf_read_moment(reader, record_at(header));
    return err->kind == ERROR_NONE;
}

static void read_batch(PerfReader *reader, RecordBatch batch)
{
    enum { AHEAD = 8, CACHE_LINE = 64, LINES = 4 };
    for (size_t index = 0; index < batch.len; index++) {
        const uint8_t *later = batch.items[MIN_OF(index + AHEAD, batch.len - 1)].header;
        for (size_t line = 0; line < LINES; line++)
            __builtin_prefetch(later + line * CACHE_LINE);
        perf_read_moment(reader, record_at(batch.items[index].header));
    }
}

/* A record without a time stays behind the one before it. */
static void queue_record(PerfReader *reader, RecordOrder *order, const uint8_t *header,
                         uint64_t *last_time)
{
    PerfRecord record = record_at(header);
    if (reader->from_simpleperf || reader->events.list.len == 0) {
        perf_read_moment(reader, record);
        return;
    }
    uint64_t time = events_time_of(events_of_record(&reader->events, record), record);
    if (time != 0 && time <= INT64_MAX)
        *last_time = time;
    order_add(order, *last_time, header);
}

static bool read_records(PerfReader *reader, RecordStream *stream, Error *err)
{
    RecordOrder order = {.arena = stream->arena};
    uint64_t last_time = 0;
    size_t round_start = 0;
    size_t reported = 0;
    for (const uint8_t *header; (header = stream_next(stream, err));) {
        uint32_t type = load_le32(header);
        if (LIKELY(type < RECORD_ATTR) || type == RECORD_UNWINDING_RESULT)
            queue_record(reader, &order, header, &last_time);
        else
            perf_read_description(reader, record_at(header));

        size_t longest = reader->from_simpleperf ? PROGRESS_STEP : LONGEST_ROUND;
        if (UNLIKELY(type == RECORD_FINISHED_ROUND ||
                     (stream->at > round_start && stream->at - round_start > longest))) {
            read_batch(reader, order_end_round(&order));
            stream_forget_before(stream, round_start);
            round_start = stream->at;
        }
        if (UNLIKELY(stream->at - reported > PROGRESS_STEP)) {
            reported = stream->at;
            double share = (double)stream->at / (double)stream->data.len;
            if (!import_progress(reader->import,
                                 (uint64_t)(share * (double)reader->import->input.size), err))
                return false;
        }
    }
    if (err->kind != ERROR_NONE)
        return false;
    read_batch(reader, order_drain(&order));
    return true;
}

static void report_damage(PerfReader *reader, const PerfLayout *layout, const RecordStream *stream)
{
    Model *model = reader->model;
    uint64_t unread = stream->unread + layout->missing_data;
    UnitText amount = units_format(UNIT_BYTES, (double)unread);
    if (unread)
        stats_add(model, &stat_truncated_bytes, (int64_t)unread);

    if (stream->is_corrupt)
        notes_warn(model, "A record is damaged, so the last %s of records could not be read.",
                   amount.text);
    else if (unread && layout->state != LAYOUT_UNFINISHED)
        notes_warn(model,
                   "The file is truncated. Every complete record was read; %s more are missing.",
                   amount.text);
    if (layout->state == LAYOUT_UNFINISHED)
        notes_warn(model,
                   "The recording was never finished; perhaps its recorder was killed. Every "
                   "complete record was read, but stored symbols and build ids are missing.");
    else if (layout->state == LAYOUT_TRUNCATED)
        notes_warn(model,
                   "The end of the file is truncated, so stored symbols, build ids and event "
                   "names may be missing.");

    if (reader->damaged_records) {
        stats_add(model, &stat_damaged, reader->damaged_records);
        notes_warn(model, "%lld damaged records were skipped.", (long long)reader->damaged_records);
    }
    if (stream->saw_aux_data)
        notes_warn(model, "The hardware trace in this file (Intel PT, ETM or SPE) was skipped.");
}

static bool read_perf(Import *import, Error *err)
{
    Bytes file;
    PerfLayout layout;
    if (!input_map(import->scratch, &import->input, &file, err) || !layout_read(file, &layout, err))
        return false;
    PerfReader *reader = new_reader(import);
    read_header(reader, &layout);
    RecordStream stream = {.arena = import->scratch, .data = layout.data};
    if (!read_initial_maps(reader, layout.features[FEATURE_INIT_MAPS], err) ||
        !read_records(reader, &stream, err))
        return false;
    if (reader->events.list.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "the stream ends before it says what was recorded\nRecord again.");

    perf_finish_chains(reader);
    events_store(&reader->events, import->model);
    embedded_finish(&reader->embedded);
    frames_name_all(&reader->frames);
    report_damage(reader, &layout, &stream);
    return true;
}

const Format perf_format = {
    .name = "perf",
    .title = "perf.data",
    .match = match_perf,
    .read = read_perf,
};
