#include "model/atrace.h"

#include "base/intmap.h"
#include "codec/utf8.h"
#include "model/stats.h"

static const Stat stat_unparsed = {"systrace_parse_failure", SEVERITY_INFO,
                                   "trace markers that are not in atrace's format"};

static const TrackKind async_kind = {"atrace_async_slice", "%s", TRACK_OF_PROCESS, false, "name"};
static const TrackKind named_track_kind = {"atrace_async_slice_for_track", "%s", TRACK_OF_PROCESS,
                                           false, "name"};
static const TrackKind counter_kind = {"atrace_counter", "%s", TRACK_OF_PROCESS, true, "name"};
static const TrackKind low_memory_kill_kind = {"android_lmk", "LMK", TRACK_OF_PROCESS};

struct Atrace {
    Trackers *trackers;
    Out *cleaned;
    StrId cookie_key, utid_key, end_utid_key;
    IntMap counter_tracks; /* By process and name. */
    IntMap writer_args;    /* By thread. */
};

Atrace *atrace_new(Trackers *trackers)
{
    Atrace *atrace = ARENA_NEW(trackers->arena, Atrace);
    atrace->trackers = trackers;
    atrace->cleaned = out_to_memory(trackers->arena);
    atrace->cookie_key = model_intern(trackers->model, BYTES("cookie"));
    atrace->utid_key = model_intern(trackers->model, BYTES("utid"));
    atrace->end_utid_key = model_intern(trackers->model, BYTES("end_utid"));
    return atrace;
}

static inline Bytes cut_field(Bytes *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '|' && rest->ptr[len] != '\0')
        len++;
    Bytes field = {rest->ptr, len};
    *rest = bytes_skip(*rest, len + 1);
    return field;
}

/* Cookies are often unsigned, and some writers pad their numbers. */
static inline bool to_number(Bytes text, int64_t *value)
{
    enum { MAX_DIGITS = 20 };
    while (text.len && text.ptr[0] == ' ')
        text = bytes_skip(text, 1);
    bool negative = text.len && text.ptr[0] == '-';
    text = bytes_skip(text, negative);
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = (unsigned)text.ptr[i] - '0';
        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return text.len > 0 && text.len <= MAX_DIGITS;
}

static bool parse_fields(Bytes rest, AtraceMarker *marker)
{
    switch (marker->phase) {
    case 'B':
        marker->name = rest.len ? rest : BYTES("[empty slice name]");
        return true;
    case 'I':
        marker->name = cut_field(&rest);
        return marker->name.len;
    case 'S':
    case 'F':
    case 'C':
        marker->name = cut_field(&rest);
        return marker->name.len && to_number(cut_field(&rest), &marker->value);
    case 'N':
    case 'G':
        marker->track = cut_field(&rest);
        marker->name = cut_field(&rest);
        return marker->track.len && marker->name.len &&
               (marker->phase == 'N' || to_number(cut_field(&rest), &marker->value));
    case 'H': {
        /* Early versions of Android 13 put the slice's name before the cookie. */
        marker->track = cut_field(&rest);
        Bytes third = cut_field(&rest), fourth = cut_field(&rest);
        return marker->track.len && to_number(fourth.len ? fourth : third, &marker->value);
    }
    default:
        return false;
    }
}

bool atrace_parse(Bytes text, AtraceMarker *marker)
{
    while (text.len && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == '\0'))
        text.len--;
    Bytes phase = cut_field(&text);
    if (phase.len == 0)
        return false;
    int64_t pid;
    bool has_pid = to_number(cut_field(&text), &pid);
    *marker = (AtraceMarker){.phase = (char)phase.ptr[0], .pid = has_pid ? (uint32_t)pid : 0};
    return marker->phase == 'E' || (has_pid && parse_fields(text, marker));
}

static bool is_ascii(Bytes text)
{
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + sizeof bits <= text.len; at += sizeof bits)
        bits |= load_le64(text.ptr + at);
    for (; at < text.len; at++)
        bits |= text.ptr[at];
    return (bits & 0x8080808080808080U) == 0;
}

