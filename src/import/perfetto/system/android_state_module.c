/* An Android device's installed packages, and the state it was in when tracing started. */
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

static const Stat stat_unreadable = {"packages_list_has_read_errors", SEVERITY_ERROR,
                                     "failures to read or parse the list of packages", true};

static const TrackKind property_kind = {"sysprop_counter", "%s", TRACK_GLOBAL, true,
                                        "sysprop_name"};

typedef struct {
    Trackers *trackers;
    IntMap packages; /* By name. */
} AndroidState;

static void *start(TraceContext *trace)
{
    AndroidState *android = ARENA_NEW(trace->arena, AndroidState);
    android->trackers = trace->trackers;
    return android;
}

static void read_packages(AndroidState *android, Bytes list)
{
    enum { PACKAGES = 1, PARSE_ERROR = 2, READ_ERROR = 3 };
    enum { NAME = 1, UID, DEBUGGABLE, PROFILEABLE, VERSION };
    Model *model = android->trackers->model;
    if (proto_find(list, PARSE_ERROR).value || proto_find(list, READ_ERROR).value)
        stats_add(model, &stat_unreadable, 1);
    Message package;
    for (ProtoReader all = proto_reader(list); message_next(&all, PACKAGES, &package);) {
        PackageRow row = {
            model_intern(model, message_bytes(&package, NAME)),
            message_int(&package, UID),
            message_uint(&package, DEBUGGABLE) != 0,
            message_uint(&package, PROFILEABLE) != 0,
            message_int(&package, VERSION),
        };
        bool is_new;
        intmap_slot(android->trackers->arena, &android->packages, row.package_name.index, &is_new);
        if (is_new)
            package_list_append(model, &row);
    }
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    if (field == PACKET_PACKAGES)
        read_packages(state, contents);
    else
        packet_queue(packet, packet->ts, field, contents);
}

/* These give the first values of counters that atrace reports only when they change. */
static void read_property(Trackers *trackers, int64_t ts, Bytes name, Bytes text)
{
    static const struct {
        const char *property, *track;
    } renamed[] = {
        {"battery_status", "BatteryStatus"},
        {"plug_type", "PlugType"},
        {"mcc", "mcc"},
        {"mnc", "mnc"},
        {"desktop_mode_visible_tasks", "desktop_mode_visible_tasks"},
    };
    Model *model = trackers->model;
    int64_t value;
    if (bytes_is(name, "device_state")) {
        RowId track = tracks_get(trackers->tracks, (TrackKey){&track_kind_device_state});
        slices_complete(trackers->slices, &(SliceEvent){ts, track, model_intern(model, text)}, 0);
        return;
    }
    if (!bytes_to_int(text, &value))
        return;
    TrackKey key = {0};
    if (bytes_is(name, "screen_state"))
        key.kind = &track_kind_screen_state;
    if (bytes_starts_with(name, "battery_stats."))
        key = (TrackKey){&track_kind_battery_stats, .label = model_intern(model, name)};
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (bytes_is(name, renamed[i].property))
            key =
                (TrackKey){&property_kind, .label = model_intern_cstring(model, renamed[i].track)};
    if (key.kind)
        trackers_count(trackers, ts, key, (double)value);
}

static void replay(void *state, const Queued *queued)
{
    enum { DISPLAY_STATE = 1, PROPERTIES = 1 };
    enum { NAME = 1, VALUE = 2 };
    Trackers *trackers = ((AndroidState *)state)->trackers;
    if (queued->tag == PACKET_DISPLAY_STATE) {
        trackers_count(trackers, queued->ts, (TrackKey){&track_kind_screen_state},
                       (int32_t)proto_find(queued->payload, DISPLAY_STATE).value);
        return;
    }
    Message property;
    for (ProtoReader all = proto_reader(queued->payload);
         message_next(&all, PROPERTIES, &property);) {
        Bytes name = message_bytes(&property, NAME);
        if (bytes_eat(&name, "debug.tracing."))
            read_property(trackers, queued->ts, name, message_bytes(&property, VALUE));
    }
}

const PacketModule android_state_module = {
    .fields = {PACKET_PACKAGES, PACKET_DISPLAY_STATE, PACKET_PROPERTIES},
    .start = start,
    .read = read_field,
    .replay = replay,
};
