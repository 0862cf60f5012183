/* The Firefox Profiler's JSON: the processed format, which samply and Sonde write too, and Gecko's,
 * which simpleperf's gecko_profile_generator.py writes. Markers and counters are not read. */
#include "base/clock.h"
#include "import/text/firefox_stacks.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/threads.h"

typedef struct {
    SampleList list;
    Out *text;
    Threads *threads;
    bool is_from_sonde;
    int64_t cpu_unit; /* Nanoseconds in a unit of threadCPUDelta; zero if it is no time. */
    int64_t thread_count, undescribed;
} Reader;

static StrId string_in(Reader *reader, JsonToken object, const char *key)
{
    return json_intern(reader->list.model, reader->text, json_member(object, key));
}

/* An id that was used twice has a suffix, as in "12.1". */
static int64_t id_in(JsonToken thread, const char *key, int64_t fallback)
{
    JsonToken id = json_member(thread, key);
    id.text = bytes_cut(&id.text, '.');
    return json_whole(id, fallback);
}

static Utid read_identity(Reader *reader, JsonToken thread, Bytes name)
{
    int64_t pid = id_in(thread, "pid", 0);
    Utid utid = threads_get_in(reader->threads, id_in(thread, "tid", reader->thread_count), pid);
    StrId process = string_in(reader, thread, "processName");
    /* Other programs must give their main thread this name, for the profiler to know it. */
    bool is_main = bytes_is(name, "GeckoMain") && process.index;
    threads_set_name(reader->threads, utid,
                     is_main ? process : model_intern(reader->list.model, name), THREAD_NAME_OTHER);
    threads_set_process_name(reader->threads, threads_get_process(reader->threads, pid), process,
                             PROCESS_NAME_OTHER);
    return utid;
}

/* Sonde names the track of any measure but the first "THREAD (MEASURE)". */
static Bytes cut_measure(Bytes *name)
{
    size_t open = bytes_find_last_byte(*name, '(');
    if (open == BYTES_NOT_FOUND || open == 0 || !bytes_ends_with(*name, ")"))
        return (Bytes){0};
    Bytes measure = bytes_slice(*name, open + 1, name->len - open - 2);
    name->len = open - 1;
    return measure;
}

static RowId event_of(Model *model, Bytes name, Unit unit)
{
    const char *usual = unit == UNIT_NS ? "time" : unit == UNIT_BYTES ? "bytes" : "samples";
    RowId event = sampled_event_get(model, name.len ? name : bytes_of(usual), unit);
    perf_event_set_is_unwound(model, event, 1);
    return event;
}

static void read_samples(Reader *reader, Arena *arena, JsonToken thread, const Callsites *callsites)
{
    Model *model = reader->list.model;
    JsonToken table = json_member(thread, "samples"), own = json_member(thread, "sonde");
    Bytes name =
        model_text(model, string_in(reader, own.type ? own : thread, own.type ? "thread" : "name"));
    Bytes measure = own.type                ? model_text(model, string_in(reader, own, "event"))
                    : reader->is_from_sonde ? cut_measure(&name)
                                            : (Bytes){0};
    Utid utid = read_identity(reader, thread, name);
    Bytes type = json_member(table, "weightType").text;
    Unit unit = bytes_is(type, "tracing-ms") ? UNIT_NS
                : bytes_is(type, "bytes")    ? UNIT_BYTES
                                             : UNIT_COUNT;
    JsonTokens stacks = firefox_column(arena, table, "stack");
    JsonTokens times = firefox_column(arena, table, "time");
    JsonTokens steps = firefox_column(arena, table, "timeDeltas");
    JsonTokens weights = firefox_column(arena, table, "weight");
    JsonTokens cpu = firefox_column(arena, table, "threadCPUDelta");
    JsonTokens counts = json_items(arena, json_member(own, "samples"));
    if (stacks.len == 0)
        return;
    RowId event = event_of(model, measure, unit), cpu_event = NO_ROW;
    int64_t ts = 0, scale = unit == UNIT_NS ? NS_PER_MS : 1;
    for (int64_t at = 0; at < (int64_t)stacks.len; at++) {
        ts = wrapping_add(steps.len ? ts : 0,
                          json_scaled(json_item_at(steps.len ? &steps : &times, at), NS_PER_MS, 0));
        uint64_t stack = (uint64_t)json_whole(stacks.items[at], -1);
        if (stack >= callsites->len) {
            reader->undescribed += stack != UINT64_MAX;
            continue;
        }
        ListedSample sample = {.ts = ts,
                               .weight = json_scaled(json_item_at(&weights, at), scale, scale),
                               .utid = utid,
                               .callsite = callsites->items[stack],
                               .event = event};
        sample.samples = json_whole(json_item_at(&counts, at),
                                    unit == UNIT_COUNT && !measure.len ? sample.weight : 1);
        if (sample.weight < 0)
            notes_warn(model,
                       "this is a difference of two profiles, of which only what rose is read");
        else
            sample_list_add(&reader->list, sample);
        sample.weight = json_scaled(json_item_at(&cpu, at), reader->cpu_unit, 0);
        if (sample.weight > 0) {
            if (cpu_event == NO_ROW)
                cpu_event = event_of(model, BYTES(EVENT_NAME_CPU_TIME), UNIT_NS);
            sample.event = cpu_event;
            sample.samples = 1;
            sample_list_add(&reader->list, sample);
        }
    }
}

