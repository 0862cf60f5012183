/* The history in `dumpsys batterystats -c`, on the tracks that a trace has for the same facts.
 *
 *     9,hsp,3,10123,"*alarm*"              a name, by its number
 *     9,h,0:RESET:TIME:1732816430344       the date, in milliseconds
 *     9,h,250,Bl=99,+S,+w=3,-Ejb=7         milliseconds since the line before, and what changed */
#include "base/clock.h"
#include "codec/lines.h"
#include "import/arg_writer.h"
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "model/companion.h"
#include "model/trackers.h"

enum { LINES_TO_MATCH = 10 };

static const TrackKind battery_kind = {"battery_counter", "batt.%s", TRACK_GLOBAL, true,
                                       "counter_name"};
static const TrackKind property_kind = {"sysprop_counter", "%s", TRACK_GLOBAL, true,
                                        "sysprop_name"};
static const TrackKind event_kind = {"battery_stats", "%s", .label_key = "bstats_item_name"};
static const TrackKind wakelock_kind = {"dumpstate_wakelocks", "WakeLocks"};

/* Each code is followed by its name. */
static const char switches[] =
    "r running s sensor g gps Wl wifi_full_lock Ws wifi_scan Wm wifi_multicast Wr wifi_radio "
    "Pr mobile_radio Psc phone_scanning a audio S screen BP plugged Sd screen_doze ps power_save "
    "v video Ww wifi_running W wifi fl flashlight ch charging Ud usb_data Pcl phone_in_call "
    "b bluetooth ca camera bles ble_scan Chtp cellular_high_tx_power";
static const char events[] =
    "Epr proc Efg fg Etp top Esy sync Ewl wake_lock_in Ejb job Eur user Euf userfg Ecn conn "
    "Eac active Epi pkginst Epu pkgunin Eal alarm Est stats Eai pkginactive Eaa pkgactive "
    "Etw tmpwhitelist Esw screenwake Ewa wakeupap Elw longwake Eec est_capacity";

static const struct {
    const char *code, *name;
    const TrackKind *kind;
    const char *words; /* For its values from 0 on, unless they are numbers. */
    double scale;
} levels[] = {
    {"Bl", "capacity_pct", &battery_kind, .scale = 1},
    {"Bcc", "charge_uah", &battery_kind, .scale = 1000},
    {"Bv", "voltage_uv", &battery_kind, .scale = 1000},
    {"Bs", "BatteryStatus", &property_kind, "_ ? c d n f"},
    {"Bp", "PlugType", &property_kind, "n a u _ w"},
    {"Pcn", "battery_stats.data_conn", &track_kind_battery_stats,
     "oos gprs edge umts cdma evdo_0 evdo_A 1xrtt hsdpa hsupa hspa iden evdo_b lte ehrpd hspap gsm "
     "td_scdma iwlan lte_ca nr emngcy other"},
    {"Pst", "battery_stats.phone_state", &track_kind_battery_stats, "in out em off"},
    {"Pss", "battery_stats.phone_signal_strength", &track_kind_battery_stats, .scale = 1},
    {"Sb", "battery_stats.brightness", &track_kind_battery_stats, .scale = 1},
    {"di", "battery_stats.device_idle", &track_kind_battery_stats, "off light full"},
    {"Wss", "battery_stats.wifi_signal_strength", &track_kind_battery_stats, .scale = 1},
    {"Wsp", "battery_stats.wifi_suppl", &track_kind_battery_stats,
     "inv dsc dis inact scan auth ascing asced 4-way group compl dorm uninit"},
    {"Gss", "battery_stats.gps_signal_quality", &track_kind_battery_stats, "poor good none"},
    {"nrs", "battery_stats.nr_state", &track_kind_battery_stats, .scale = 1},
};

typedef struct {
    Trackers *trackers;
    ArgWriter args;
    IntMap names;      /* By number: the uid, then the name. */
    VEC(int64_t) held; /* The wakelocks that may still be held. */
    /* A date that was set back must not put the rows out of order. */
    int64_t ts, latest;
    bool has_history;
} Reader;

/* Empty if the list lacks the code. */
static Bytes name_in(const char *list, Bytes code)
{
    for (Bytes rest = bytes_of(list); rest.len;) {
        bool is_wanted = bytes_equal(bytes_cut_word(&rest), code);
        Bytes name = bytes_cut_word(&rest);
        if (is_wanted)
            return name;
    }
    return (Bytes){0};
}

static void count(Reader *reader, const TrackKind *kind, StrId name, double value)
{
    trackers_count(reader->trackers, reader->latest, (TrackKey){.kind = kind, .label = name},
                   value);
}

static void read_level(Reader *reader, Bytes code, Bytes text)
{
    size_t at = 0;
    while (at < COUNT_OF(levels) && !bytes_is(code, levels[at].code))
        at++;
    if (at == COUNT_OF(levels))
        return;
    StrId name = model_intern_cstring(reader->args.model, levels[at].name);
    int64_t value = 0;
    if (!levels[at].words && bytes_to_int(text, &value))
        count(reader, levels[at].kind, name, (double)value * levels[at].scale);
    for (Bytes words = bytes_of(levels[at].words); words.len; value++)
        if (bytes_equal(bytes_cut_word(&words), text))
            count(reader, levels[at].kind, name, (double)value);
}

static void release(Reader *reader, int64_t number)
{
    RowId track =
        tracks_lane_end(reader->trackers->tracks, (TrackKey){.kind = &wakelock_kind}, number);
    slices_end(reader->trackers->slices, &(SliceEvent){.ts = reader->latest, .track = track});
}

