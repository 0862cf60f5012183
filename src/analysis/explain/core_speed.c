#include "analysis/explain/core_speed.h"

#include <math.h>

#include "analysis/facts/cores.h"
#include "analysis/math/quantile.h"
#include "analysis/math/ranking.h"
#include "analysis/math/span_set.h"

#define CAPPED_BELOW 0.8   /* Of the top frequency. */
#define SLOW_BELOW 0.6     /* Of the thread's usual speed. */
#define USUAL_SHARE 0.5    /* The usual speed is the one at which it did this much of its work. */
#define ONE_CLASS_FROM 0.9 /* Of a slice's cycles, for it to count as run on that class. */
#define LIGHT_QUANTILE                                                                             \
    0.25 /* The scheduler sends heavy work to big cores, so compare light work. */
#define LEAST_WORK_PER_CYCLE 0.25

enum {
    MOST_STATES_SAMPLED = 4096,
    MOST_SLICES_SAMPLED = 1024,
    FEWEST_TO_COMPARE = 5,
    CLASS_COUNT = CORE_BIG + 1
};

/* Work per cycle where the trace has neither capacities nor like work to compare. Arm's little
 * cores run instructions in order, and get about half as much done. */
static const double typical_work[CLASS_COUNT] = {
    1, [CORE_LITTLE] = 0.5, [CORE_MIDDLE] = 1, [CORE_BIG] = 1};

/* Where the last searches of a core's counters ended. */
typedef struct {
    size_t frequency, limit;
} Positions;

/* What one thread is used to. */
typedef struct {
    double work_per_cycle[CLASS_COUNT];
    bool has_compared_little;
    double speed;
    CoreClass class;
} Habit;

struct CoreSpeeds {
    Lookup *lookup;
    const Cores *cores;
    Positions *positions;
    IntMap habits; /* By utid. */
    Spans cooling; /* While a cooling device held the CPUs back. */
};

static bool cools_cpus(Bytes name)
{
    return bytes_contains(name, "cpu") || bytes_contains(name, "cluster") ||
           bytes_contains(name, "Processor");
}

static Spans find_cooling(Lookup *lookup)
{
    const Model *model = lookup->model;
    StrId type = model_find(model, "cooling_device_counter");
    Spans cooling = {0};
    for (RowId track = 0; type.index && track < track_row_count(model); track++) {
        if (!str_same(track_type(model, track), type) ||
            !cools_cpus(model_text(model, track_name(model, track))))
            continue;
        RowSpan levels = lookup_counters(lookup, track);
        for (size_t i = 0; i < levels.len; i++)
            if (counter_value(model, levels.rows[i]) > 0)
                VEC_PUSH(lookup->arena, &cooling,
                         (TimeSpan){counter_ts(model, levels.rows[i]),
                                    i + 1 < levels.len ? counter_ts(model, levels.rows[i + 1])
                                                       : INT64_MAX});
    }
    span_set_normalize(&cooling);
    return cooling;
}