static bool read_process(Reader *reader, Import *import, JsonToken process, Error *err)
{
    Arena *arena = arena_new(import->scratch);
    JsonToken meta = json_member(process, "meta"), shared = json_member(process, "shared");
    FirefoxProfile profile = {.list = &reader->list,
                              .text = reader->text,
                              .libraries = json_items(arena, json_member(process, "libs")),
                              .strings = json_items(arena, json_member(shared, "stringArray")),
                              .is_from_macos =
                                  bytes_contains(json_member(meta, "oscpu").text, "macOS") ||
                                  bytes_contains(json_member(meta, "oscpu").text, "Mac OS")};
    Bytes cpu_unit = model_text(
        import->model, string_in(reader, json_member(meta, "sampleUnits"), "threadCPUDelta"));
    reader->cpu_unit = bytes_is(cpu_unit, "ns") ? 1 : bytes_is(cpu_unit, "µs") ? NS_PER_US : 0;
    reader->is_from_sonde = bytes_is(json_member(meta, "importedFrom").text, "Sonde");
    attributes_read_comment(import->model, json_member(meta, ATTRIBUTES_JSON_KEY).text);
    Callsites common = {0};
    if (json_member(shared, "stackTable").type)
        common = firefox_read_stacks(arena, &profile, shared);

    JsonScan threads = json_scan_inside(json_member(process, "threads"));
    for (JsonToken thread; json_next_item(&threads, &thread);) {
        Arena *scratch = arena_new(arena);
        Callsites callsites = common.len ? common : firefox_read_stacks(scratch, &profile, thread);
        reader->thread_count++;
        read_samples(reader, scratch, thread, &callsites);
        arena_free(scratch);
        if (!monitor_continue(import->monitor, err))
            return false;
    }
    arena_free(arena);
    return true;
}

static bool read_firefox(Import *import, Error *err)
{
    JsonToken document;
    if (!json_document(import, &document, err))
        return false;
    Reader reader = {.list = sample_list_new(import->scratch, import->model),
                     .text = out_to_memory(import->scratch),
                     .threads = threads_new(import->scratch, import->model)};
    threads_treat_zero_as_ordinary(reader.threads);
    /* Firefox's DevTools wrap it. */
    JsonToken wrapped = json_member(document, "profile");
    document = wrapped.type ? wrapped : document;
    JsonScan children = json_scan_inside(json_member(document, "processes"));
    JsonToken process = document;
    do {
        if (!read_process(&reader, import, process, err))
            return false;
    } while (json_next_item(&children, &process));
    if (reader.thread_count == 0)
        return error_set(err, ERROR_CORRUPT, "the profile has no threads\nSave or copy it again.");
    if (reader.undescribed)
        notes_warn(import->model,
                   "%lld samples whose stack the file does not describe were left out",
                   (long long)reader.undescribed);
    sample_list_store(&reader.list);
    return true;
}

static Match match_firefox(Bytes head)
{
    static const char *const marks[] = {
        "\"preprocessedProfileVersion\"",
        "\"stackTable\"",
        "\"frameTable\"",
        "\"breakpadId\"",
        "\"stackwalk\"",
        "\"markerSchema\"",
        "\"isOffMainThread\""}; /* In DevTools' markers, which come first. */
    for (size_t at = 0; at < COUNT_OF(marks); at++)
        if (json_head_has(head, marks[at]))
            return bytes_contains(head, "\"traceEvents\"") ? MATCH_NONE : MATCH_LIKELY;
    return MATCH_NONE;
}

const Format firefox_format = {
    .name = "gecko",
    .title = "Firefox Profiler JSON",
    .match = match_firefox,
    .read = read_firefox,
};
