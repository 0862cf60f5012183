/* Finds the events in a JSON trace, and sorts them. */
#include "import/text/chrome.h"
#include "import/text/scan.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/stats.h"

enum { US_DIGITS = 3, EVENTS_PER_PROGRESS = 1 << 13 };
/* Threads and processes that have a name for an id are numbered from here, above any real id. */
#define FIRST_NAMED_ID (INT64_C(1) << 30)

/* Kept apart from the event, since they become names of threads. */
typedef struct {
    StrId process, thread;
} IdNames;

Chrome chrome_new(Import *import, Trackers *trackers)
{
    return (Chrome){
        .import = import,
        .trackers = trackers,
        .scratch = out_to_memory(import->scratch),
        .key = out_to_memory(import->scratch),
        .flat_key = out_to_memory(import->scratch),
    };
}

static StrId text_of(Chrome *chrome, JsonToken token)
{
    bool is_text =
        token.type == TOKEN_STRING || (token.type == TOKEN_BARE && !bytes_is(token.text, "null"));
    if (!is_text || !token.text.len)
        return NO_STR;
    return model_intern(chrome->trackers->model, json_unescape(chrome->scratch, token.text));
}

static int64_t time_of(JsonToken token)
{
    int64_t ns;
    double us;
    if (scan_decimal(token.text, US_DIGITS, &ns))
        return ns;
    bool fits = bytes_to_real(token.text, &us) && __builtin_fabs(us) < (double)(INT64_MAX / 1000);
    return fits ? (int64_t)__builtin_llround(us * 1000) : CELL_NULL;
}

static int64_t task_id_of(Chrome *chrome, JsonToken token, StrId *name)
{
    int64_t id;
    if (scan_decimal(token.text, 0, &id))
        return id;
    *name = text_of(chrome, token);
    return name->index ? FIRST_NAMED_ID + name->index : 0;
}

static uint64_t hash_of_id(JsonToken token)
{
    return hash_bytes(token.text) | 1;
}

static void read_scoped_id(ChromeEvent *event, JsonToken object)
{
    JsonScan scan = json_scan_inside(object);
    for (Bytes key; json_scan_member(&scan, &key);) {
        event->id = hash_of_id(json_scan_value(&scan));
        event->has_local_id = bytes_is(key, "local");
    }
}

static void read_rare_field(Chrome *chrome, ChromeEvent *event, Bytes key, JsonToken value)
{
    if (bytes_is(key, "tts")) {
        event->thread_ts = time_of(value);
    } else if (bytes_is(key, "tdur")) {
        event->thread_dur = time_of(value);
    } else if (bytes_is(key, "id")) {
        event->id = hash_of_id(value);
        event->id_text = event->phase == 'C' || !event->phase ? text_of(chrome, value) : NO_STR;
    } else if (bytes_is(key, "id2")) {
        read_scoped_id(event, value);
    } else if (bytes_is(key, "bind_id")) {
        event->bind_id = hash_of_id(value);
    } else if (bytes_is(key, "s")) {
        event->scope = value.text.len ? value.text.ptr[0] : 0;
    } else if (bytes_is(key, "bp")) {
        event->binds_to_enclosing = bytes_is(value.text, "e");
    } else if (bytes_is(key, "flow_in")) {
        event->flows_in = bytes_is(value.text, "true");
    } else if (bytes_is(key, "flow_out")) {
        event->flows_out = bytes_is(value.text, "true");
    }
}

static void read_field(Chrome *chrome, ChromeEvent *event, IdNames *names, Bytes key,
                       JsonToken value)
{
    if (bytes_is(key, "ph"))
        event->phase = value.text.len ? value.text.ptr[0] : 0;
    else if (bytes_is(key, "ts"))
        event->ts = time_of(value);
    else if (bytes_is(key, "dur"))
        event->dur = time_of(value);
    else if (bytes_is(key, "pid"))
        event->pid = task_id_of(chrome, value, &names->process);
    else if (bytes_is(key, "tid"))
        event->tid = task_id_of(chrome, value, &names->thread);
    else if (bytes_is(key, "name"))
        event->name = text_of(chrome, value);
    else if (bytes_is(key, "cat"))
        event->category = text_of(chrome, value);
    else if (bytes_is(key, "args"))
        event->args = value.type == TOKEN_OBJECT ? value.text : (Bytes){0};
    else
        read_rare_field(chrome, event, key, value);
}

