#include "model/atrace.h"

#include "base/intmap.h"
#include "codec/utf8.h"
#include "model/atrace_plain.h"
#include "model/stats.h"
#include "model/threads_recent.h"

static const Stat stat_unparsed = {"systrace_parse_failure", SEVERITY_INFO,
                                   "trace markers that are not in atrace's format"};

static const TrackKind async_kind = {"atrace_async_slice", "%s", TRACK_OF_PROCESS, false, "name"};
static const TrackKind named_track_kind = {"atrace_async_slice_for_track", "%s", TRACK_OF_PROCESS,
                                           false, "name"};
static const TrackKind counter_kind = {"atrace_counter", "%s", TRACK_OF_PROCESS, true, "name"};
static const TrackKind low_memory_kill_kind = {"android_lmk", "LMK", TRACK_OF_PROCESS};

struct Atrace {
    Trackers *trackers;
    RecentThread *recent_threads;
    Out *cleaned;
    StrId cookie_key, utid_key, end_utid_key;
    IntMap counter_tracks;              /* By process and name. */
    VEC(ArgSetId) writer_args_plus_one; /* By thread. */
};

Atrace *atrace_new(Trackers *trackers)
{
    Atrace *atrace = ARENA_NEW(trackers->arena, Atrace);
    atrace->trackers = trackers;
    atrace->recent_threads = threads_recent(trackers->threads);
    atrace->cleaned = out_to_memory(trackers->arena);
    atrace->cookie_key = model_intern(trackers->model, BYTES("cookie"));
    atrace->utid_key = model_intern(trackers->model, BYTES("utid"));
    atrace->end_utid_key = model_intern(trackers->model, BYTES("end_utid"));
    return atrace;
}

static inline bool has_zero_byte(uint64_t word)
{
    return (word - 0x0101010101010101U) & ~word & 0x8080808080808080U;
}

static inline bool ends_field(uint64_t word)
{
    return has_zero_byte(word) || has_zero_byte(word ^ 0x0101010101010101U * '|');
}

static inline Bytes cut_field(Bytes *rest)
{
    size_t len = 0;
    while (rest->len - len >= sizeof(uint64_t) && !ends_field(load_le64(rest->ptr + len)))
        len += sizeof(uint64_t);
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
    case 'E':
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

static inline Bytes without_ending(Bytes text)
{
    while (text.len && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == '\0'))
        text.len--;
    return text;
}

/* The marker borrows from `text`. */
static bool parse(Bytes text, AtraceMarker *marker)
{
    text = without_ending(text);
    Bytes phase = cut_field(&text);
    if (phase.len == 0)
        return false;
    int64_t pid;
    bool has_pid = to_number(cut_field(&text), &pid);
    *marker = (AtraceMarker){.phase = (char)phase.ptr[0], .pid = has_pid ? (uint32_t)pid : 0};
    return (has_pid || marker->phase == 'E') && parse_fields(text, marker);
}

