/* The Firefox Profiler's processed format, which unlike its Gecko format has weights. The
 * profiler upgrades old versions as it loads them, so the version here need never change.
 * Each measure of each thread is a track, with tables of its own in which a function is a frame. */
#include "base/clock.h"
#include "codec/json_writer.h"
#include "export/profile_export.h"
#include "model/attributes.h"

enum { PROCESSED_VERSION = 49, GECKO_VERSION = 27, RESOURCE_LIBRARY = 1 };

/* In the order of CodeOwner. The profiler wants a grey one for its default. */
static const char *const categories[][2] = {
    {"App", "blue"}, {"Platform", "green"}, {"Native", "orange"}, {"Kernel", "grey"}};

/* Numbers some of a profile's items from zero, in the order in which they are asked for. */
typedef struct {
    VEC(uint32_t) items;
    IntMap numbers;
} Numbering;

typedef struct {
    JsonWriter *json;
    Arena *arena;
    const Profile *profile;
    Numbering stacks, functions, libraries;
    Numbering *all_libraries;
} Track;

static int64_t number_of(Arena *arena, Numbering *numbering, uint32_t item)
{
    bool added;
    uint64_t *number = intmap_slot(arena, &numbering->numbers, item, &added);
    if (added) {
        *number = numbering->items.len;
        VEC_PUSH(arena, &numbering->items, item);
    }
    return (int64_t)*number;
}

static const ProfileFunction *function_at(const Track *track, size_t number)
{
    return &track->profile->functions.items[track->functions.items.items[number]];
}

/* A stack's callers must come before it. */
static void number_stacks(Track *track, const ThreadSamples *thread)
{
    const ProfileStack *stacks = track->profile->stacks.items;
    VEC(uint32_t) missing = {0};
    for (size_t at = 0; at < thread->len; at++) {
        for (uint32_t stack = thread->samples[at].entry.stack;
             stack != PROFILE_ROOT && !intmap_find(&track->stacks.numbers, stack);
             stack = stacks[stack].parent)
            VEC_PUSH(track->arena, &missing, stack);
        while (missing.len) {
            uint32_t stack = missing.items[--missing.len];
            number_of(track->arena, &track->stacks, stack);
            number_of(track->arena, &track->functions, stacks[stack].function);
            number_of(track->arena, &track->libraries,
                      profile_leaf(track->profile, stack)->library.index);
        }
    }
}

typedef Value (*CellOf)(const Track *track, size_t row);

/* A column has `cell`'s value in each row or, without that, `constant`. */
typedef struct {
    const char *key;
    CellOf cell;
    Value constant;
} Column;

/* `columns` ends with one that has no key. */
static void write_table(const Track *track, const char *key, size_t rows, const Column *columns)
{
    json_begin_object(track->json, key);
    json_put_int(track->json, "length", (int64_t)rows);
    for (; columns->key; columns++) {
        json_begin_array(track->json, columns->key);
        for (size_t row = 0; row < rows; row++)
            json_put(track->json, NULL,
                     columns->cell ? columns->cell(track, row) : columns->constant);
        json_end_array(track->json);
    }
    json_end_object(track->json);
}

static Value known_number(const Numbering *numbering, uint32_t item)
{
    const uint64_t *number = intmap_find(&numbering->numbers, item);
    return number ? value_int((int64_t)*number) : value_null();
}

static Value row_itself(const Track *track, size_t row)
{
    (void)track;
    return value_int((int64_t)row);
}

static Value stack_prefix(const Track *track, size_t row)
{
    return known_number(&track->stacks,
                        track->profile->stacks.items[track->stacks.items.items[row]].parent);
}

static Value stack_frame(const Track *track, size_t row)
{
    return known_number(&track->functions,
                        track->profile->stacks.items[track->stacks.items.items[row]].function);
}

static Value stack_category(const Track *track, size_t row)
{
    return value_int(profile_leaf(track->profile, track->stacks.items.items[row])->owner);
}

static Value frame_category(const Track *track, size_t row)
{
    return value_int(function_at(track, row)->owner);
}

static Value function_resource(const Track *track, size_t row)
{
    return known_number(&track->libraries, function_at(track, row)->library.index);
}

static Value resource_library(const Track *track, size_t row)
{
    return known_number(track->all_libraries, track->libraries.items.items[row]);
}

/* The strings are the functions' names, then the libraries'. */
static Value resource_name(const Track *track, size_t row)
{
    return value_int((int64_t)(track->functions.items.len + row));
}

