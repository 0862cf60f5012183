/* speedscope's own format, which py-spy, rbspy, dotnet-trace and Sonde write too. Each of its
 * profiles becomes a thread. */
#include "base/clock.h"
#include "import/text/json_fields.h"
#include "import/text/sample_list.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/threads.h"

typedef struct {
    SampleList list;
    Out *text;
    Threads *threads;
    VEC(RowId) frames;
    VEC(RowId) open; /* Callsites. */
    bool is_from_sonde;
    int64_t unknown_frames;

    /* Of the profile being read. */
    ListedSample sample;
    int64_t scale;
    bool is_timed;
} Reader;

static StrId string_in(Reader *reader, JsonToken object, const char *key)
{
    return json_intern(reader->list.model, reader->text, json_member(object, key));
}

static RowId call(Reader *reader, RowId caller, JsonToken index)
{
    uint64_t frame = (uint64_t)json_whole(index, -1);
    if (frame < reader->frames.len)
        return sample_list_callsite(&reader->list, caller, reader->frames.items[frame]);
    reader->unknown_frames++;
    return caller;
}

static void add_sample(Reader *reader, RowId callsite, int64_t weight)
{
    reader->sample.callsite = callsite;
    reader->sample.weight = weight;
    /* In a method trace, calls that took no time still count. */
    if (weight > 0 || (weight == 0 && reader->is_from_sonde))
        sample_list_add(&reader->list, reader->sample);
    if (weight > 0 && reader->is_timed)
        reader->sample.ts = wrapping_add(reader->sample.ts, weight);
}

static void read_sampled(Reader *reader, JsonToken profile, JsonToken own)
{
    JsonScan stacks = json_scan_inside(json_member(profile, "samples"));
    JsonScan weights = json_scan_inside(json_member(profile, "weights"));
    JsonScan counts = json_scan_inside(json_member(own, "samples"));
    for (JsonToken stack, weight, count;
         json_next_item(&stacks, &stack) && json_next_item(&weights, &weight);) {
        RowId callsite = NO_ROW;
        JsonScan frames = json_scan_inside(stack);
        for (JsonToken frame; json_next_item(&frames, &frame);)
            callsite = call(reader, callsite, frame);
        reader->sample.samples = json_next_item(&counts, &count) ? json_whole(count, 1) : 1;
        add_sample(reader, callsite, json_scaled(weight, reader->scale, 0));
    }
}

/* Frames open and close. Each stretch between two such events is a sample. */
static void read_evented(Reader *reader, JsonToken profile)
{
    JsonScan events = json_scan_inside(json_member(profile, "events"));
    int64_t last = 0;
    reader->open.len = 0;
    for (JsonToken event; json_next_item(&events, &event);) {
        int64_t at = json_scaled(json_member(event, "at"), reader->scale, last);
        RowId callsite = reader->open.len ? VEC_LAST(&reader->open) : NO_ROW;
        reader->sample.ts = reader->is_timed ? last : 0;
        if (callsite != NO_ROW)
            add_sample(reader, callsite, wrapping_sub(at, last));
        last = at;
        Bytes type = json_member(event, "type").text;
        if (bytes_is(type, "O"))
            VEC_PUSH(reader->list.arena, &reader->open,
                     call(reader, callsite, json_member(event, "frame")));
        else if (bytes_is(type, "C") && reader->open.len)
            reader->open.len--;
    }
}

/* Sonde names a profile "THREAD: MEASURE". */
static Bytes cut_measure(Bytes *name)
{
    for (size_t at = name->len; at-- > 0;) {
        Bytes measure = bytes_skip(*name, at);
        if (bytes_eat(&measure, ": ")) {
            name->len = at;
            return measure;
        }
    }
    return (Bytes){0};
}

