#include "model/sampled_event.h"

#include "base/units.h"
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
    {"samples", UNIT_COUNT, EVENT_ON_CPU},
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

void sampled_event_set_lost(Model *model, RowId event, int64_t count)
{
    if (count <= 0)
        return;
    perf_event_set_lost_samples(model, event, count);
    stats_add(model, &stat_lost, count);
}
