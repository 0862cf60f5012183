/* The benchmarkData.json of Jetpack's Macrobenchmark and Microbenchmark. */
#include <math.h>

#include "base/clock.h"
#include "import/text/json_fields.h"
#include "model/notes.h"
#include "model/stated_figures.h"

typedef struct {
    StatedFigures figures;
    Out *text;
    StrId benchmark;
} Reader;

typedef VEC(double) Values;

/* A metric's name ends in its unit. */
static StatedKey key_of(const Reader *reader, Bytes metric, double *scale)
{
    static const struct {
        const char *ending;
        Unit unit;
        double scale;
    } units[] = {{"Ms", UNIT_NS, NS_PER_MS},
                 {"Ns", UNIT_NS, 1},
                 {"Kb", UNIT_BYTES, 1024},
                 {"", UNIT_COUNT, 1}};
    size_t at = 0;
    while (!bytes_ends_with(metric, units[at].ending))
        at++;
    *scale = units[at].scale;
    return (StatedKey){.topic = TOPIC_BENCHMARK,
                       .benchmark = reader->benchmark,
                       .upid = NO_ROW,
                       .name = metric,
                       .unit = units[at].unit};
}

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* A sampled metric has a value for each frame of an iteration, which its percentiles stand for. */
static void read_samples(Reader *reader, StatedKey key, double scale, JsonToken samples)
{
    static const int percents[] = {50, 90, 99};
    Arena *scratch = arena_new(reader->figures.arena);
    Values values = {0};
    JsonScan scan = json_scan_inside(samples);
    double value;
    for (JsonToken item; json_next_item(&scan, &item);)
        if (bytes_to_real(item.text, &value) && isfinite(value * scale))
            VEC_PUSH(scratch, &values, value * scale);
    VEC_SORT(&values, compare_values);
    Bytes metric = key.name;
    for (size_t at = 0; values.len && at < COUNT_OF(percents); at++) {
        double rank = (double)(values.len - 1) * percents[at] / 100;
        double low = values.items[(size_t)rank], high = values.items[(size_t)ceil(rank)];
        key.name = bytes_of(arena_printf(scratch, "%.*s p%d", BYTES_ARG(metric), percents[at]));
        stated_figures_set(&reader->figures, key, low + (high - low) * (rank - floor(rank)));
    }
    arena_free(scratch);
}

static void read_metrics(Reader *reader, JsonToken metrics)
{
    JsonScan scan = json_scan_inside(metrics);
    for (Bytes name; json_scan_member(&scan, &name);) {
        double scale, value;
        StatedKey key = key_of(reader, json_unescape(reader->text, name), &scale);
        JsonToken metric = json_next_value(&scan);
        JsonScan runs = json_scan_inside(json_member(metric, "runs"));
        for (JsonToken run; json_next_item(&runs, &run); key.iteration++) {
            if (run.type == TOKEN_ARRAY && !runs.failed)
                read_samples(reader, key, scale, run);
            else if (bytes_to_real(run.text, &value) && isfinite(value * scale))
                stated_figures_set(&reader->figures, key, value * scale);
        }
        bool has_runs = key.iteration > 0;
        key.iteration = STATED_MEDIAN;
        if (has_runs && bytes_to_real(json_member(metric, "median").text, &value) &&
            isfinite(value * scale))
            stated_figures_set(&reader->figures, key, value * scale);
    }
}

static Bytes text_in(Reader *reader, JsonToken object, const char *key)
{
    Model *model = reader->figures.model;
    return model_text(model, json_intern(model, reader->text, json_member(object, key)));
}

static StrId name_of(Reader *reader, JsonToken benchmark, bool has_package)
{
    Bytes class = text_in(reader, benchmark, "className"),
          name = text_in(reader, benchmark, "name");
    size_t dot = has_package ? BYTES_NOT_FOUND : bytes_find_last_byte(class, '.');
    class = bytes_skip(class, dot == BYTES_NOT_FOUND ? 0 : dot + 1);
    return model_intern_cstring(
        reader->figures.model,
        arena_printf(reader->figures.arena, "%.*s.%.*s", BYTES_ARG(class), BYTES_ARG(name)));
}

/* How many benchmarks have each name, if their classes lose their packages. */
static IntMap count_short_names(Reader *reader, JsonScan benchmarks)
{
    IntMap counts = {0};
    for (JsonToken benchmark; json_next_item(&benchmarks, &benchmark);)
        ++*intmap_slot(reader->figures.arena, &counts, name_of(reader, benchmark, false).index,
                       NULL);
    return counts;
}

static void read_device(Reader *reader, JsonToken build)
{
    Model *model = reader->figures.model;
    Bytes device = text_in(reader, build, "model"), print = text_in(reader, build, "fingerprint");
    int64_t sdk = json_whole(json_member(json_member(build, "version"), "sdk"), 0);
    if (device.len)
        notes_set_text(model, METADATA_DEVICE, device);
    if (print.len)
        notes_set_text(model, METADATA_FINGERPRINT, print);
    if (sdk)
        notes_set_int(model, METADATA_SDK_VERSION, sdk);
}

static bool read_benchmarks(Import *import, Error *err)
{
    JsonToken document;
    if (!json_document(import, &document, err))
        return false;
    Reader reader = {.figures = {.arena = import->scratch, .model = import->model},
                     .text = out_to_memory(import->scratch)};
    read_device(&reader, json_member(json_member(document, "context"), "build"));
    JsonScan benchmarks = json_scan_inside(json_member(document, "benchmarks"));
    IntMap counts = count_short_names(&reader, benchmarks);
    for (JsonToken benchmark; json_next_item(&benchmarks, &benchmark);) {
        bool is_shared = intmap_get(&counts, name_of(&reader, benchmark, false).index, 0) > 1;
        reader.benchmark = name_of(&reader, benchmark, is_shared);
        read_metrics(&reader, json_member(benchmark, "metrics"));
        read_metrics(&reader, json_member(benchmark, "sampledMetrics"));
        if (json_whole(json_member(benchmark, "thermalThrottleSleepSeconds"), 0) > 0)
            notes_warn(import->model, "the device overheated during %s, which may have slowed it",
                       model_cstring(import->model, reader.benchmark));
    }
    return stated_figure_row_count(import->model) > 0 ||
           error_set(err, ERROR_CORRUPT,
                     "the results have no benchmark with runs\nSee whether the tests failed.");
}

static Match match_benchmarks(Bytes head)
{
    return json_head_has(head, "\"benchmarks\"") && (bytes_contains(head, "\"cpuCoreCount\"") ||
                                                     bytes_contains(head, "\"className\"") ||
                                                     bytes_contains(head, "\"sampledMetrics\""))
               ? MATCH_LIKELY
               : MATCH_NONE;
}

const Format benchmark_format = {
    .name = "benchmark",
    .title = "Jetpack Benchmark results",
    .match = match_benchmarks,
    .read = read_benchmarks,
    .is_report = true,
};