static void write_code(const Track *track)
{
    Value zero = value_int(0), no = value_bool(false);
    write_table(track, "stackTable", track->stacks.items.len,
                (Column[]){{"prefix", stack_prefix},
                           {"frame", stack_frame},
                           {"category", stack_category},
                           {"subcategory", NULL, zero},
                           {0}});
    write_table(track, "frameTable", track->functions.items.len,
                (Column[]){{"func", row_itself},
                           {"category", frame_category},
                           {"subcategory", NULL, zero},
                           {"address", NULL, value_int(-1)},
                           {"inlineDepth", NULL, zero},
                           {"innerWindowID", NULL, zero},
                           {"nativeSymbol"},
                           {"implementation"},
                           {"line"},
                           {"column"},
                           {0}});
    write_table(track, "funcTable", track->functions.items.len,
                (Column[]){{"name", row_itself},
                           {"resource", function_resource},
                           {"isJS", NULL, no},
                           {"relevantForJS", NULL, no},
                           {"fileName"},
                           {"lineNumber"},
                           {"columnNumber"},
                           {0}});
    write_table(track, "resourceTable", track->libraries.items.len,
                (Column[]){{"lib", resource_library},
                           {"name", resource_name},
                           {"type", NULL, value_int(RESOURCE_LIBRARY)},
                           {"host"},
                           {0}});
    write_table(track, "nativeSymbols", 0,
                (Column[]){{"libIndex"}, {"address"}, {"name"}, {"functionSize"}, {0}});
    write_table(
        track, "markers", 0,
        (Column[]){{"name"}, {"startTime"}, {"endTime"}, {"phase"}, {"category"}, {"data"}, {0}});

    json_begin_array(track->json, "stringArray");
    for (size_t at = 0; at < track->functions.items.len; at++)
        json_put_text(track->json, NULL,
                      profile_text(track->profile, function_at(track, at)->name));
    for (size_t at = 0; at < track->libraries.items.len; at++)
        json_put_text(track->json, NULL,
                      bytes_basename(
                          profile_text(track->profile, (StrId){track->libraries.items.items[at]})));
    json_end_array(track->json);
}

static double milliseconds(int64_t ns)
{
    return (double)ns / (double)NS_PER_MS;
}