CoreSpeeds *core_speeds_new(Lookup *lookup)
{
    const Cores *cores = cores_of(lookup->model);
    CoreSpeeds *speeds = ARENA_NEW(lookup->arena, CoreSpeeds);
    *speeds = (CoreSpeeds){.lookup = lookup,
                           .cores = cores,
                           .positions = ARENA_ARRAY(lookup->arena, Positions, cores->len),
                           .cooling = find_cooling(lookup)};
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

/* Zero for a CPU without a frequency, and for CELL_NULL. */
static double khz_at(const CoreSpeeds *speeds, int64_t cpu, int64_t ts, int64_t *until)
{
    return (uint64_t)cpu < speeds->cores->len
               ? value_at(speeds->lookup->model, speeds->cores->items[cpu].frequencies,
                          &speeds->positions[cpu].frequency, ts, until)
               : 0;
}

/* The class on which the thread did nearly all of the span's work, and the cycles that it took. */
static CoreClass count_cycles(const CoreSpeeds *speeds, RowSpan states, TimeSpan span,
                              double *cycles)
{
    const Table *table = lookup_state_table(speeds->lookup);
    double by_class[CLASS_COUNT] = {0};
    *cycles = 0;
    size_t begun = lookup_count_until(table, states, span.start);
    for (size_t i = begun - (begun > 0);
         i < states.len && sonde_thread_state_ts(table, states.rows[i]) < span.end; i++) {
        ClosedStateRow state = sonde_thread_state_row(table, states.rows[i]);
        TimeSpan run = span_overlap(span, (TimeSpan){state.ts, wrapping_add(state.ts, state.dur)});
        for (int64_t until; run.start < run.end && (uint64_t)state.cpu < speeds->cores->len;
             run.start = until) {
            until = run.end;
            double khz = khz_at(speeds, state.cpu, run.start, &until);
            double part = khz * (double)span_length((TimeSpan){run.start, until});
            by_class[speeds->cores->items[state.cpu].class] += part;
            *cycles += part;
        }
    }
    for (CoreClass class = CORE_LITTLE; class <= CORE_BIG; class ++)
        if (by_class[class] > *cycles * ONE_CLASS_FROM)
            return class;
    return CORE_UNCLASSED;
}

/* Compares the cycles that the thread's part of a frame takes on each class. */
static void compare_classes(const CoreSpeeds *speeds, Utid utid, Arena *scratch, Habit *habit)
{
    Lookup *lookup = speeds->lookup;
    RowSpan slices = lookup_thread_slices(lookup, utid), states = lookup_states(lookup, utid);
    Numbers cycles[CLASS_COUNT] = {0};
    for (size_t i = 0, taken = 0; i < slices.len && taken < MOST_SLICES_SAMPLED; i++) {
        SliceRole role = lookup_meaning(lookup, slices.rows[i])->role;
        if ((role != ROLE_DO_FRAME && role != ROLE_DRAW_FRAME) ||
            slice_dur(lookup->model, slices.rows[i]) <= 0)
            continue;
        double count;
        CoreClass class =
            count_cycles(speeds, states, lookup_slice_span(lookup, slices.rows[i]), &count);
        VEC_PUSH(scratch, &cycles[class], count);
        taken++;
    }
    memcpy(habit->work_per_cycle, typical_work, sizeof typical_work);
    double best = 0;
    for (CoreClass class = CORE_BIG; class >= CORE_LITTLE; class --) {
        if (cycles[class].len < FEWEST_TO_COMPARE)
            continue;
        quantile_sort(&cycles[class]);
        double needed = quantile_of_sorted(&cycles[class], LIGHT_QUANTILE);
        habit->has_compared_little = best > 0 && class == CORE_LITTLE;
        if (best > 0)
            habit->work_per_cycle[class] = fmax(fmin(best / needed, 1), LEAST_WORK_PER_CYCLE);
        else
            best = needed;
    }
}

static double speed_of(const Habit *habit, const Core *core, double khz)
{
    return khz *
           (core->work_per_cycle > 0 ? core->work_per_cycle : habit->work_per_cycle[core->class]);
}

static void find_usual_speed(const CoreSpeeds *speeds, Utid utid, Arena *scratch, Habit *habit)
{
    const Table *table = lookup_state_table(speeds->lookup);
    RowSpan states = lookup_states(speeds->lookup, utid);
    Ranking runs = {0}; /* Speeds, each under its state. */
    double total = 0;
    /* An odd step meets every kind of state, although they alternate. */
    for (size_t i = 0; i < states.len; i += (states.len / MOST_STATES_SAMPLED) * 6 + 1) {
        ClosedStateRow state = sonde_thread_state_row(table, states.rows[i]);
        int64_t until = INT64_MAX;
        double khz = khz_at(speeds, state.cpu, state.ts, &until);
        if (khz == 0 || state.dur <= 0)
            continue;
        Ranked run = {states.rows[i],
                      llround(speed_of(habit, &speeds->cores->items[state.cpu], khz))};
        VEC_PUSH(scratch, &runs, run);
        total += (double)state.dur * (double)run.amount;
    }
    ranking_sort(&runs);
    double covered = 0;
    for (size_t i = 0; i < runs.len && covered < total * USUAL_SHARE; i++) {
        Ranked run = runs.items[i];
        covered += (double)sonde_thread_state_dur(table, run.id) * (double)run.amount;
        habit->speed = (double)run.amount;
        habit->class = speeds->cores->items[sonde_thread_state_cpu(table, run.id)].class;
    }
}

static const Habit *habit_of(CoreSpeeds *speeds, Utid utid)
{
    Arena *arena = speeds->lookup->arena;
    Habit *habit = (Habit *)(uintptr_t)intmap_get(&speeds->habits, utid, 0);
    if (habit)
        return habit;
    habit = ARENA_NEW(arena, Habit);
    Arena *scratch = arena_new(arena);
    compare_classes(speeds, utid, scratch, habit);
    find_usual_speed(speeds, utid, scratch, habit);
    arena_free(scratch);
    intmap_put(arena, &speeds->habits, utid, (uintptr_t)habit);
    return habit;
}

CoreVerdict core_speeds_at(CoreSpeeds *speeds, Utid utid, int64_t cpu, int64_t ts)
{
    CoreVerdict verdict = {.until = INT64_MAX};
    double khz = khz_at(speeds, cpu, ts, &verdict.until);
    if (khz == 0)
        return verdict;

    const Core *core = &speeds->cores->items[cpu];
    const Habit *habit = habit_of(speeds, utid);
    double limit = value_at(speeds->lookup->model, core->limits, &speeds->positions[cpu].limit, ts,
                            &verdict.until);
    double speed = speed_of(habit, core, khz);
    verdict.khz = (int64_t)khz;
    if (limit > 0 && khz >= limit && limit < core->top_khz * CAPPED_BELOW) {
        verdict.slowness = span_set_holds(speeds->cooling, ts) ? SLOW_THERMAL : SLOW_CAPPED;
        verdict.lost_share = 1 - khz / core->top_khz;
    } else if (speed < habit->speed * SLOW_BELOW) {
        verdict.slowness = core->class < habit->class                          ? SLOW_LITTLE_CORE
                           : limit == 0 && span_set_holds(speeds->cooling, ts) ? SLOW_THERMAL
                                                                               : SLOW_RAMP;
        verdict.lost_share = 1 - speed / habit->speed;
        verdict.is_assumed = core->class == CORE_LITTLE && habit->class != CORE_LITTLE &&
                             core->work_per_cycle == 0 && !habit->has_compared_little;
    }
    return verdict;
}