/* Writers cut long names at a byte count, which can fall inside a character. */
static StrId intern_name(Atrace *atrace, Bytes name)
{
    if (LIKELY(is_ascii(name)))
        return model_intern(atrace->trackers->model, name);
    atrace->cleaned->len = 0;
    while (name.len) {
        Bytes before = name;
        uint32_t code = utf8_next(&name);
        if (code != UTF8_REPLACEMENT || bytes_starts_with(before, "\xef\xbf\xbd"))
            utf8_write(atrace->cleaned, code);
    }
    return model_intern(atrace->trackers->model, out_contents(atrace->cleaned));
}

static void add_instant(Trackers *trackers, int64_t ts, TrackKey key, StrId name)
{
    slices_complete(trackers->slices, &(SliceEvent){ts, tracks_get(trackers->tracks, key), name},
                    0);
}

static void add_low_memory_kill(Trackers *trackers, int64_t ts, Upid victim)
{
    add_instant(trackers, ts, (TrackKey){&low_memory_kill_kind, victim},
                model_intern(trackers->model, BYTES("mem.lmk")));
}

/* lmkd names its slice "lmk,pid,reason,oom_score_adj,...". */
static void read_kill_slice(Trackers *trackers, int64_t ts, Bytes name)
{
    int64_t pid, score;
    bytes_cut(&name, ',');
    Bytes pid_text = bytes_cut(&name, ',');
    bytes_cut(&name, ',');
    if (!to_number(pid_text, &pid) || !to_number(bytes_cut(&name, ','), &score))
        return;
    Upid victim = threads_get_process(trackers->threads, pid);
    trackers_count(trackers, ts, (TrackKey){&track_kind_oom_score_adj, victim}, (double)score);
    add_low_memory_kill(trackers, ts, victim);
}

static inline bool is_kill_slice(Bytes name)
{
    return bytes_starts_with(name, "lmk,");
}

bool atrace_is_plain(const AtraceMarker *marker)
{
    return marker->phase == 'E' ||
           (marker->phase == 'B' && is_ascii(marker->name) && !is_kill_slice(marker->name));
}

static inline RowId track_of_writer(Trackers *trackers, int64_t tid, uint32_t pid)
{
    Utid utid =
        pid ? threads_get_in(trackers->threads, tid, pid) : threads_get(trackers->threads, tid);
    return tracks_of_thread(trackers->tracks, utid);
}

void atrace_apply_plain(Trackers *trackers, int64_t ts, int64_t tid, uint32_t pid, StrId name)
{
    SliceEvent event = {ts, track_of_writer(trackers, tid, pid), name};
    (name.index ? slices_begin : slices_end)(trackers->slices, &event);
}

static void apply_to_thread(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker)
{
    Trackers *trackers = atrace->trackers;
    StrId name = marker->phase == 'E' ? NO_STR : intern_name(atrace, marker->name);
    if (marker->phase == 'I')
        slices_complete(trackers->slices,
                        &(SliceEvent){ts, track_of_writer(trackers, tid, marker->pid), name}, 0);
    else
        atrace_apply_plain(trackers, ts, tid, marker->pid, name);
    if (marker->phase == 'B' && is_kill_slice(marker->name))
        read_kill_slice(trackers, ts, marker->name);
}

static void apply_async(Atrace *atrace, int64_t ts, const AtraceMarker *marker)
{
    Trackers *trackers = atrace->trackers;
    TrackKey key = {&async_kind, threads_get_process(trackers->threads, marker->pid),
                    intern_name(atrace, marker->name)};
    if (marker->phase == 'F') {
        RowId track = tracks_lane_end(trackers->tracks, key, marker->value);
        slices_end(trackers->slices, &(SliceEvent){ts, track});
    } else if (tracks_lane_find(trackers->tracks, key, marker->value) == NO_ROW) {
        /* Apps repeat a start and then finish once, so a repeat does not nest. */
        Arg cookie = arg_int(atrace->cookie_key, marker->value);
        RowId track = tracks_lane_begin(trackers->tracks, key, marker->value);
        slices_begin(trackers->slices, &(SliceEvent){ts, track, key.label, NO_STR, &cookie, 1});
    }
}

