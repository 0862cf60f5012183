/* The battery's counters, and the energy that each power rail has delivered. */
#include <math.h>

#include "base/clock.h"
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum { RAILS_DESCRIPTORS = 1, RAILS_READINGS = 2, RAILS_SESSION = 3 };

static const TrackKind battery_kind = {"battery_counter", "batt.%s", TRACK_GLOBAL, true,
                                       "counter_name"};
static const TrackKind rail_kind = {"power_rails", NULL,   TRACK_GLOBAL,
                                    true,          "name", "session_uuid"};

static const Stat stat_unknown_rail = {"power_rail_unknown_index", SEVERITY_ERROR,
                                       "readings of power rails that the trace does not name"};

/* What Pixel phones' rails feed, by how their names end. */
static const struct {
    const char *ending, *name;
} known_rails[] = {
    {"M_VDD_CPUCL0", "cpu.little"},  {"M_VDD_CPUCL0_M", "cpu.little.mem"},
    {"M_VDD_CPUCL1", "cpu.mid"},     {"M_VDD_CPUCL1_M", "cpu.mid.mem"},
    {"M_VDD_CPUCL2", "cpu.big"},     {"S_VDD_G3D", "gpu"},
    {"S_VDD_G3D_L2", "gpu.l2"},      {"M_VDD_TPU", "tpu"},
    {"M_VDD_INT", "system.fabric"},  {"M_VDD_MIF", "memory.interface"},
    {"S_VDDQ_MEM", "ddr.a"},         {"S_VDD2L", "ddr.b"},
    {"S_VDD2L_MEM", "ddr.b"},        {"S_VDD2H_MEM", "ddr.c"},
    {"S_PLL_MIPI_UFS", "ufs"},       {"VSYS_PWR_DISP", "display"},
    {"VSYS_PWR_DISPLAY", "display"}, {"M_DISP", "ldo.main.a.display"},
    {"VSYS_PWR_MODEM", "modem"},     {"VSYS_PWR_RFFE", "radio.frontend"},
    {"VSYS_PWR_MMWAVE", "mmwave"},   {"VSYS_PWR_WLAN_BT", "wifi.bt"},
    {"S_GNSS_CORE", "gps"},          {"S_VDD_AOC", "aoc.logic"},
    {"S_VDD_AOC_RET", "aoc.memory"}, {"VSYS_PWR_CAMERA", "camera"},
    {"S_VDD_CAM", "multimedia"},     {"S_UDFPS", "udfps"},
    {"M_LLDO1", "ldo.main.a"},       {"M_LLDO2", "ldo.main.b"},
    {"S_LLDO1", "ldo.sub"},
};

typedef struct {
    uint64_t rail; /* Its key in Power.rails. */
    uint64_t energy;
    ArgSetId args;
} RailReading;

typedef struct {
    TraceContext *trace;
    Out *text;
    IntMap rails; /* Tracks, by session and index. */
} Power;

static void *start(TraceContext *trace)
{
    Power *power = ARENA_NEW(trace->arena, Power);
    *power = (Power){trace, out_to_memory(trace->arena)};
    return power;
}

static StrId rail_title(Power *power, Bytes name)
{
    power->text->len = 0;
    for (size_t i = 0; i < COUNT_OF(known_rails) && power->text->len == 0; i++)
        if (bytes_ends_with(name, known_rails[i].ending))
            out_printf(power->text, "power.rails.%s", known_rails[i].name);
    if (power->text->len == 0)
        out_printf(power->text, "power.%.*s_uws", BYTES_ARG(name));
    return model_intern(power->trace->model, out_contents(power->text));
}