static void name_tasks(Chrome *chrome, const ChromeEvent *event, IdNames names)
{
    Threads *threads = chrome->trackers->threads;
    if (names.process.index)
        threads_set_process_name(threads, threads_get_process(threads, event->pid), names.process,
                                 PROCESS_NAME_OTHER);
    if (names.thread.index)
        threads_set_name(threads, chrome_thread(chrome, event), names.thread, THREAD_NAME_OTHER);
}

/* An end makes room for what starts at its time, unless its own slice started only then. */
static void rank_event(Chrome *chrome, ChromeEvent *event)
{
    uint64_t thread = hash_combine((uint64_t)event->pid, (uint64_t)event->tid);
    if (event->phase == 'B')
        intmap_put(chrome->import->scratch, &chrome->last_begins, thread, (uint64_t)event->ts);
    else if (event->phase == 'E')
        event->ends_first =
            intmap_get(&chrome->last_begins, thread, UINT64_MAX) != (uint64_t)event->ts;
}

static void read_event(Chrome *chrome, JsonScan *scan)
{
    ChromeEvent event = {.ts = CELL_NULL,
                         .dur = CELL_NULL,
                         .thread_ts = CELL_NULL,
                         .thread_dur = CELL_NULL,
                         .tid = CELL_NULL};
    IdNames names = {0};
    bool is_empty = true;
    for (Bytes key; json_scan_member(scan, &key); is_empty = false)
        read_field(chrome, &event, &names, key, json_scan_value(scan));
    if (scan->failed || is_empty)
        return;
    if (event.phase == 'M' && event.ts == CELL_NULL)
        event.ts = 0;
    if (!event.phase || event.ts == CELL_NULL) {
        chrome->untimed++;
        return;
    }
    if (event.phase == 'X' && event.dur < DUR_UNFINISHED) {
        chrome->unusable++;
        return;
    }
    if (event.tid == event.pid && chrome->has_thread_zero)
        intmap_put(chrome->import->scratch, &chrome->with_main_thread, (uint64_t)event.pid, true);
    if (event.tid == CELL_NULL)
        event.tid = event.pid;
    name_tasks(chrome, &event, names);
    rank_event(chrome, &event);
    event.position = (uint32_t)chrome->events.len;
    VEC_PUSH(chrome->import->scratch, &chrome->events, event);
}

/* The format lets a writer that may be killed leave the array open. */
static bool read_events(Chrome *chrome, JsonScan *scan, size_t size, bool *is_open, Error *err)
{
    for (size_t count = 1; json_scan_item(scan); count++) {
        if (json_scan_enter(scan, '{'))
            read_event(chrome, scan);
        else if (!json_scan_enter(scan, '[')) /* An open array may have another joined to it. */
            json_scan_value(scan);
        if (scan->failed)
            return true;
        if (count % EVENTS_PER_PROGRESS == 0 &&
            !import_progress(chrome->import, size - scan->rest.len, err))
            return false;
    }
    *is_open = scan->failed;
    return true;
}

static void read_metadata(Chrome *chrome, JsonToken object)
{
    enum { MOST_KEYS = 1000, LONGEST_KEY = 256 };
    Model *model = chrome->trackers->model;
    JsonScan scan = json_scan_inside(object);
    for (Bytes key; metadata_row_count(model) < MOST_KEYS && json_scan_member(&scan, &key);) {
        JsonToken value = json_scan_value(&scan);
        chrome->key->len = 0;
        out_text(chrome->key, "json_metadata.");
        out_bytes(chrome->key, bytes_take(json_unescape(chrome->scratch, key), LONGEST_KEY));
        const char *name = out_cstring(chrome->key);
        int64_t number = bytes_is(value.text, "true");
        if (value.type == TOKEN_STRING)
            notes_set_text(model, name, json_unescape(chrome->scratch, value.text));
        else if (number || bytes_is(value.text, "false") || bytes_to_int(value.text, &number))
            notes_set_int(model, name, number);
        else if (value.type != TOKEN_NONE && !bytes_is(value.text, "null"))
            notes_set_text(model, name, value.text);
    }
}

