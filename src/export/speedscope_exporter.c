/* speedscope's own format: one sampled profile for each measure and thread. */
#include "codec/json_writer.h"
#include "export/profile_export.h"
#include "model/attributes.h"

static void write_frames(JsonWriter *json, const Profile *profile)
{
    json_begin_object(json, "shared");
    json_begin_array(json, "frames");
    for (size_t at = 0; at < profile->functions.len; at++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", profile_text(profile, profile->functions.items[at].name));
        json_put_text(json, "file", profile_text(profile, profile->functions.items[at].library));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* Samples in a row with one stack look the same as one that has their weight, and are smaller. */
static size_t end_of_run(const ThreadSamples *thread, size_t start, int64_t *weight)
{
    size_t end = start;
    for (*weight = 0; end < thread->len &&
                      thread->samples[end].entry.stack == thread->samples[start].entry.stack;
         end++)
        *weight = wrapping_add(*weight, thread->samples[end].entry.weight);
    return end;
}

static void write_thread(JsonWriter *json, const ProfileExport *job, const ProfileMeasure *measure,
                         const ThreadSamples *thread, FunctionPath *path)
{
    const char *label = export_thread_label(job->arena, job->profile, thread->thread);
    json_begin_object(json, NULL);
    json_put_string(json, "type", "sampled");
    json_put_string(
        json, "name",
        arena_printf(job->arena, "%s: %s", label, profile_label(job->profile, measure)));
    json_put_string(json, "unit",
                    measure->unit == UNIT_NS      ? "nanoseconds"
                    : measure->unit == UNIT_BYTES ? "bytes"
                                                  : "none");
    json_put_int(json, "startValue", 0);
    json_put_real(json, "endValue", thread->weight);
    int64_t weight;
    json_begin_array(json, "samples");
    for (size_t at = 0; at < thread->len; at = end_of_run(thread, at, &weight)) {
        export_path(job->arena, job->profile, thread->samples[at].entry.stack, path);
        json_begin_array(json, NULL);
        for (size_t depth = path->len; depth-- > 0;)
            json_put_int(json, NULL, path->items[depth]);
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "weights");
    for (size_t at = 0; at < thread->len;) {
        at = end_of_run(thread, at, &weight);
        json_put_int(json, NULL, weight);
    }
    json_end_array(json);
    export_begin_own_keys(json, job->profile, measure, thread->thread);
    json_begin_array(json, "samples");
    for (size_t at = 0; at < thread->len;) {
        int64_t count = 0;
        for (size_t end = end_of_run(thread, at, &weight); at < end; at++)
            count = wrapping_add(count, thread->samples[at].entry.samples);
        json_put_int(json, NULL, count);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_object(json);
}

static void write_speedscope(const ProfileExport *job)
{
    JsonWriter json = {.out = job->out};
    FunctionPath path = {0};
    json_begin_object(&json, NULL);
    json_put_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_put_string(&json, "exporter", "Sonde");
    json_put_text(&json, "name", job->title);
    if (job->comment.len)
        json_put_text(&json, ATTRIBUTES_JSON_KEY, job->comment);
    json_put_int(&json, "activeProfileIndex", 0);
    write_frames(&json, job->profile);
    json_begin_array(&json, "profiles");
    const ProfileMeasure *measure;
    for (size_t index = 0; (measure = export_measure(job, index)); index++) {
        Timeline timeline = export_timeline(job->arena, measure);
        for (size_t at = 0; at < timeline.threads.len; at++)
            write_thread(&json, job, measure, &timeline.threads.items[at], &path);
    }
    json_end_array(&json);
    json_end_object(&json);
    out_byte(job->out, '\n');
}

static bool run(const Export *export, Error *err)
{
    return export_profile(export, NEEDS_TIMES, write_speedscope, err);
}

const Exporter speedscope_exporter = {
    .name = "speedscope",
    .summary = "A profile for speedscope, in order of time",
    .endings = ".speedscope.json .speedscope",
    .takes_profile = true,
    .run = run,
};