/* Before Android 15 only the first wakelock is named, and a bare "-w" says that none is held. */
static void read_wakelock(Reader *reader, bool is_taken, Bytes text)
{
    int64_t number;
    bool is_named = bytes_to_int(text, &number);
    if (is_named && is_taken) {
        SliceEvent slice = {.ts = reader->latest,
                            .track = tracks_lane_begin(reader->trackers->tracks,
                                                       (TrackKey){.kind = &wakelock_kind}, number),
                            .name = {(uint32_t)intmap_get(&reader->names, (uint64_t)number, 0)}};
        slices_begin(reader->trackers->slices, &slice);
        VEC_PUSH(reader->args.arena, &reader->held, number);
    } else if (is_named) {
        release(reader, number);
    } else if (!is_taken) {
        while (reader->held.len)
            release(reader, reader->held.items[--reader->held.len]);
    }
}

static void read_event(Reader *reader, const char *sign, Bytes name, Bytes text)
{
    int64_t number;
    const uint64_t *known =
        bytes_to_int(text, &number) ? intmap_find(&reader->names, (uint64_t)number) : NULL;
    if (!known)
        return;
    TrackKey key = {.kind = &event_kind,
                    .label =
                        arg_writer_format(&reader->args, "battery_stats.%.*s", BYTES_ARG(name))};
    SliceEvent slice = {
        .ts = reader->latest,
        .track = tracks_get(reader->trackers->tracks, key),
        .name = arg_writer_format(&reader->args, "%s%.*s=%d:\"%s\"", sign, BYTES_ARG(name),
                                  (int32_t)(*known >> 32),
                                  model_cstring(reader->args.model, (StrId){(uint32_t)*known}))};
    slices_complete(reader->trackers->slices, &slice, 0);
}

static void read_change(Reader *reader, Bytes text)
{
    enum { SCREEN_OFF = 1, SCREEN_ON = 2 };
    const char *sign = bytes_eat(&text, "+") ? "+" : bytes_eat(&text, "-") ? "-" : "";
    Bytes code = bytes_cut(&text, '='), event = name_in(events, code),
          state = name_in(switches, code);
    if (event.len)
        read_event(reader, sign, event, text);
    else if (!*sign)
        read_level(reader, code, text);
    else if (bytes_is(code, "w"))
        read_wakelock(reader, *sign == '+', text);
    else if (state.len)
        count(reader, &track_kind_battery_stats,
              arg_writer_format(&reader->args, "battery_stats.%.*s", BYTES_ARG(state)),
              *sign == '+');
    if (*sign && bytes_is(code, "S"))
        count(reader, &track_kind_screen_state, NO_STR, *sign == '+' ? SCREEN_ON : SCREEN_OFF);
}

static int64_t ns_of(int64_t ms)
{
    return (int64_t)((uint64_t)ms * NS_PER_MS);
}

static void read_history(Reader *reader, Bytes rest)
{
    Bytes command = bytes_cut(&rest, ',');
    int64_t ms;
    if (!bytes_to_int(bytes_cut(&command, ':'), &ms))
        return;
    reader->ts = wrapping_add(reader->ts, ns_of(ms));
    bytes_eat(&command, "RESET:");
    if (bytes_eat(&command, "TIME:") && bytes_to_int(command, &ms))
        reader->ts = ns_of(ms);
    reader->latest = MAX_OF(reader->latest, reader->ts);
    reader->has_history = true;
    if (bytes_is(command, "SHUTDOWN") || bytes_is(command, "START"))
        read_wakelock(reader, false, (Bytes){0});
    while (rest.len)
        read_change(reader, bytes_cut(&rest, ','));
}

static void read_line(void *context, Bytes line)
{
    Reader *reader = context;
    int64_t number, uid;
    if (bytes_eat(&line, "9,h,")) {
        read_history(reader, line);
    } else if (bytes_eat(&line, "9,hsp,") && bytes_to_int(bytes_cut(&line, ','), &number) &&
               bytes_to_int(bytes_cut(&line, ','), &uid)) {
        if (bytes_eat(&line, "\"") && bytes_ends_with(line, "\""))
            line.len--;
        intmap_put(reader->args.arena, &reader->names, (uint64_t)number,
                   intmap_pair((uint32_t)uid, model_intern(reader->args.model, line).index));
    }
}

static bool is_telltale(Bytes line)
{
    return bytes_starts_with(line, "9,h,") || bytes_starts_with(line, "9,hsp,");
}

static bool read_battery_history(Import *import, Error *err)
{
    Reader reader = {.trackers = trackers_new(import->scratch, import->model),
                     .args = arg_writer_new(import->scratch, import->model)};
    if (!dump_lines_read(import, is_telltale, read_line, &reader, err))
        return false;
    trackers_finish(reader.trackers);
    notes_set_text(import->model, METADATA_CLOCK, BYTES(CLOCK_NAME_REALTIME));
    return reader.has_history || error_set(err, ERROR_UNSUPPORTED,
                                           "it has the battery's totals but no history\nSave it "
                                           "with `dumpsys batterystats -c`.");
}

static Match judge_battery_history(Bytes head)
{
    for (int count = 0; head.len && count < LINES_TO_MATCH; count++) {
        Bytes line = bytes_trim(lines_cut(&head));
        if (bytes_starts_with(line, "9,0,i,vers,") || bytes_starts_with(line, "9,hsp,") ||
            bytes_starts_with(line, "9,h,0:"))
            return MATCH_LIKELY;
    }
    return MATCH_NONE;
}

static Match match_battery_history(Bytes head)
{
    return scan_match(head, judge_battery_history);
}

const Format battery_history_format = {
    .name = "android_dumpstate",
    .title = "battery history",
    .match = match_battery_history,
    .read = read_battery_history,
    .is_report = true,
    .is_telltale = is_telltale,
};