bool atrace_cut_value(AtraceMarker *marker)
{
    Bytes both = marker->name;
    size_t bar = bytes_find_last_byte(both, '|');
    marker->name = bytes_take(both, bar);
    return bar != BYTES_NOT_FOUND && bar > 0 &&
           to_number(bytes_skip(both, bar + 1), &marker->value);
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

/* A driver may write another process's pid in a marker, which makes a second thread of one tid.
 * An end without a pid then belongs to whichever of them has a slice open. */
static void end_on_earlier_holder(Trackers *trackers, int64_t ts, Utid utid)
{
    enum { MAX_HOLDERS_TRIED = 8 };
    for (size_t tried = 0; tried < MAX_HOLDERS_TRIED; tried++) {
        utid = threads_earlier_holder(trackers->threads, utid);
        if (utid == NO_ROW || !threads_is_alive(trackers->threads, utid))
            return;
        SliceEvent end = {.ts = ts, .track = tracks_of_thread(trackers->tracks, utid)};
        if (slices_end(trackers->slices, &end) != NO_ROW)
            return;
    }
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

static ArgSetId writer_args(Atrace *atrace, Utid utid)
{
    if (utid == NO_ROW)
        return NO_ROW;
    VEC_EXTEND_TO(atrace->trackers->arena, &atrace->writer_args_plus_one, (size_t)utid + 1);
    ArgSetId *set = &atrace->writer_args_plus_one.items[utid];
    if (UNLIKELY(*set == 0)) {
        Arg writer = arg_unsigned(atrace->utid_key, utid);
        *set = args_store(atrace->trackers->model, &writer, 1) + 1;
    }
    return *set - 1;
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
    Utid utid = threads_get_task(trackers->threads, tid);
    if (marker->phase == 'N') {
        SliceEvent instant = {ts, tracks_lane_for(trackers->tracks, key, ts, 0), name};
        RowId slice = slices_complete(trackers->slices, &instant, 0);
        if (slice != NO_ROW)
            slice_set_arg_set_id(trackers->model, slice, writer_args(atrace, utid));
        return;
    }
    Arg writer = arg_unsigned(marker->phase == 'H' ? atrace->end_utid_key : atrace->utid_key, utid);
    SliceEvent event = {ts, NO_ROW, name, NO_STR, &writer, 1};
    if (marker->phase == 'G') {
        event.track = tracks_lane_begin(trackers->tracks, key, marker->value);
        slices_begin(trackers->slices, &event);
    } else {
        event.track = tracks_lane_end(trackers->tracks, key, marker->value);
        slices_end(trackers->slices, &event);
    }
}

static RowId counter_track(Atrace *atrace, Upid upid, StrId name)
{
    Trackers *trackers = atrace->trackers;
    const uint64_t *known = intmap_find(&atrace->counter_tracks, intmap_pair(upid, name.index));
    if (LIKELY(known))
        return (RowId)*known;
    RowId track = tracks_add(trackers->tracks, (TrackKey){&counter_kind, upid, name});
    intmap_put(trackers->arena, &atrace->counter_tracks, intmap_pair(upid, name.index), track);
    return track;
}

static void add_counter(Atrace *atrace, int64_t ts, int64_t tid, const PlainMarker *marker,
                        int64_t value)
{
    Trackers *trackers = atrace->trackers;
    RowId track =
        counter_track(atrace, threads_get_process(trackers->threads, marker->pid), marker->name);
    ArgSetId args = writer_args(atrace, threads_find(trackers->threads, tid));
    counter_append(trackers->model, &(CounterRow){ts, track, (double)value, args});
}

static void add_to_thread(Atrace *atrace, int64_t ts, int64_t tid, const PlainMarker *marker)
{
    Trackers *trackers = atrace->trackers;
    Utid utid = threads_get_task_in(trackers->threads, tid, marker->pid);
    SliceEvent event = {ts, tracks_of_thread(trackers->tracks, utid), marker->name};
    RecentThread *recent = recent_thread(atrace->recent_threads, tid);
    if (recent && recent->utid == utid)
        recent->track_plus_one = event.track + 1;
    if (marker->phase == 'B')
        slices_begin(trackers->slices, &event);
    else if (marker->phase != 'E')
        slices_complete(trackers->slices, &event, 0);
    else if (slices_end(trackers->slices, &event) == NO_ROW && marker->pid == 0)
        end_on_earlier_holder(trackers, ts, utid);
}

void atrace_apply_plain(Atrace *atrace, int64_t ts, int64_t tid, const PlainMarker *marker,
                        int64_t value)
{
    if (marker->phase == 'C')
        add_counter(atrace, ts, tid, marker, value);
    else
        add_to_thread(atrace, ts, tid, marker);
}

typedef enum { MEANS_NO_MORE, MEANS_KILL, MEANS_OLD_KILL, MEANS_SCREEN, MEANS_BATTERY } Meaning;

/* Android reports some things of the whole system as one process's slices and counters. */
static Meaning meaning_of(const AtraceMarker *marker)
{
    if (marker->phase != 'C')
        return marker->phase == 'B' && bytes_starts_with(marker->name, "lmk,") ? MEANS_KILL
                                                                               : MEANS_NO_MORE;
    if (bytes_is(marker->name, "ScreenState"))
        return MEANS_SCREEN;
    if (bytes_starts_with(marker->name, "battery_stats."))
        return MEANS_BATTERY;
    /* Older versions of lmkd set this counter to their victim's pid. */
    return bytes_is(marker->name, "kill_one_process") ? MEANS_OLD_KILL : MEANS_NO_MORE;
}

bool atrace_is_plain_name(Bytes name)
{
    Bytes rest = name;
    return is_ascii(name) && cut_field(&rest).len == name.len &&
           meaning_of(&(AtraceMarker){.phase = 'B', .name = name}) == MEANS_NO_MORE &&
           meaning_of(&(AtraceMarker){.phase = 'C', .name = name}) == MEANS_NO_MORE;
}

static void apply_by_meaning(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker)
{
    Trackers *trackers = atrace->trackers;
    PlainMarker plain = {.phase = marker->phase,
                         .pid = marker->pid,
                         .name = marker->phase == 'E' ? NO_STR : intern_name(atrace, marker->name)};
    Meaning meaning = meaning_of(marker);
    if (meaning == MEANS_SCREEN || meaning == MEANS_BATTERY) {
        TrackKey key = {&track_kind_screen_state};
        if (meaning == MEANS_BATTERY)
            key = (TrackKey){&track_kind_battery_stats, .label = plain.name};
        trackers_count(trackers, ts, key, (double)marker->value);
        return;
    }
    if (meaning == MEANS_OLD_KILL && marker->value > 0)
        add_low_memory_kill(trackers, ts, threads_get_process(trackers->threads, marker->value));
    atrace_apply_plain(atrace, ts, tid, &plain, marker->value);
    if (meaning == MEANS_KILL)
        read_kill_slice(trackers, ts, marker->name);
}

void atrace_apply(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker)
{
    switch (marker->phase) {
    case 'B':
    case 'E':
    case 'I':
    case 'C':
        apply_by_meaning(atrace, ts, tid, marker);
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
    default:
        stats_add(atrace->trackers->model, &stat_unparsed, 1);
    }
}

void atrace_write(Atrace *atrace, int64_t ts, int64_t tid, Bytes text)
{
    AtraceMarker marker;
    if (LIKELY(parse(text, &marker)))
        atrace_apply(atrace, ts, tid, &marker);
    else if (!bytes_starts_with(text, "trace_event_clock_sync:"))
        stats_add(atrace->trackers->model, &stat_unparsed, 1);
}
