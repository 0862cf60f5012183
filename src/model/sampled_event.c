#include "model/sampled_event.h"

#include "model/notes.h"
#include "model/stats.h"

static const Stat stat_lost = {"perf_samples_lost", SEVERITY_DATA_LOSS,
                               "samples dropped while recording", true};

static const struct {
    const char *part_of_name;
    Unit unit;
    EventKind kind;
} known_events[] = {
    {EVENT_NAME_OFF_CPU, UNIT_NS, EVENT_OFF_CPU}, {"offcpu-time", UNIT_NS, EVENT_OFF_CPU},
    {"cpu-clock", UNIT_NS, EVENT_ON_CPU},         {"task-clock", UNIT_NS, EVENT_ON_CPU},
    {"cycles", UNIT_COUNT, EVENT_ON_CPU},         {"instructions", UNIT_COUNT, EVENT_ON_CPU},
    {"samples", UNIT_COUNT, EVENT_ON_CPU},        {EVENT_NAME_CPU_TIME, UNIT_NS, EVENT_ON_CPU},
};

RowId sampled_event_add(Model *model, Bytes name)
{
    if (perf_event_row_count(model) == SAMPLED_EVENTS_MAX - 1)
        notes_warn(model,
                   "the recording reaches the limit of %d events; any more are merged or left out",
                   SAMPLED_EVENTS_MAX);
    Unit unit = UNIT_COUNT;
    PerfEventRow row = {.name = model_intern(model, name), .kind = EVENT_OTHER};
    for (size_t index = 0; index < COUNT_OF(known_events); index++) {
        if (bytes_contains(name, known_events[index].part_of_name)) {
            unit = known_events[index].unit;
            row.kind = known_events[index].kind;
            break;
        }
    }
    row.unit = model_intern_cstring(model, units_name(unit));
    return perf_event_append(model, &row);
}

RowId sampled_event_get(Model *model, Bytes name, Unit unit)
{
    StrId id = model_intern(model, name), unit_id = model_intern_cstring(model, units_name(unit));
    for (RowId row = 0; row < perf_event_row_count(model); row++)
        if (row == SAMPLED_EVENTS_MAX - 1 || (str_same(perf_event_name(model, row), id) &&
                                              str_same(perf_event_unit(model, row), unit_id)))
            return row;
    RowId row = sampled_event_add(model, name);
    perf_event_set_unit(model, row, unit_id);
    perf_event_set_has_stacks(model, row, 1);
    return row;
}

/* Takes the "cpu_core/" or "armv8_cortex_a53/" off an event's name. Empty if it has none. */
static Bytes cut_core_kind(Bytes *name)
{
    bool is_core = bytes_starts_with(*name, "cpu_") || bytes_starts_with(*name, "armv") ||
                   bytes_starts_with(*name, "apple_");
    return is_core && bytes_contains(*name, "/") ? bytes_cut(name, '/') : (Bytes){0};
}

Bytes sampled_event_shared_name(Arena *arena, const Model *model, RowId event)
{
    Bytes whole = model_text(model, perf_event_name(model, event)), name = whole;
    Bytes kind = cut_core_kind(&name);
    for (RowId row = 0; kind.len && row < perf_event_row_count(model); row++) {
        Bytes other = model_text(model, perf_event_name(model, row));
        Bytes other_kind = cut_core_kind(&other);
        if (other_kind.len && !bytes_equal(other_kind, kind) && bytes_equal(other, name)) {
            Bytes counter = bytes_cut(&name, '/');
            return bytes_of(arena_printf(arena, "%.*s%s%.*s", BYTES_ARG(counter),
                                         name.len ? ":" : "", BYTES_ARG(name)));
        }
    }
    return whole;
}

Bytes sampled_event_timebase(const Model *model, RowId event)
{
    PerfEventRow row = perf_event_row(model, event);
    Bytes name = model_text(model, row.name), unit = model_text(model, row.unit);
    if (row.stated_unit.index)
        return model_text(model, row.stated_unit);
    if (!bytes_is(unit, units_name(UNIT_COUNT)))
        return unit;
    if (bytes_contains(name, "-clock"))
        return BYTES("ns");
    if (bytes_contains(name, "instructions") && !bytes_contains(name, "branch"))
        return BYTES("instructions");
    if (bytes_contains(name, "cycles") && !bytes_contains(name, "stalled"))
        return BYTES("cycles");
    return row.kind == EVENT_ON_CPU || bytes_starts_with(name, "raw") ? BYTES("") : unit;
}

bool sampled_event_profiles_cpu(const Model *model, RowId event)
{
    Bytes timebase = sampled_event_timebase(model, event);
    return perf_event_kind(model, event) != EVENT_OFF_CPU &&
           (timebase.len == 0 || bytes_is(timebase, "ns") || bytes_is(timebase, "cycles") ||
            bytes_is(timebase, "instructions"));
}

void sampled_event_set_lost(Model *model, RowId event, int64_t count)
{
    if (count <= 0)
        return;
    perf_event_set_lost_samples(model, event, count);
    stats_add(model, &stat_lost, count);
}