static void begin_profile(Reader *reader, JsonToken profile, JsonToken own, int64_t number)
{
    static const struct {
        const char *name, *event;
        Unit unit;
        int64_t scale;
    } units[] = {
        {"none", "samples", UNIT_COUNT, 1},           {"bytes", "bytes", UNIT_BYTES, 1},
        {"nanoseconds", "time", UNIT_NS, 1},          {"microseconds", "time", UNIT_NS, NS_PER_US},
        {"milliseconds", "time", UNIT_NS, NS_PER_MS}, {"seconds", "time", UNIT_NS, NS_PER_SECOND},
    };
    Model *model = reader->list.model;
    Bytes unit_name = json_member(profile, "unit").text;
    size_t unit = COUNT_OF(units) - 1;
    while (unit > 0 && !bytes_is(unit_name, units[unit].name))
        unit--;
    Bytes name = model_text(model, string_in(reader, profile, "name"));
    Bytes event = reader->is_from_sonde ? cut_measure(&name) : (Bytes){0};
    if (own.type)
        event = model_text(model, string_in(reader, own, "event"));

    int64_t pid = json_whole(json_member(own, "pid"), 0);
    Utid utid = threads_get_in(reader->threads, json_whole(json_member(own, "tid"), number), pid);
    threads_set_name(reader->threads, utid,
                     own.type ? string_in(reader, own, "thread") : model_intern(model, name),
                     THREAD_NAME_OTHER);
    threads_set_process_name(reader->threads, threads_get_process(reader->threads, pid),
                             string_in(reader, own, "process"), PROCESS_NAME_OTHER);
    reader->scale = units[unit].scale;
    reader->is_timed = units[unit].unit == UNIT_NS;
    reader->sample = (ListedSample){
        .ts = reader->is_timed ? json_scaled(json_member(profile, "startValue"), reader->scale, 0)
                               : 0,
        .samples = 1,
        .utid = utid,
        .event = sampled_event_get(model, event.len ? event : bytes_of(units[unit].event),
                                   units[unit].unit)};
    perf_event_set_is_unwound(model, reader->sample.event, 1);
}

static bool read_speedscope(Import *import, Error *err)
{
    JsonToken document;
    if (!json_document(import, &document, err))
        return false;
    Arena *arena = import->scratch;
    Reader reader = {.list = sample_list_new(arena, import->model),
                     .text = out_to_memory(arena),
                     .threads = threads_new(arena, import->model),
                     .is_from_sonde = bytes_is(json_member(document, "exporter").text, "Sonde")};
    threads_treat_zero_as_ordinary(reader.threads);
    if (reader.is_from_sonde)
        attributes_read_comment(import->model, json_member(document, ATTRIBUTES_JSON_KEY).text);
    JsonScan frames = json_scan_inside(json_member(json_member(document, "shared"), "frames"));
    for (JsonToken frame; json_next_item(&frames, &frame);)
        VEC_PUSH(arena, &reader.frames,
                 sample_list_frame(&reader.list, string_in(&reader, frame, "name"),
                                   string_in(&reader, frame, "file")));

    JsonScan profiles = json_scan_inside(json_member(document, "profiles"));
    int64_t count = 0;
    for (JsonToken profile; json_next_item(&profiles, &profile);) {
        JsonToken own = json_member(profile, "sonde");
        begin_profile(&reader, profile, own, ++count);
        read_sampled(&reader, profile, own);
        read_evented(&reader, profile);
        if (!import_progress(import, import->input.size - profiles.rest.len, err))
            return false;
    }
    if (count == 0)
        return error_set(err, ERROR_CORRUPT, "the file has no profiles\nSave or copy it again.");
    if (reader.unknown_frames)
        notes_warn(import->model, "%lld frames that the file does not list were left out of stacks",
                   (long long)reader.unknown_frames);
    sample_list_store(&reader.list);
    return true;
}

/* The schema's address may come last, after any amount of data. */
static Match match_speedscope(Bytes head)
{
    if (!json_head_has(head, "\"") || bytes_contains(head, "\"traceEvents\""))
        return MATCH_NONE;
    bool has_schema = bytes_contains(head, "speedscope.app");
    bool has_frames = bytes_contains(head, "\"shared\"") && bytes_contains(head, "\"frames\"");
    bool has_profiles =
        bytes_contains(head, "\"profiles\"") &&
        (bytes_contains(head, "\"sampled\"") || bytes_contains(head, "\"evented\""));
    return has_schema || has_frames || has_profiles ? MATCH_LIKELY : MATCH_NONE;
}

const Format speedscope_format = {
    .name = "speedscope",
    .title = "speedscope profile",
    .match = match_speedscope,
    .read = read_speedscope,
};
