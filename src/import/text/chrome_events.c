/* Turns sorted JSON trace events into slices, counters, flows and names. */
#include "import/text/chrome.h"
#include "model/notes.h"
#include "model/stats.h"

static const Stat stat_unusable = {"json_parser_failure", SEVERITY_ERROR,
                                   "events without the fields that their kind needs", false};

static const Stat stat_untimed = {"json_tokenizer_failure", SEVERITY_ERROR,
                                  "events without a phase or a time", false};
static const Stat stat_spilled = {"slice_spill_overlapping_complete_event", SEVERITY_INFO,
                                  "slices put on a second track for straddling the end of another",
                                  false};
static const Stat stat_ignored = {
    "json_events_ignored", SEVERITY_INFO,
    "events of kinds that Sonde does not keep, such as object snapshots", false};

static const TrackKind kind_overlapping = {.type = "thread_overlapping_slice",
                                           .scope = TRACK_OF_THREAD};
static const TrackKind kind_process_async = {
    .type = "legacy_async_process_slice", .name = "%s", .scope = TRACK_OF_PROCESS};
static const TrackKind kind_global_async = {
    .type = TRACK_TYPE_GLOBAL_ASYNC, .name = "%s", .scope = TRACK_OF_PROCESS};
static const TrackKind kind_process_instant = {.type = "chrome_process_instant",
                                               .scope = TRACK_OF_PROCESS};
static const TrackKind kind_global_instant = {.type = "legacy_chrome_global_instants"};
static const TrackKind kind_counter = {
    .type = "json_counter", .name = "%s", .scope = TRACK_OF_PROCESS, .is_counter = true};

/* Sandboxed processes number their threads alike, so a tid alone tells nothing. */
Utid chrome_thread(Chrome *chrome, const ChromeEvent *event)
{
    uint64_t key = hash_combine((uint64_t)event->pid, (uint64_t)event->tid);
    bool added;
    uint64_t *utid = intmap_slot(chrome->import->scratch, &chrome->utids, key, &added);
    if (added)
        *utid = threads_get_in(chrome->trackers->threads, event->tid, event->pid);
    return (Utid)*utid;
}

static Upid process_of(Chrome *chrome, const ChromeEvent *event)
{
    return threads_get_process(chrome->trackers->threads, event->pid);
}

static RowId thread_track_of(Chrome *chrome, const ChromeEvent *event)
{
    return tracks_of_thread(chrome->trackers->tracks, chrome_thread(chrome, event));
}

static SliceEvent slice_event(Chrome *chrome, const ChromeEvent *event, RowId track)
{
    chrome_read_args(chrome, event->args);
    return (SliceEvent){event->ts,          track,           event->name, event->category,
                        chrome->args.items, chrome->args.len};
}

static void follow_flow(Flows *flows, uint64_t id, RowId slice, bool arrives, bool leaves)
{
    if (arrives && flows_is_open(flows, id))
        (leaves ? flows_step : flows_branch)(flows, id, slice);
    else if (leaves)
        flows_begin(flows, id, slice, NO_ROW);
}

static void start_slice(Chrome *chrome, const ChromeEvent *event, RowId track, int64_t dur)
{
    Trackers *trackers = chrome->trackers;
    SliceEvent start = slice_event(chrome, event, track);
    if (!start.name.index)
        start.name = model_intern(trackers->model, BYTES("[No name]"));
    start.has_spare_track = event->phase == 'X';
    RowId slice = dur == DUR_UNFINISHED ? slices_begin(trackers->slices, &start)
                                        : slices_complete(trackers->slices, &start, dur);
    if (slice == NO_ROW && event->phase == 'X' && dur != DUR_UNFINISHED) {
        TrackKey key = {&kind_overlapping, .owner = chrome_thread(chrome, event)};
        start.track = tracks_lane_for(trackers->tracks, key, event->ts, dur);
        start.has_spare_track = false;
        slice = slices_complete(trackers->slices, &start, dur);
        stats_add(trackers->model, &stat_spilled, 1);
    }
    if (slice == NO_ROW)
        return;
    slice_set_thread_ts(trackers->model, slice, event->thread_ts);
    slice_set_thread_dur(trackers->model, slice, event->thread_dur);
    flows_slice_started(trackers->flows, track, slice);
    if (event->bind_id)
        follow_flow(trackers->flows, event->bind_id, slice, event->flows_in, event->flows_out);
}

