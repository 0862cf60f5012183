/* pprof's gzipped protobuf. The first value of a sample is its count, and each measure has a
 * value of its own after that. Threads become labels. */
#include "codec/compress.h"
#include "codec/pprof_fields.h"
#include "codec/proto_writer.h"
#include "export/profile_export.h"

typedef struct {
    const ProfileExport *job;
    Out *out;
    StrPool *strings; /* An id is one more than the index in the file. */
    IntMap mappings;  /* By library. */
    bool *is_used;    /* By function. */
    size_t measure_count;
    bool counts_samples; /* Not if a measure is that count already. */
} Writer;

static void put_string(Writer *writer, uint32_t number, Bytes text)
{
    proto_put_int(writer->out, number, strpool_intern(writer->strings, text).index - 1);
}

static void put_name(Writer *writer, uint32_t number, StrId name)
{
    put_string(writer, number, profile_text(writer->job->profile, name));
}

static void write_type(Writer *writer, Bytes name, Unit unit)
{
    size_t type = proto_begin(writer->out, PPROF_SAMPLE_TYPE);
    put_string(writer, PPROF_TYPE_NAME, name);
    put_string(writer, PPROF_TYPE_UNIT,
               bytes_of(unit == UNIT_NS      ? "nanoseconds"
                        : unit == UNIT_BYTES ? "bytes"
                                             : "count"));
    proto_end(writer->out, type);
}

static void write_label(Writer *writer, const char *key, StrId text, int64_t number)
{
    if (!text.index && number <= 0)
        return;
    size_t label = proto_begin(writer->out, PPROF_SAMPLE_LABEL);
    put_string(writer, PPROF_LABEL_KEY, bytes_of(key));
    if (text.index)
        put_name(writer, PPROF_LABEL_TEXT, text);
    else
        proto_put_int(writer->out, PPROF_LABEL_NUMBER, number);
    proto_end(writer->out, label);
}

/* `column` is that of the entry's measure, from 0; the count of samples has none. */
static void write_sample(Writer *writer, const ProfileEntry *entry, size_t column)
{
    const Profile *profile = writer->job->profile;
    Out *out = writer->out;
    size_t sample = proto_begin(out, PPROF_SAMPLE);
    size_t list = proto_begin(out, PPROF_SAMPLE_LOCATION);
    for (uint32_t at = entry->stack; at != PROFILE_ROOT; at = profile->stacks.items[at].parent) {
        writer->is_used[profile->stacks.items[at].function] = true;
        proto_write_varint(out, profile->stacks.items[at].function + UINT64_C(1));
    }
    proto_end(out, list);

    list = proto_begin(out, PPROF_SAMPLE_VALUE);
    if (writer->counts_samples)
        proto_write_varint(out, (uint64_t)entry->samples);
    for (size_t index = 0; index < writer->measure_count; index++)
        proto_write_varint(out, index == column ? (uint64_t)entry->weight : 0);
    proto_end(out, list);

    const ProfileThread *thread = &profile->threads.items[entry->thread];
    write_label(writer, "process", thread->process, 0);
    write_label(writer, "thread", thread->name, 0);
    write_label(writer, "pid", NO_STR, thread->pid);
    write_label(writer, "tid", NO_STR, thread->tid);
    proto_end(out, sample);
}

static int64_t mapping_of(Writer *writer, StrId library)
{
    bool added;
    uint64_t *id = intmap_slot(writer->job->arena, &writer->mappings, library.index, &added);
    if (added) {
        *id = writer->mappings.len;
        size_t mapping = proto_begin(writer->out, PPROF_MAPPING);
        proto_put_int(writer->out, PPROF_ID, (int64_t)*id);
        put_name(writer, PPROF_MAPPING_PATH, library);
        proto_put_int(writer->out, PPROF_MAPPING_HAS_FUNCTIONS, true);
        proto_end(writer->out, mapping);
    }
    return (int64_t)*id;
}

/* A function and its one location share an id. */
static void write_function(Writer *writer, const ProfileFunction *function, int64_t id)
{
    Out *out = writer->out;
    int64_t mapping = mapping_of(writer, function->library);
    size_t message = proto_begin(out, PPROF_FUNCTION);
    proto_put_int(out, PPROF_ID, id);
    put_name(writer, PPROF_FUNCTION_NAME, function->name);
    proto_end(out, message);

    message = proto_begin(out, PPROF_LOCATION);
    proto_put_int(out, PPROF_ID, id);
    proto_put_int(out, PPROF_LOCATION_MAPPING, mapping);
    size_t line = proto_begin(out, PPROF_LOCATION_LINE);
    proto_put_int(out, PPROF_LINE_FUNCTION, id);
    proto_end(out, line);
    proto_end(out, message);
}

static void write_types(Writer *writer)
{
    const ProfileExport *job = writer->job;
    writer->counts_samples = !profile_find_measure(job->profile, "samples");
    if (writer->counts_samples)
        write_type(writer, BYTES("samples"), UNIT_COUNT);
    for (const ProfileMeasure *measure; (measure = export_measure(job, writer->measure_count));) {
        write_type(writer, profile_text(job->profile, measure->name), measure->unit);
        writer->measure_count++;
    }
    put_name(writer, PPROF_DEFAULT_TYPE, job->main_measure->name);
}

static void write_pprof(const ProfileExport *job)
{
    const Profile *profile = job->profile;
    Writer writer = {
        .job = job,
        .out = out_to_memory(job->arena),
        .strings = strpool_new(job->arena),
        .is_used = ARENA_ARRAY(job->arena, bool, profile->functions.len),
    };
    strpool_intern(writer.strings, BYTES(""));
    write_types(&writer);
    if (job->comment.len) /* pprof hides a comment that starts so. */
        put_string(&writer, PPROF_COMMENT,
                   bytes_of(arena_printf(job->arena, "# %.*s", BYTES_ARG(job->comment))));
    for (size_t column = 0; column < writer.measure_count; column++) {
        const ProfileMeasure *measure = export_measure(job, column);
        for (size_t at = 0; at < measure->entries.len; at++)
            write_sample(&writer, &measure->entries.items[at], column);
    }
    for (size_t at = 0; at < profile->functions.len; at++)
        if (writer.is_used[at])
            write_function(&writer, &profile->functions.items[at], (int64_t)at + 1);
    for (uint32_t id = 1; id < strpool_id_limit(writer.strings); id++)
        proto_put_bytes(writer.out, PPROF_STRING, strpool_get(writer.strings, (StrId){id}));
    compress_gzip(job->arena, out_contents(writer.out), job->out);
}

static bool run(const Export *export, Error *err)
{
    return export_profile(export, NEEDS_STACKS, write_pprof, err);
}

const Exporter pprof_exporter = {
    .name = "pprof",
    .summary = "A profile for pprof, Pyroscope and Parca",
    .endings = ".pprof .pb.gz .prof",
    .takes_profile = true,
    .run = run,
};