static void write_samples(const Track *track, Unit unit, const Timeline *timeline,
                          const ThreadSamples *thread)
{
    JsonWriter *json = track->json;
    json_begin_object(json, "samples");
    json_put_int(json, "length", (int64_t)thread->len);
    json_put_string(json, "weightType",
                    unit == UNIT_NS      ? "tracing-ms"
                    : unit == UNIT_BYTES ? "bytes"
                                         : "samples");
    json_begin_array(json, "stack");
    for (size_t at = 0; at < thread->len; at++)
        json_put(json, NULL, known_number(&track->stacks, thread->samples[at].entry.stack));
    json_end_array(json);
    json_begin_array(json, "time");
    for (size_t at = 0; at < thread->len; at++)
        json_put_real(json, NULL,
                      timeline->has_times ? milliseconds(thread->samples[at].ts) : (double)at);
    json_end_array(json);
    json_begin_array(json, "weight");
    for (size_t at = 0; at < thread->len; at++) {
        int64_t weight = thread->samples[at].entry.weight;
        json_put(json, NULL,
                 unit == UNIT_NS ? value_real(milliseconds(weight)) : value_int(weight));
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_identity(const Track *track, const ProfileThread *thread, const char *suffix,
                           size_t number)
{
    JsonWriter *json = track->json;
    const char *name =
        profile_cstring(track->profile, thread->name.index ? thread->name : thread->process);
    json_put_string(json, "name",
                    arena_printf(track->arena, "%s%s", *name ? name : "all threads", suffix));
    json_put_text(json, "processName", profile_text(track->profile, thread->process));
    json_put_string(json, "pid",
                    arena_printf(track->arena, "%lld", (long long)MAX_OF(thread->pid, 0)));
    /* A thread has several tracks if it has several measures or names, and their ids must differ.
     */
    if (number == 0)
        json_put_int(json, "tid", thread->tid);
    else
        json_put_string(json, "tid",
                        arena_printf(track->arena, "%lld.%zu", (long long)thread->tid, number));
    json_put_bool(json, "isMainThread", number == 0 && thread->tid == thread->pid);
    json_put_string(json, "processType", "default");
    json_put_int(json, "processStartupTime", 0);
    json_put(json, "processShutdownTime", value_null());
    json_put_int(json, "registerTime", 0);
    json_put(json, "unregisterTime", value_null());
    json_begin_array(json, "pausedRanges");
    json_end_array(json);
}

typedef struct {
    const ProfileExport *job;
    JsonWriter json;
    Numbering libraries;
    IntMap tracks_by_tid;
} Writer;

static void write_tracks(Writer *writer, const ProfileMeasure *measure, const Timeline *timeline)
{
    const ProfileExport *job = writer->job;
    const char *suffix =
        measure == job->main_measure
            ? ""
            : arena_printf(job->arena, " (%s)", profile_label(job->profile, measure));
    for (size_t at = 0; at < timeline->threads.len; at++) {
        const ThreadSamples *samples = &timeline->threads.items[at];
        const ProfileThread *thread = &job->profile->threads.items[samples->thread];
        Track track = {&writer->json, arena_new(job->arena), job->profile,
                       .all_libraries = &writer->libraries};
        number_stacks(&track, samples);
        json_begin_object(&writer->json, NULL);
        write_identity(
            &track, thread, suffix,
            (*intmap_slot(job->arena, &writer->tracks_by_tid, (uint64_t)thread->tid, NULL))++);
        write_samples(&track, measure->unit, timeline, samples);
        write_code(&track);
        export_begin_own_keys(&writer->json, job->profile, measure, samples->thread);
        json_put_int(&writer->json, "length", (int64_t)samples->len);
        json_begin_array(&writer->json, "samples");
        for (size_t row = 0; row < samples->len; row++)
            json_put_int(&writer->json, NULL, samples->samples[row].entry.samples);
        json_end_array(&writer->json);
        json_end_object(&writer->json);
        json_end_object(&writer->json);
        arena_free(track.arena);
    }
}

static void write_meta(JsonWriter *json, const ProfileExport *job, int64_t interval)
{
    json_begin_object(json, "meta");
    json_put_int(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_put_int(json, "version", GECKO_VERSION);
    json_put_text(json, "product", job->title);
    json_put_string(json, "importedFrom", "Sonde");
    if (job->comment.len)
        json_put_text(json, ATTRIBUTES_JSON_KEY, job->comment);
    json_put_real(json, "interval", milliseconds(interval));
    json_put_int(json, "startTime", 0);
    json_put_int(json, "processType", 0);
    json_put_int(json, "stackwalk", 1);
    json_put_bool(json, "symbolicated", true);
    json_put_bool(json, "usesOnlyOneStackType", true);
    json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_begin_array(json, "markerSchema");
    json_end_array(json);
    json_begin_array(json, "categories");
    for (size_t at = 0; at < COUNT_OF(categories); at++) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", categories[at][0]);
        json_put_string(json, "color", categories[at][1]);
        json_begin_array(json, "subcategories");
        json_put_string(json, NULL, "Other");
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_libraries(Writer *writer)
{
    const Profile *profile = writer->job->profile;
    JsonWriter *json = &writer->json;
    for (size_t at = 0; at < profile->functions.len; at++)
        number_of(writer->job->arena, &writer->libraries,
                  profile->functions.items[at].library.index);
    json_begin_array(json, "libs");
    for (size_t at = 0; at < writer->libraries.items.len; at++) {
        Bytes path = profile_text(profile, (StrId){writer->libraries.items.items[at]});
        json_begin_object(json, NULL);
        json_put_text(json, "name", bytes_basename(path));
        json_put_text(json, "debugName", bytes_basename(path));
        json_put_text(json, "path", path);
        json_put_text(json, "debugPath", path);
        json_put_string(json, "arch", "");
        json_put_string(json, "breakpadId", "");
        json_put(json, "codeId", value_null());
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_firefox(const ProfileExport *job)
{
    Writer writer = {.job = job, .json = {.out = job->out}};
    Timeline timeline = export_timeline(job->arena, job->main_measure);
    json_begin_object(&writer.json, NULL);
    write_meta(&writer.json, job, timeline.interval);
    write_libraries(&writer);
    json_begin_array(&writer.json, "threads");
    write_tracks(&writer, job->main_measure, &timeline);
    const ProfileMeasure *measure;
    for (size_t index = 1; (measure = export_measure(job, index)); index++) {
        timeline = export_timeline(job->arena, measure);
        write_tracks(&writer, measure, &timeline);
    }
    json_end_array(&writer.json);
    json_end_object(&writer.json);
    out_byte(job->out, '\n');
}

static bool run(const Export *export, Error *err)
{
    return export_profile(export, NEEDS_TIMES, write_firefox, err);
}

const Exporter firefox_exporter = {
    .name = "firefox",
    .summary = "A profile for the Firefox Profiler, with a track for each thread",
    .endings = ".firefox.json",
    .takes_profile = true,
    .run = run,
};