static void end_slice(Chrome *chrome, const ChromeEvent *event, RowId track)
{
    Model *model = chrome->trackers->model;
    SliceEvent end = slice_event(chrome, event, track);
    RowId slice = slices_end(chrome->trackers->slices, &end);
    if (slice == NO_ROW && event->phase != 'E') {
        end.name = NO_STR; /* Its id has already said which slice it ends. */
        slice = slices_end(chrome->trackers->slices, &end);
    }
    if (slice != NO_ROW && event->thread_ts != CELL_NULL &&
        slice_thread_ts(model, slice) != CELL_NULL)
        slice_set_thread_dur(model, slice,
                             wrapping_sub(event->thread_ts, slice_thread_ts(model, slice)));
}

static void apply_instant(Chrome *chrome, const ChromeEvent *event)
{
    Tracks *tracks = chrome->trackers->tracks;
    RowId track;
    if (event->scope == 'g')
        track = tracks_get(tracks, (TrackKey){.kind = &kind_global_instant});
    else if (event->scope == 'p')
        track = tracks_get(tracks,
                           (TrackKey){&kind_process_instant, .owner = process_of(chrome, event)});
    else
        track = thread_track_of(chrome, event);
    start_slice(chrome, event, track, 0);
}

/* Events with one category and id nest on a lane of the track that the outermost one names.
 * Unless the id is local, another process may end what this one began. */
static void apply_async(Chrome *chrome, const ChromeEvent *event)
{
    Tracks *tracks = chrome->trackers->tracks;
    uint64_t cookie = hash_combine(hash_combine(event->id, event->category.index),
                                   event->has_local_id ? (uint64_t)event->pid : 0);
    if (event->phase == 'S' || event->phase == 'F') /* The older kind never nests. */
        cookie = hash_combine(cookie, event->name.index);
    uint64_t *owner = intmap_slot(chrome->import->scratch, &chrome->async_owners, cookie, NULL);
    const TrackKind *kind = event->has_local_id ? &kind_process_async : &kind_global_async;
    TrackKey key = {kind, (uint32_t)(*owner >> 32), {(uint32_t)*owner}, 0};
    RowId track = tracks_lane_find(tracks, key, (int64_t)cookie);
    if (track == NO_ROW) {
        key = (TrackKey){kind, process_of(chrome, event), event->name, 0};
        *owner = intmap_pair(key.owner, key.label.index);
    }
    if (event->phase == 'e' || event->phase == 'F') {
        end_slice(chrome, event, tracks_lane_end(tracks, key, (int64_t)cookie));
        return;
    }
    bool is_instant = event->phase == 'n';
    start_slice(chrome, event, tracks_lane_begin(tracks, key, (int64_t)cookie),
                is_instant ? 0 : DUR_UNFINISHED);
    if (is_instant)
        tracks_lane_end(tracks, key, (int64_t)cookie);
}

static void apply_flow(Chrome *chrome, const ChromeEvent *event)
{
    Trackers *trackers = chrome->trackers;
    uint64_t id = hash_combine(event->id, intmap_pair(event->category.index, event->name.index));
    RowId track = thread_track_of(chrome, event);
    RowId slice = slices_innermost(trackers->slices, track);
    if (event->phase == 's')
        flows_start_legacy(trackers->flows, id, slice, NO_ROW);
    else if (event->phase == 't')
        flows_step(trackers->flows, id, slice);
    else if (event->binds_to_enclosing)
        flows_finish_legacy(trackers->flows, id, slice);
    else
        flows_finish_at_next(trackers->flows, id, track);
}

static void apply_counters(Chrome *chrome, const ChromeEvent *event)
{
    Model *model = chrome->trackers->model;
    JsonScan scan = json_scan_inside((JsonToken){TOKEN_OBJECT, event->args});
    for (Bytes series; json_scan_member(&scan, &series);) {
        double value;
        if (!bytes_to_real(json_scan_value(&scan).text, &value))
            continue;
        chrome->key->len = 0;
        out_bytes(chrome->key, model_text(model, event->name));
        if (event->id_text.index)
            out_printf(chrome->key, " id: %s", model_cstring(model, event->id_text));
        if (series.len)
            out_printf(chrome->key, " %.*s", BYTES_ARG(json_unescape(chrome->scratch, series)));
        TrackKey key = {&kind_counter, process_of(chrome, event),
                        model_intern(model, out_contents(chrome->key)), 0};
        trackers_count(chrome->trackers, event->ts, key, value);
    }
}

/* Of the args that were read last. NULL if none has both the key and the type. */
static const Arg *find_arg(const Chrome *chrome, const char *key, ArgType type)
{
    StrId id = model_find(chrome->trackers->model, key);
    for (size_t at = chrome->args.len; at-- > 0;)
        if (str_same(chrome->args.items[at].key, id) && chrome->args.items[at].type == type)
            return &chrome->args.items[at];
    return NULL;
}