static void apply_to_named_track(Atrace *atrace, int64_t ts, int64_t tid,
                                 const AtraceMarker *marker)
{
    Trackers *trackers = atrace->trackers;
    StrId name = marker->phase == 'H' ? NO_STR : intern_name(atrace, marker->name);
    if (marker->phase == 'N' && bytes_is(marker->track, "DeviceStateChanged")) {
        add_instant(trackers, ts, (TrackKey){&track_kind_device_state}, name);
        return;
    }
    TrackKey key = {&named_track_kind, threads_get_process(trackers->threads, marker->pid),
                    intern_name(atrace, marker->track)};
    Arg writer = arg_unsigned(marker->phase == 'H' ? atrace->end_utid_key : atrace->utid_key,
                              threads_get(trackers->threads, tid));
    SliceEvent event = {ts, NO_ROW, name, NO_STR, &writer, 1};
    if (marker->phase == 'N') {
        event.track = tracks_lane_for(trackers->tracks, key, ts, 0);
        slices_complete(trackers->slices, &event, 0);
    } else if (marker->phase == 'G') {
        event.track = tracks_lane_begin(trackers->tracks, key, marker->value);
        slices_begin(trackers->slices, &event);
    } else {
        event.track = tracks_lane_end(trackers->tracks, key, marker->value);
        slices_end(trackers->slices, &event);
    }
}

static ArgSetId writer_args(Atrace *atrace, Utid utid)
{
    if (utid == NO_ROW)
        return NO_ROW;
    bool added;
    uint64_t *set = intmap_slot(atrace->trackers->arena, &atrace->writer_args, utid, &added);
    if (added) {
        Arg writer = arg_unsigned(atrace->utid_key, utid);
        *set = args_store(atrace->trackers->model, &writer, 1);
    }
    return (ArgSetId)*set;
}

static void apply_counter(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker)
{
    Trackers *trackers = atrace->trackers;
    StrId name = intern_name(atrace, marker->name);
    double value = (double)marker->value;
    if (bytes_is(marker->name, "ScreenState")) {
        trackers_count(trackers, ts, (TrackKey){&track_kind_screen_state}, value);
        return;
    }
    if (bytes_starts_with(marker->name, "battery_stats.")) {
        trackers_count(trackers, ts, (TrackKey){&track_kind_battery_stats, .label = name}, value);
        return;
    }
    /* Older versions of lmkd set this counter to their victim's pid. */
    if (bytes_is(marker->name, "kill_one_process") && marker->value > 0)
        add_low_memory_kill(trackers, ts, threads_get_process(trackers->threads, marker->value));

    Upid upid = threads_get_process(trackers->threads, marker->pid);
    bool added;
    uint64_t *track = intmap_slot(trackers->arena, &atrace->counter_tracks,
                                  intmap_pair(upid, name.index), &added);
    if (added)
        *track = tracks_add(trackers->tracks, (TrackKey){&counter_kind, upid, name});
    ArgSetId args = writer_args(atrace, threads_find(trackers->threads, tid));
    counter_append(trackers->model, &(CounterRow){ts, (RowId)*track, value, args});
}

void atrace_apply(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker)
{
    switch (marker->phase) {
    case 'B':
    case 'E':
    case 'I':
        apply_to_thread(atrace, ts, tid, marker);
        break;
    case 'S':
    case 'F':
        apply_async(atrace, ts, marker);
        break;
    case 'N':
    case 'G':
    case 'H':
        apply_to_named_track(atrace, ts, tid, marker);
        break;
    case 'C':
        apply_counter(atrace, ts, tid, marker);
        break;
    default:
        stats_add(atrace->trackers->model, &stat_unparsed, 1);
    }
}

void atrace_write(Atrace *atrace, int64_t ts, int64_t tid, Bytes text)
{
    AtraceMarker marker;
    if (LIKELY(atrace_parse(text, &marker)))
        atrace_apply(atrace, ts, tid, &marker);
    else if (!bytes_starts_with(text, "trace_event_clock_sync:"))
        stats_add(atrace->trackers->model, &stat_unparsed, 1);
}
