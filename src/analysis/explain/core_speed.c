#include "analysis/explain/core_speed.h"

#include <math.h>

#include "analysis/facts/cores.h"
#include "analysis/math/ranking.h"

#define CAPPED_BELOW 0.8 /* Of the top frequency. */
#define SLOW_BELOW 0.6   /* Of the thread's usual speed. */
#define USUAL_SHARE 0.5  /* The usual speed is the one reached for this much of its time. */

enum { MOST_STATES_SAMPLED = 4096 };

/* Where the last searches of a core's counters ended. */
typedef struct {
    size_t frequency, limit;
} Positions;

struct CoreSpeeds {
    Lookup *lookup;
    const Cores *cores;
    Positions *positions;
    IntMap usual_speeds; /* By utid. */
};

CoreSpeeds *core_speeds_new(Lookup *lookup)
{
    const Cores *cores = cores_of(lookup->model);
    CoreSpeeds *speeds = ARENA_NEW(lookup->arena, CoreSpeeds);
    *speeds = (CoreSpeeds){.lookup = lookup,
                           .cores = cores,
                           .positions = ARENA_ARRAY(lookup->arena, Positions, cores->len)};
    return speeds;
}

/* Zero before the first value. Lowers `*until` to the next change. */
static double value_at(const Model *model, RowSpan counters, size_t *position, int64_t ts,
                       int64_t *until)
{
    size_t count = lookup_count_from(counter_table(model), counters, ts, position);
    if (count < counters.len)
        *until = MIN_OF(*until, counter_ts(model, counters.rows[count]));
    double value = count ? counter_value(model, counters.rows[count - 1]) : 0;
    return value > 0 && value < INT32_MAX ? value : 0;
}

static const Core *core_of(const CoreSpeeds *speeds, int64_t cpu)
{
    return (uint64_t)cpu < speeds->cores->len ? &speeds->cores->items[cpu] : NULL;
}

static uint64_t measure_usual_speed(const CoreSpeeds *speeds, Utid utid, Arena *scratch)
{
    const Model *model = speeds->lookup->model;
    const Table *table = lookup_state_table(speeds->lookup);
    RowSpan states = lookup_states(speeds->lookup, utid);
    Ranking runs = {0}; /* Speeds, each under its state. */
    double total = 0;
    /* An odd step meets every kind of state, although they alternate. */
    for (size_t i = 0; i < states.len; i += (states.len / MOST_STATES_SAMPLED) * 6 + 1) {
        ClosedStateRow state = sonde_thread_state_row(table, states.rows[i]);
        const Core *core = core_of(speeds, state.cpu);
        int64_t until = INT64_MAX;
        double khz = core ? value_at(model, core->frequencies,
                                     &speeds->positions[state.cpu].frequency, state.ts, &until)
                          : 0;
        if (!core || khz == 0 || state.dur <= 0)
            continue;
        VEC_PUSH(scratch, &runs, (Ranked){states.rows[i], llround(khz * core->work_per_cycle)});
        total += (double)state.dur;
    }
    ranking_sort(&runs);
    double covered = 0;
    for (size_t i = 0; i < runs.len; i++) {
        covered += (double)sonde_thread_state_dur(table, runs.items[i].id);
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
    const Core *core = core_of(speeds, cpu);
    double khz = core ? value_at(model, core->frequencies, &speeds->positions[cpu].frequency, ts,
                                 &verdict.until)
                      : 0;
    if (!core || khz == 0)
        return verdict;

    verdict.khz = (int64_t)khz;
    double limit = value_at(model, core->limits, &speeds->positions[cpu].limit, ts, &verdict.until);
    verdict.is_capped = limit > 0 && khz >= limit && limit < core->top_khz * CAPPED_BELOW;
    double speed = khz * core->work_per_cycle, usual = usual_speed(speeds, utid);
    if (verdict.is_capped)
        verdict.lost_share = 1 - khz / core->top_khz;
    else if (speed < usual * SLOW_BELOW)
        verdict.lost_share = 1 - speed / usual;
    return verdict;
}