static void apply_metadata(Chrome *chrome, const ChromeEvent *event)
{
    Trackers *trackers = chrome->trackers;
    Bytes what = model_text(trackers->model, event->name);
    chrome_read_args(chrome, event->args);
    const Arg *name = find_arg(chrome, "args.name", ARG_TEXT);
    const Arg *rank = find_arg(chrome, "args.sort_index", ARG_INT);
    if (name && bytes_is(what, "thread_name"))
        threads_set_name(trackers->threads, chrome_thread(chrome, event), name->text,
                         THREAD_NAME_DESCRIPTOR);
    else if (name && bytes_is(what, "process_name"))
        threads_set_process_name(trackers->threads, process_of(chrome, event), name->text,
                                 PROCESS_NAME_DESCRIPTOR);
    else if (rank && bytes_is(what, "thread_sort_index"))
        trackers_add_thread_arg(trackers, chrome_thread(chrome, event), ARG_THREAD_RANK, *rank);
    else if (rank && bytes_is(what, "process_sort_index"))
        trackers_add_process_arg(trackers, process_of(chrome, event), ARG_PROCESS_RANK, *rank);
}

/* The event's name is the state. */
static void apply_thread_state(Chrome *chrome, const ChromeEvent *event)
{
    Model *model = chrome->trackers->model;
    chrome_read_args(chrome, event->args);
    const Arg *cpu = find_arg(chrome, "args.cpu", ARG_INT);
    const Arg *io_wait = find_arg(chrome, "args.io_wait", ARG_INT);
    const Arg *function = find_arg(chrome, "args.blocked_function", ARG_TEXT);
    ThreadStateRow row = thread_state_blank();
    row.ts = event->ts;
    row.dur = event->dur;
    row.utid = chrome_thread(chrome, event);
    row.state = event->name;
    row.io_wait = io_wait ? io_wait->integer : CELL_NULL;
    row.blocked_function = function ? function->text : NO_STR;
    if (cpu && cpu->integer >= 0 && cpu->integer < SCHED_MAX_CPUS &&
        bytes_is(model_text(model, event->name), "Running")) {
        row.cpu = cpu->integer;
        sched_see_cpu(model, (uint32_t)row.cpu);
        sched_append(model,
                     &(SchedRow){.ts = row.ts, .dur = row.dur, .cpu = row.cpu, .utid = row.utid});
    }
    thread_state_append(model, &row);
}

static void apply(Chrome *chrome, const ChromeEvent *event)
{
    bool may_hold_profile = event->phase == 'P' || event->phase == 'I' || event->phase == 'i';
    if (may_hold_profile && chrome_apply_profile(chrome, event))
        return;
    switch (event->phase) {
    case 'B':
    case 'X':
        start_slice(chrome, event, thread_track_of(chrome, event),
                    event->phase == 'B' ? DUR_UNFINISHED : event->dur);
        break;
    case 'E':
        end_slice(chrome, event, thread_track_of(chrome, event));
        break;
    case 'I':
    case 'i':
    case 'R':
        apply_instant(chrome, event);
        break;
    case 'b':
    case 'e':
    case 'n':
    case 'S':
    case 'F':
        apply_async(chrome, event);
        break;
    case 's':
    case 't':
    case 'f':
        apply_flow(chrome, event);
        break;
    case 'C':
        apply_counters(chrome, event);
        break;
    case 'M':
        apply_metadata(chrome, event);
        break;
    case 'T':
        /* Without a duration it is a step of an asynchronous slice. */
        if (event->dur >= 0 && event->name.index)
            apply_thread_state(chrome, event);
        else
            stats_add(chrome->trackers->model, &stat_ignored, 1);
        break;
    default:
        stats_add(chrome->trackers->model, &stat_ignored, 1);
        break;
    }
}

void chrome_apply_until(Chrome *chrome, int64_t ts)
{
    while (chrome->applied < chrome->events.len && chrome->events.items[chrome->applied].ts <= ts)
        apply(chrome, &chrome->events.items[chrome->applied++]);
}

void chrome_finish(Chrome *chrome)
{
    chrome_apply_until(chrome, INT64_MAX);
    chrome_finish_samples(chrome);
    Model *model = chrome->trackers->model;
    int64_t skipped = chrome->untimed + chrome->unusable;
    if (chrome->events.len || skipped) {
        stats_add(model, &stat_untimed, chrome->untimed);
        stats_add(model, &stat_unusable, chrome->unusable);
    }
    if (skipped)
        notes_warn(model, "events without a phase, a time or a duration were skipped: %lld",
                   (long long)skipped);
}
