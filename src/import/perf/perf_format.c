/* perf.data, from Linux perf, simpleperf and Sonde itself. */
#include "base/parallel.h"
#include "base/units.h"
#include "import/perf/layout.h"
#include "import/perf/walk.h"
#include "model/notes.h"
#include "model/stats.h"
#include "symbols/kernel.h"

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
    reader->callers = callers_new(arena, import->input.size);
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

typedef struct {
    PerfReader *reader;
    RecordStream *stream;
    SampleStore *store;
} Jobs;

static bool read_or_list_kernel(void *context, size_t job, Error *err)
{
    const Jobs *jobs = context;
    if (job == 0)
        return perf_walk(jobs->reader, jobs->stream, jobs->store, err);
    kernel_list_early(jobs->reader->model);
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
    RecordStream stream = {.arena = arena_new(import->scratch), .data = layout.data};
    Jobs jobs = {reader, &stream,
                 sample_store_new(import->scratch, import->model, import->input.size)};
    /* Newer versions of simpleperf keep the maps that a system-wide recording began with apart. */
    if (!perf_walk_aside(reader, layout.features[FEATURE_INIT_MAPS], err) ||
        !parallel_for(needs_kernel_list(reader) ? 2 : 1, read_or_list_kernel, &jobs, err))
        return false;
    if (reader->events.list.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "the stream ends before it says what was recorded\nRecord again.");

    sample_store_finish(jobs.store);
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
