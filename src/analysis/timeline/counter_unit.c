#include "analysis/timeline/counter_unit.h"

#include <math.h>

typedef enum { BY_UNIT, BY_TYPE, BY_NAME_END, BY_NAME_START } Clue;

/* The first that fits decides. */
static const struct {
    Clue clue;
    const char *text;
    CounterUnit unit;
} RULES[] = {
    {BY_UNIT, "ns", {UNIT_NS, 1, ""}},
    {BY_UNIT, "us", {UNIT_NS, 1e3, ""}},
    {BY_UNIT, "ms", {UNIT_NS, 1e6, ""}},
    {BY_UNIT, "bytes", {UNIT_BYTES, 1, ""}},
    {BY_UNIT, "count", {UNIT_COUNT, 1, ""}},
    {BY_UNIT, "kHz", {UNIT_COUNT, 1e3, "Hz"}},
    {BY_UNIT, "C", {UNIT_COUNT, 1, "°C"}},
    {BY_TYPE, "cpu_frequency", {UNIT_COUNT, 1e3, "Hz"}},
    {BY_TYPE, "cpu_min_frequency_limit", {UNIT_COUNT, 1e3, "Hz"}},
    {BY_TYPE, "cpu_max_frequency_limit", {UNIT_COUNT, 1e3, "Hz"}},
    {BY_TYPE, "clock_frequency", {UNIT_COUNT, 1, "Hz"}},
    {BY_TYPE, "cpu_idle", {UNIT_COUNT, 1, COUNTER_IDLE}},
    {BY_TYPE, "thermal_temperature", {UNIT_COUNT, 1e-3, "°C"}},
    {BY_TYPE, "power_rails", {UNIT_COUNT, 1e-6, "W", .is_rate = true}},
    {BY_TYPE, "meminfo", {UNIT_BYTES, 1, ""}},
    {BY_TYPE, "mm_event", {UNIT_COUNT, 1, ""}}, /* Named "mem.", but counts and latencies. */
    {BY_NAME_END, "_ns", {UNIT_NS, 1, ""}},
    {BY_NAME_END, "cpu-clock", {UNIT_NS, 1, ""}},
    {BY_NAME_END, "task-clock", {UNIT_NS, 1, ""}},
    {BY_NAME_END, "_pct", {UNIT_COUNT, 1, "%"}},
    {BY_NAME_END, "_ua", {UNIT_COUNT, 1e-6, "A"}},
    {BY_NAME_END, "_uah", {UNIT_COUNT, 1e-6, "Ah"}},
    {BY_NAME_END, "_uv", {UNIT_COUNT, 1e-6, "V"}},
    {BY_NAME_END, "_mw", {UNIT_COUNT, 1e-3, "W"}},
    {BY_NAME_START, "mem.", {UNIT_BYTES, 1, ""}},
};

CounterUnit counter_unit_of(const Model *model, const TrackRow *track)
{
    Bytes name = model_text(model, track->name);
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        const char *text = RULES[i].text;
        bool fits = RULES[i].clue == BY_UNIT       ? bytes_is(model_text(model, track->unit), text)
                    : RULES[i].clue == BY_TYPE     ? bytes_is(model_text(model, track->type), text)
                    : RULES[i].clue == BY_NAME_END ? bytes_ends_with(name, text)
                                                   : bytes_starts_with(name, text);
        if (fits)
            return RULES[i].unit;
    }
    return (CounterUnit){
        .unit = UNIT_COUNT, .scale = 1, .symbol = model_cstring(model, track->unit)};
}

double counter_unit_level(CounterUnit unit, double value)
{
    if (value == UINT32_MAX && strcmp(unit.symbol, COUNTER_IDLE) == 0)
        return -1;
    return isfinite(value) ? value : 0;
}

static bool takes_prefix(const char *symbol)
{
    static const char *const METRIC[] = {"Hz", "A", "Ah", "V", "J", "W"};
    for (size_t i = 0; i < COUNT_OF(METRIC); i++) {
        if (strcmp(symbol, METRIC[i]) == 0)
            return true;
    }
    return false;
}

static const char *format_metric(Arena *arena, double value, const char *symbol)
{
    static const char *const PREFIXES[] = {"µ", "m", "", "k", "M", "G"};
    if (value == 0)
        return arena_printf(arena, "0 %s", symbol);
    size_t prefix = 0;
    for (value *= 1e6; fabs(value) >= 999.5 && prefix + 1 < COUNT_OF(PREFIXES); prefix++)
        value /= 1e3;
    int decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return arena_printf(arena, "%.*f %s%s", decimals, value, PREFIXES[prefix], symbol);
}

static const char *format_idle(Arena *arena, const IdleNames *names, double level)
{
    if (level < 0)
        return "Active";
    const char *name = names && level < IDLE_MOST_STATES ? names->of_state[(size_t)level] : NULL;
    if (name)
        return arena_printf(arena, "%s (idle state %.0f)", name, level);
    return arena_printf(arena, "Idle state %.0f%s", level, level == 0 ? " (shallowest)" : "");
}

const char *counter_unit_format(Arena *arena, CounterUnit unit, double level)
{
    double value = level * unit.scale;
    if (strcmp(unit.symbol, COUNTER_IDLE) == 0)
        return format_idle(arena, unit.idle_names, level);
    if (takes_prefix(unit.symbol))
        return format_metric(arena, value, unit.symbol);
    const char *gap = *unit.symbol && strcmp(unit.symbol, "%") != 0 ? " " : "";
    return arena_printf(arena, "%s%s%s", units_format(unit.unit, value).text, gap, unit.symbol);
}
