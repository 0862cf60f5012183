#include "analysis/derived.h"
#include "analysis/power/energy.h"

// clang-format off
#define RAIL_COLUMNS(X, T) \
    X(T, ts,        Int,  COL_PLAIN,    "Its first reading") \
    X(T, dur,       Int,  COL_PLAIN,    "Time until its last") \
    X(T, name,      Text, COL_NULLABLE, "Its common name, or else the device's") \
    X(T, raw_name,  Text, COL_NULLABLE, "Its name on the device") \
    X(T, subsystem, Text, COL_NULLABLE, "What it supplies") \
    X(T, part_of,   Text, COL_NULLABLE, "The rail that counts this one's energy too. Add up only rows without one") \
    X(T, energy_j,  Real, COL_PLAIN,    "Energy, in joules") \
    X(T, power_w,   Real, COL_PLAIN,    "Mean power, in watts") \
    X(T, gap_dur,   Int,  COL_PLAIN,    "Time across resets of its counter, which counts at the mean power")

#define BATTERY_COLUMNS(X, T) \
    X(T, ts,          Int,  COL_PLAIN,    "Its first reading") \
    X(T, dur,         Int,  COL_PLAIN,    "Time until its last") \
    X(T, name,        Text, COL_NULLABLE, "Its name, if the device has several") \
    X(T, state,       Text, COL_PLAIN,    "discharging, charging (at any time) or unknown") \
    X(T, drain_ah,    Real, COL_NULLABLE, "Charge that it lost, in ampere-hours; null unless it was discharging") \
    X(T, step_ah,     Real, COL_NULLABLE, "The smallest change of its counter, by which the drain may be off") \
    X(T, energy_j,    Real, COL_NULLABLE, "The drain in joules, if the trace has the voltage") \
    X(T, power_w,     Real, COL_NULLABLE, "Mean power, in watts") \
    X(T, first_level, Real, COL_NULLABLE, "How full it was at first, from 0 to 1") \
    X(T, last_level,  Real, COL_NULLABLE, "The same at the end")
// clang-format on

TABLE_DECLARE(sonde_power_rail, RailRow, RAIL_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_power_rail, RAIL_COLUMNS, "The energy that each power rail delivered")
TABLE_DECLARE(sonde_battery, BatteryRow, BATTERY_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_battery, BATTERY_COLUMNS, "What each battery lost")

static StrId text_or_null(StrPool *strings, Bytes text)
{
    return text.len ? strpool_intern(strings, text) : NO_STR;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Energy *energy = ARENA_NEW(build->arena, Energy);
    energy_measure_rails(build->arena, build->scratch, build->model, energy);
    energy_measure_batteries(build->arena, build->scratch, build->model, energy);

    StrPool *strings = derived_own_strings(build);
    for (size_t i = 0; i < energy->rails.len; i++) {
        const Rail *rail = &energy->rails.items[i];
        RailRow row = {.ts = rail->span.start,
                       .dur = span_length(rail->span),
                       .name = text_or_null(strings, rail->name),
                       .raw_name = text_or_null(strings, rail->raw_name),
                       .subsystem = text_or_null(strings, rail->subsystem),
                       .part_of = text_or_null(strings, rail->part_of),
                       .energy_j = rail->joules,
                       .power_w = rail->watts,
                       .gap_dur = rail->gaps};
        sonde_power_rail_append(build->result.tables[0], &row);
    }
    for (size_t i = 0; i < energy->batteries.len; i++) {
        const Battery *battery = &energy->batteries.items[i];
        BatteryRow row = {
            .ts = battery->span.start,
            .dur = span_length(battery->span),
            .name = text_or_null(strings, battery->name),
            .state = strpool_intern_cstring(strings, energy_battery_state_name(battery->state)),
            .drain_ah = battery->drain_ah,
            .step_ah = battery->step_ah,
            .energy_j = battery->joules,
            .power_w = battery->watts,
            .first_level = battery->first_level,
            .last_level = battery->last_level};
        sonde_battery_append(build->result.tables[1], &row);
    }
    build->result.value = energy;
    return true;
}

const Derivation energy_derived = {.build = derive,
                                   .specs = {&sonde_power_rail_spec, &sonde_battery_spec},
                                   .module = FACTS_MODULE};