static void describe_rail(Power *power, uint64_t session, const Message *rail)
{
    enum { INDEX = 1, NAME = 2, SUBSYSTEM = 3 };
    Model *model = power->trace->model;
    StrId name = model_intern(model, message_bytes(rail, NAME));
    RowId track = tracks_get(power->trace->trackers->tracks,
                             (TrackKey){&rail_kind, 0, name, (int64_t)session});
    Arg args[] = {
        arg_text(model_intern(model, BYTES("raw_name")), name),
        arg_text(model_intern(model, BYTES("subsystem_name")),
                 model_intern(model, message_bytes(rail, SUBSYSTEM))),
    };
    track_set_name(model, track, rail_title(power, message_bytes(rail, NAME)));
    track_set_source_arg_set_id(model, track, args_store(model, args, COUNT_OF(args)));
    intmap_put(power->trace->arena, &power->rails, hash_combine(session, message_u32(rail, INDEX)),
               track);
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    enum { INDEX = 1, TIME_MS = 2, ENERGY = 3 };
    Power *power = state;
    if (field == PACKET_BATTERY) {
        packet_queue(packet, packet->ts, field, contents);
        return;
    }
    uint64_t session = proto_find(contents, RAILS_SESSION).value;
    Message entry;
    for (ProtoReader all = proto_reader(contents); message_next(&all, RAILS_DESCRIPTORS, &entry);)
        describe_rail(power, session, &entry);
    Arg polled = arg_int(model_intern(power->trace->model, BYTES("packet_ts")), packet->ts);
    ArgSetId args = args_store(power->trace->model, &polled, 1);
    for (ProtoReader all = proto_reader(contents); message_next(&all, RAILS_READINGS, &entry);) {
        int64_t ts = packet->ts, boot_ns = (int64_t)(message_uint(&entry, TIME_MS) * NS_PER_MS);
        if (message_has(&entry, TIME_MS) &&
            !trace_convert_time(power->trace, TRACE_CLOCK_BOOTTIME, boot_ns, &ts))
            continue;
        RailReading *reading = packet_queue_space(packet, ts, field, sizeof *reading);
        *reading = (RailReading){hash_combine(session, message_u32(&entry, INDEX)),
                                 message_uint(&entry, ENERGY), args};
    }
}

static void count_battery(Power *power, int64_t ts, Bytes battery, const char *name, double value)
{
    power->text->len = 0;
    out_printf(power->text, "%.*s%s%s", BYTES_ARG(battery), battery.len ? "." : "", name);
    TrackKey key = {&battery_kind,
                    .label = model_intern(power->trace->model, out_contents(power->text))};
    trackers_count(power->trace->trackers, ts, key, value);
}

static void replay_battery(Power *power, int64_t ts, Bytes bytes)
{
    enum { CHARGE = 1, PERCENT, CURRENT, AVERAGE_CURRENT, NAME, ENERGY, VOLTAGE };
    static const char *const names[] = {[CHARGE] = "charge_uah",
                                        [CURRENT] = "current_ua",
                                        [AVERAGE_CURRENT] = "current.avg_ua",
                                        [VOLTAGE] = "voltage_uv"};
    const double micro = 1e6, picowatts_per_milliwatt = 1e9;
    Message counters;
    message_read(&counters, bytes);
    Bytes battery = message_bytes(&counters, NAME);
    double voltage = (double)message_int(&counters, VOLTAGE);
    for (uint32_t field = 0; field < COUNT_OF(names); field++)
        if (names[field] && message_has(&counters, field))
            count_battery(power, ts, battery, names[field], (double)message_int(&counters, field));
    if (message_has(&counters, PERCENT))
        count_battery(power, ts, battery, "capacity_pct", message_float(&counters, PERCENT));
    if (!message_has(&counters, CHARGE) && message_has(&counters, ENERGY) && voltage > 0)
        count_battery(power, ts, battery, names[CHARGE],
                      trunc((double)message_int(&counters, ENERGY) * micro / voltage));
    if (message_has(&counters, CURRENT) && message_has(&counters, VOLTAGE))
        count_battery(power, ts, battery, "power_mw",
                      trunc(fabs((double)message_int(&counters, CURRENT) * voltage) /
                            picowatts_per_milliwatt));
}

static void replay(void *state, const Queued *queued)
{
    Power *power = state;
    if (queued->tag == PACKET_BATTERY) {
        replay_battery(power, queued->ts, queued->payload);
        return;
    }
    const RailReading *reading = (const void *)queued->payload.ptr;
    RowId track = (RowId)intmap_get(&power->rails, reading->rail, NO_ROW);
    if (track == NO_ROW)
        stats_add(power->trace->model, &stat_unknown_rail, 1);
    else
        counter_append(power->trace->model, &(CounterRow){.ts = queued->ts,
                                                          .track_id = track,
                                                          .value = (double)reading->energy,
                                                          .arg_set_id = reading->args});
}

const PacketModule power_module = {
    .fields = {PACKET_BATTERY, PACKET_POWER_RAILS},
    .start = start,
    .read = read_field,
    .replay = replay,
};
