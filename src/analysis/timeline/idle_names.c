#include "analysis/timeline/idle_names.h"

#include "base/clock.h"
#include "base/intmap.h"
#include "base/vec.h"
#include "model/args.h"
#include "model/schema_trace.h"

/* The share of their time that a number and a name must have in common, and that no rival may. */
#define CLEAR_FIT 0.8
#define RIVAL_FIT 0.5

typedef struct {
    const char *name;
    double last_total, ns;
    double shared_ns[IDLE_MOST_STATES]; /* With each number. */
} PolledState;

typedef struct {
    RowId events_track; /* Or NO_ROW. */
    size_t polled_count;
    PolledState polled[IDLE_MOST_STATES];

    int64_t first_event, last_event, last_poll; /* INT64_MAX until there is one. */
    double state;
    bool is_comparing; /* The events cover all the time between the last two polls. */
    /* By number: since the last poll, between the last two, and in all that were compared. */
    double open_ns[IDLE_MOST_STATES], closed_ns[IDLE_MOST_STATES], ns[IDLE_MOST_STATES];
} Cpu;

typedef struct {
    Cpu *cpu;            /* NULL for a track of something else. */
    PolledState *polled; /* NULL for the events. */
} Use;

/* The kernel, too, adds a stay to its total only when the stay ends. */
static void take_event(Cpu *cpu, int64_t ts, double state)
{
    if (cpu->state >= 0 && cpu->state < IDLE_MOST_STATES)
        cpu->open_ns[(size_t)cpu->state] += (double)ts - (double)cpu->last_event;
    cpu->first_event = MIN_OF(cpu->first_event, ts);
    cpu->last_event = ts;
    cpu->state = state;
}

static void take_poll(Cpu *cpu, PolledState *polled, int64_t ts, double total)
{
    if (ts != cpu->last_poll) {
        cpu->is_comparing = cpu->last_poll != INT64_MAX && cpu->first_event <= cpu->last_poll;
        cpu->last_poll = ts;
        for (size_t state = 0; state < IDLE_MOST_STATES; state++) {
            cpu->closed_ns[state] = cpu->open_ns[state];
            cpu->ns[state] += cpu->is_comparing ? cpu->open_ns[state] : 0;
            cpu->open_ns[state] = 0;
        }
    }
    double ns = (total - polled->last_total) * NS_PER_US;
    polled->last_total = total;
    if (!cpu->is_comparing || ns < 0)
        return;
    polled->ns += ns;
    for (size_t state = 0; state < IDLE_MOST_STATES; state++)
        polled->shared_ns[state] += MIN_OF(ns, cpu->closed_ns[state]);
}

static double fit(const Cpu *cpu, size_t state, size_t index)
{
    const PolledState *polled = &cpu->polled[index];
    return polled->shared_ns[state] / MAX_OF(MAX_OF(polled->ns, cpu->ns[state]), 1);
}

static bool fits_alone(const Cpu *cpu, size_t state, size_t index)
{
    for (size_t other = 0; other < IDLE_MOST_STATES; other++)
        if ((other != state && fit(cpu, other, index) > RIVAL_FIT) ||
            (other != index && fit(cpu, state, other) > RIVAL_FIT))
            return false;
    return fit(cpu, state, index) >= CLEAR_FIT;
}

static const IdleNames *choose_names(Arena *arena, const Cpu *cpu)
{
    IdleNames *names = ARENA_NEW(arena, IdleNames);
    for (size_t state = 0; state < IDLE_MOST_STATES; state++)
        for (size_t index = 0; index < cpu->polled_count; index++)
            if (fits_alone(cpu, state, index))
                names->of_state[state] = cpu->polled[index].name;
    return names;
}

typedef VEC(Cpu *) Cpus;

/* Returns the CPUs that were polled. */
static Cpus find_tracks(Arena *scratch, const Model *model, Use *uses)
{
    Cpus cpus = {0};
    IntMap indexes = {0};
    StrId polls = model_find(model, "cpu_idle_state"), events = model_find(model, "cpu_idle"),
          key = model_find(model, "state");
    for (RowId id = 0; polls.index && id < track_row_count(model); id++) {
        Arg name;
        if (track_type(model, id).index != polls.index ||
            !args_find(model, track_dimension_arg_set_id(model, id), key, &name) ||
            name.type != ARG_TEXT)
            continue;
        uint64_t index = intmap_get(&indexes, (uint64_t)track_cpu(model, id), cpus.len);
        if (index >= cpus.len) {
            index = cpus.len;
            intmap_put(scratch, &indexes, (uint64_t)track_cpu(model, id), index);
            VEC_PUSH(scratch, &cpus, ARENA_NEW(scratch, Cpu));
            *VEC_LAST(&cpus) = (Cpu){.events_track = NO_ROW,
                                     .first_event = INT64_MAX,
                                     .last_event = INT64_MAX,
                                     .last_poll = INT64_MAX,
                                     .state = -1};
        }
        Cpu *cpu = cpus.items[index];
        if (cpu->polled_count == IDLE_MOST_STATES)
            continue;
        uses[id] = (Use){.cpu = cpu, .polled = &cpu->polled[cpu->polled_count++]};
        uses[id].polled->name = model_cstring(model, name.text);
    }
    for (RowId id = 0; cpus.len && id < track_row_count(model); id++) {
        const uint64_t *index = intmap_find(&indexes, (uint64_t)track_cpu(model, id));
        if (index && track_type(model, id).index == events.index &&
            cpus.items[*index]->events_track == NO_ROW) {
            uses[id].cpu = cpus.items[*index];
            uses[id].cpu->events_track = id;
        }
    }
    return cpus;
}

const IdleNames *const *idle_names_find(Arena *arena, Arena *scratch, const Model *model)
{
    Use *uses = ARENA_ARRAY(scratch, Use, track_row_count(model));
    Cpus cpus = find_tracks(scratch, model, uses);
    for (RowId row = 0; cpus.len && row < counter_row_count(model); row++) {
        Use use = uses[counter_track_id(model, row)];
        if (use.polled)
            take_poll(use.cpu, use.polled, counter_ts(model, row), counter_value(model, row));
        else if (use.cpu)
            take_event(use.cpu, counter_ts(model, row), counter_value(model, row));
    }
    const IdleNames **names = ARENA_ARRAY(scratch, const IdleNames *, track_row_count(model));
    for (size_t i = 0; i < cpus.len; i++)
        if (cpus.items[i]->events_track != NO_ROW)
            names[cpus.items[i]->events_track] = choose_names(arena, cpus.items[i]);
    return names;
}
