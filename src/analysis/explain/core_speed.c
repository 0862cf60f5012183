#include "analysis/explain/core_speed.h"

#include <math.h>

#include "analysis/math/ranking.h"
#include "analysis/trace/cpu_time.h"

#define CAPPED_BELOW 0.8 /* Of the top frequency. */
#define SLOW_BELOW 0.6   /* Of the thread's usual speed. */
#define USUAL_SHARE 0.5  /* The usual speed is the one reached for this much of its time. */

enum { MOST_STATES_SAMPLED = 4096, FULL_CAPACITY = 1024 };

typedef struct {
    RowSpan rows;
    size_t position; /* Where the last search ended. */
} Series;

typedef struct {
    Series frequencies, limits;
    double top_khz;
    double work_per_cycle; /* Relative to the other cores. */
} Core;

struct CoreSpeeds {
    Lookup *lookup;
    VEC(Core) cores;
    IntMap usual_speeds; /* By utid. */
};

static double highest_value(const Model *model, RowSpan counters)
{
    double highest = 0;
    for (size_t i = 0; i < counters.len; i++)
        highest = fmax(highest, counter_value(model, counters.rows[i]));
    return highest;
}

static void find_counters(CoreSpeeds *speeds)
{
    Lookup *lookup = speeds->lookup;
    const Model *model = lookup->model;
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes type = model_text(model, track_type(model, track));
        int64_t cpu = track_cpu(model, track);
        bool is_frequency = bytes_is(type, "cpu_frequency");
        if (cpu < 0 || cpu >= CPU_TIME_MAX_CPUS ||
            (!is_frequency && !bytes_is(type, "cpu_max_frequency_limit")))
            continue;
        VEC_EXTEND_TO(lookup->arena, &speeds->cores, (size_t)cpu + 1);
        Core *core = &speeds->cores.items[cpu];
        RowSpan counters = lookup_counters(lookup, track);
        (is_frequency ? &core->frequencies : &core->limits)->rows = counters;
        core->top_khz = fmax(core->top_khz, highest_value(model, counters));
    }
}

CoreSpeeds *core_speeds_new(Lookup *lookup)
{
    const Model *model = lookup->model;
    CoreSpeeds *speeds = ARENA_NEW(lookup->arena, CoreSpeeds);
    speeds->lookup = lookup;
    find_counters(speeds);

    /* A capacity is a core's speed at its top frequency. It helps only if all cores have one. */
    bool has_capacities = cpu_row_count(model) >= speeds->cores.len;
    double top_khz = 0;
    for (RowId cpu = 0; cpu < speeds->cores.len; cpu++) {
        has_capacities = has_capacities && cpu_capacity(model, cpu) > 0;
        top_khz = fmax(top_khz, speeds->cores.items[cpu].top_khz);
    }
    for (RowId cpu = 0; cpu < speeds->cores.len; cpu++) {
        Core *core = &speeds->cores.items[cpu];
        core->work_per_cycle = 1;
        if (has_capacities && core->top_khz > 0)
            core->work_per_cycle =
                (double)cpu_capacity(model, cpu) / FULL_CAPACITY * top_khz / core->top_khz;
    }
    return speeds;
}

/* Zero before the first value. Lowers `*until` to the next change. */
static double value_at(const Model *model, Series *series, int64_t ts, int64_t *until)
{
    RowSpan counters = series->rows;
    size_t count = lookup_count_from(counter_table(model), counters, ts, &series->position);
    if (count < counters.len)
        *until = MIN_OF(*until, counter_ts(model, counters.rows[count]));
    double value = count ? counter_value(model, counters.rows[count - 1]) : 0;
    return value > 0 && value < INT32_MAX ? value : 0;
}

static Core *core_of(const CoreSpeeds *speeds, int64_t cpu)
{
    return (uint64_t)cpu < speeds->cores.len ? &speeds->cores.items[cpu] : NULL;
}

static uint64_t measure_usual_speed(const CoreSpeeds *speeds, Utid utid, Arena *scratch)
{
    const Model *model = speeds->lookup->model;
    RowSpan states = lookup_states(speeds->lookup, utid);
    Ranking runs = {0}; /* Speeds, each under its state. */
    double total = 0;
    /* An odd step meets every kind of state, although they alternate. */
    for (size_t i = 0; i < states.len; i += (states.len / MOST_STATES_SAMPLED) * 6 + 1) {
        ThreadStateRow state = thread_state_row(model, states.rows[i]);
        Core *core = core_of(speeds, state.cpu);
        int64_t until = INT64_MAX;
        double khz = core ? value_at(model, &core->frequencies, state.ts, &until) : 0;
        if (!core || khz == 0 || state.dur <= 0)
            continue;
        VEC_PUSH(scratch, &runs, (Ranked){states.rows[i], llround(khz * core->work_per_cycle)});
        total += (double)state.dur;
    }
    ranking_sort(&runs);
    double covered = 0;
    for (size_t i = 0; i < runs.len; i++) {
        covered += (double)thread_state_dur(model, runs.items[i].id);
        if (covered >= total * USUAL_SHARE)
            return (uint64_t)runs.items[i].amount;
    }
    return 0;
}

static double usual_speed(CoreSpeeds *speeds, Utid utid)
{
    bool added;
    uint64_t *speed = intmap_slot(speeds->lookup->arena, &speeds->usual_speeds, utid, &added);
    if (added) {
        Arena *scratch = arena_new(speeds->lookup->arena);
        *speed = measure_usual_speed(speeds, utid, scratch);
        arena_free(scratch);
    }
    return (double)*speed;
}

CoreVerdict core_speeds_judge(CoreSpeeds *speeds, Utid utid, int64_t cpu, int64_t ts)
{
    const Model *model = speeds->lookup->model;
    CoreVerdict verdict = {.until = INT64_MAX};
    Core *core = core_of(speeds, cpu);
    double khz = core ? value_at(model, &core->frequencies, ts, &verdict.until) : 0;
    if (!core || khz == 0)
        return verdict;

    verdict.khz = (int64_t)khz;
    double limit = value_at(model, &core->limits, ts, &verdict.until);
    verdict.is_capped = limit > 0 && khz >= limit && limit < core->top_khz * CAPPED_BELOW;
    double speed = khz * core->work_per_cycle, usual = usual_speed(speeds, utid);
    if (verdict.is_capped)
        verdict.lost_share = 1 - khz / core->top_khz;
    else if (speed < usual * SLOW_BELOW)
        verdict.lost_share = 1 - speed / usual;
    return verdict;
}
