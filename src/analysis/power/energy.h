/* sonde_power_rail and sonde_battery: what the device's own meters measured, in joules, watts and
 * ampere-hours. They cover the whole device, whichever app ran. docs/power.md has the rules. */
#pragma once

#include "model/derived.h"
#include "model/notes.h"

typedef struct {
    Bytes name;     /* "cpu.big" or, if it has no common name, the device's own. */
    Bytes raw_name; /* "S2M_VDD_CPUCL2" */
    Bytes subsystem;
    Bytes part_of; /* The measured rail that feeds it, or a NULL pointer. */
    TimeSpan span;
    int64_t gaps; /* Time across resets of its counter, which counts at the mean power. */
    double joules, watts;
} Rail;

typedef enum { BATTERY_UNKNOWN, BATTERY_DISCHARGING, BATTERY_CHARGING } BatteryState;

typedef struct {
    Bytes name; /* Empty if the device has only one. */
    BatteryState state;
    TimeSpan span;
    /* Each is NaN if unknown. The first three are known only while it discharges. */
    double drain_ah, joules, watts;
    double step_ah; /* The smallest change of its counter, by which the drain may be off. */
    double first_level, last_level; /* Shares of one. */
} Battery;

typedef struct {
    VEC(Rail) rails;      /* Most energy first. */
    double joules, watts; /* Of the rails that are part of no other. */
    VEC(Battery) batteries;
} Energy;

extern const Derivation energy_derived;

static inline const Energy *energy_of(const Model *model)
{
    return derived_of(model, &energy_derived)->value;
}

/* "discharging", "charging" or "unknown". */
const char *energy_battery_state_name(BatteryState state);

/* For that derivation. */
void energy_measure_rails(Arena *arena, Arena *scratch, const Model *model, Energy *energy);
void energy_measure_batteries(Arena *arena, Arena *scratch, const Model *model, Energy *energy);
