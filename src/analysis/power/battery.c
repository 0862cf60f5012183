/* The drain comes from the battery's count of its charge. Its current is not used: makers
 * disagree on both the sign and the unit of that. */
#include <math.h>

#include "analysis/power/energy.h"
#include "analysis/trace/lookup.h"
#include "base/clock.h"

#define MICRO 1e-6
#define SECONDS_PER_HOUR 3600.0
/* A gauge corrects itself upward now and then, by less than this share of what it lost. */
#define CORRECTIONS_BELOW 0.1
/* No battery of a phone delivers this much, so a counter that says so has been set anew. */
#define MOST_AMPERES 30.0
#define COARSEST_STEP_AH 0.1 /* Some counters move only with the percentage. */

typedef enum { GAUGE_CHARGE, GAUGE_LEVEL, GAUGE_VOLTAGE, GAUGE_COUNT } GaugeKind;

typedef struct {
    Bytes name;
    RowSpan readings[GAUGE_COUNT];
} Gauge;

typedef VEC(Gauge) Gauges;

/* The tracks are "batt.charge_uah" or, with several batteries, "batt.NAME.charge_uah". */
static Gauges gather(Lookup *lookup)
{
    enum { MOST_BATTERIES = 16 };
    static const char *const endings[] = {".charge_uah", ".capacity_pct", ".voltage_uv"};
    const Model *model = lookup->model;
    Gauges gauges = {0};
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes title = model_text(model, track_name(model, track));
        if (!bytes_starts_with(title, "batt.") || !track_is_counter(model, track))
            continue;
        for (GaugeKind kind = 0; kind < GAUGE_COUNT; kind++) {
            if (!bytes_ends_with(title, endings[kind]))
                continue;
            Bytes name = bytes_take(title, title.len - strlen(endings[kind]));
            name = bytes_skip(name, MIN_OF(name.len, strlen("batt.")));
            size_t at = 0;
            while (at < gauges.len && !bytes_equal(gauges.items[at].name, name))
                at++;
            if (at == gauges.len && at < MOST_BATTERIES)
                VEC_PUSH(lookup->arena, &gauges, (Gauge){.name = name});
            if (at < gauges.len)
                gauges.items[at].readings[kind] = lookup_counters(lookup, track);
        }
    }
    return gauges;
}

/* On a cable the battery supplies only what the charger does not. */
static bool was_plugged_in(Lookup *lookup)
{
    const Model *model = lookup->model;
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes name = model_text(model, track_name(model, track));
        if (!bytes_is(name, "battery_stats.plugged") && !bytes_is(name, "PlugType"))
            continue;
        RowSpan changes = lookup_counters(lookup, track);
        for (size_t i = 0; i < changes.len; i++)
            if (counter_value(model, changes.rows[i]) > 0)
                return true;
    }
    return false;
}

/* NaN if unknown. Some versions of Android give millivolts under the name of microvolts. */
static double volts_at(const Model *model, RowSpan voltages, int64_t ts)
{
    if (voltages.len == 0)
        return NAN;
    size_t count = lookup_count_until(counter_table(model), voltages, ts);
    double value = counter_value(model, voltages.rows[count ? count - 1 : 0]);
    double volts = value * (value < 1e5 ? 1e-3 : MICRO);
    return volts >= 2 && volts <= 20 ? volts : NAN;
}

typedef struct {
    double lost, gained, joules, step;
    bool has_jumped;
    TimeSpan span;
} Flow;

static Flow follow_charge(const Model *model, const Gauge *gauge)
{
    RowSpan readings = gauge->readings[GAUGE_CHARGE];
    Flow flow = {.step = NAN};
    double before = 0;
    for (size_t i = 0; i < readings.len; i++) {
        int64_t ts = counter_ts(model, readings.rows[i]);
        double now = counter_value(model, readings.rows[i]) * MICRO;
        if (!(now > 0))
            continue; /* The device has no such counter, or the reading failed. */
        if (before == 0) {
            flow.span.start = ts;
        } else if (now != before) {
            double change = fabs(now - before);
            double hours = (double)span_length((TimeSpan){flow.span.end, ts}) / NS_PER_SECOND /
                           SECONDS_PER_HOUR;
            flow.has_jumped |= change > COARSEST_STEP_AH + MOST_AMPERES * hours;
            *(now < before ? &flow.lost : &flow.gained) += change;
            flow.joules += (before - now) * SECONDS_PER_HOUR *
                           volts_at(model, gauge->readings[GAUGE_VOLTAGE], ts);
            flow.step = fmin(flow.step, change);
        }
        before = now;
        flow.span.end = ts;
    }
    return flow;
}

static Battery measure(const Model *model, const Gauge *gauge, bool is_plugged_in)
{
    Flow flow = follow_charge(model, gauge);
    Battery battery = {.name = gauge->name,
                       .span = flow.span,
                       .drain_ah = NAN,
                       .joules = NAN,
                       .watts = NAN,
                       .step_ah = flow.step,
                       .first_level = NAN,
                       .last_level = NAN};
    RowSpan levels = gauge->readings[GAUGE_LEVEL];
    if (levels.len) {
        RowId first = levels.rows[0], last = levels.rows[levels.len - 1];
        battery.first_level = counter_value(model, first) / 100;
        battery.last_level = counter_value(model, last) / 100;
        if (span_length(flow.span) == 0)
            battery.span = (TimeSpan){counter_ts(model, first), counter_ts(model, last)};
    }

    if (is_plugged_in || battery.last_level > battery.first_level ||
        (!flow.has_jumped && flow.gained > flow.lost * CORRECTIONS_BELOW))
        battery.state = BATTERY_CHARGING;
    else if (battery.last_level < battery.first_level || (!flow.has_jumped && flow.lost > 0))
        battery.state = BATTERY_DISCHARGING;
    if (battery.state == BATTERY_DISCHARGING && !flow.has_jumped && flow.lost > 0 &&
        span_length(flow.span)) {
        battery.drain_ah = flow.lost - flow.gained;
        battery.joules = flow.joules;
        battery.watts = flow.joules * NS_PER_SECOND / (double)span_length(flow.span);
    }
    return battery;
}

void energy_measure_batteries(Arena *arena, Arena *scratch, const Model *model, Energy *energy)
{
    Lookup *lookup = lookup_new(scratch, model);
    Gauges gauges = gather(lookup);
    bool is_plugged_in = gauges.len && was_plugged_in(lookup);
    for (size_t i = 0; i < gauges.len; i++)
        VEC_PUSH(arena, &energy->batteries, measure(model, &gauges.items[i], is_plugged_in));
}

const char *energy_battery_state_name(BatteryState state)
{
    static const char *const names[] = {"unknown", "discharging", "charging"};
    return names[state];
}