static bool read_object(Chrome *chrome, JsonScan *scan, size_t size, bool *is_open, Error *err)
{
    bool is_trace = false;
    ChromeSamples listed = {0};
    for (Bytes key; json_scan_member(scan, &key);) {
        if (bytes_is(key, "traceEvents") && json_scan_enter(scan, '[')) {
            is_trace = true;
            if (!read_events(chrome, scan, size, is_open, err))
                return false;
            continue;
        }
        JsonToken value = json_next_value(scan);
        if (bytes_is(key, "samples"))
            listed.samples = value;
        else if (bytes_is(key, "stackFrames"))
            listed.frames = value;
        else if (bytes_is(key, "metadata") && value.type == TOKEN_OBJECT)
            read_metadata(chrome, value);
        else if (bytes_is(key, ATTRIBUTES_JSON_KEY))
            attributes_read_comment(chrome->trackers->model, value.text);
        if (bytes_is(key, "systemTraceEvents") && value.type == TOKEN_STRING) {
            is_trace = true;
            chrome->system_trace = value.text;
        }
    }
    if (is_trace && listed.samples.type)
        VEC_PUSH(chrome->import->scratch, &chrome->listed_samples, listed);
    if (!is_trace && !scan->failed && chrome->events.len)
        notes_warn(chrome->trackers->model,
                   "JSON that follows the trace is no trace, and was not read");
    return is_trace || scan->failed || chrome->events.len ||
           error_set(err, ERROR_UNSUPPORTED,
                     "this JSON has no \"traceEvents\"\nOf JSON, Sonde reads Chrome's traces, V8's "
                     "and Hermes's "
                     "profiles, and the files of speedscope and the Firefox Profiler.");
}

/* Several traces may have been joined. `scan` is left at whatever follows them. */
static bool read_traces(Chrome *chrome, JsonScan *scan, size_t size, bool *is_open, Error *err)
{
    for (bool ok = true; ok;) {
        if (json_scan_enter(scan, '{'))
            ok = read_object(chrome, scan, size, is_open, err);
        else if (json_scan_enter(scan, '['))
            ok = read_events(chrome, scan, size, is_open, err);
        else
            return true;
    }
    return false;
}

bool chrome_scan(Chrome *chrome, Bytes text, Error *err)
{
    JsonScan scan = {.rest = text};
    bool is_open = false;
    if (!read_traces(chrome, &scan, text.len, &is_open, err))
        return false;
    if (!scan.failed)
        notes_warn_unread(chrome->trackers->model, scan.rest.len);
    if (!scan.failed || is_open)
        return true;

    size_t offset = text.len - scan.rest.len;
    const char *fault = scan.rest.len ? "damaged" : "truncated";
    if (chrome->events.len == 0 && chrome->listed_samples.len == 0)
        return error_set(
            err, ERROR_CORRUPT,
            "the JSON is %s at byte %zu, before its first event\nSave the trace again.", fault,
            offset);
    Model *model = chrome->trackers->model;
    stats_add(model, &stat_truncated_bytes, (int64_t)scan.rest.len);
    notes_warn_cut_short(model, "the JSON is %s at byte %zu; every event before that was read",
                         fault, offset);
    return true;
}

/* At one time: ends, then complete events from the longest down, then the rest as they came. */
static int64_t rank_of(const ChromeEvent *event)
{
    if (event->ends_first)
        return INT64_MIN;
    if (event->phase != 'X')
        return 0;
    return event->dur == DUR_UNFINISHED ? INT64_MIN + 1 : -event->dur;
}

static int compare_events(const void *left, const void *right)
{
    const ChromeEvent *a = left, *b = right;
    if (a->ts != b->ts)
        return COMPARE(a->ts, b->ts);
    int order = COMPARE(rank_of(a), rank_of(b));
    return order ? order : COMPARE(a->position, b->position);
}

void chrome_sort(Chrome *chrome)
{
    /* Writers put 0 for the main thread, unless that appears under its own id. */
    for (size_t at = 0; at < chrome->events.len; at++) {
        ChromeEvent *event = &chrome->events.items[at];
        if (event->tid == 0 && !intmap_find(&chrome->with_main_thread, (uint64_t)event->pid))
            event->tid = event->pid;
    }
    VEC_SORT(&chrome->events, compare_events);
}
