#include <math.h>

#include "analysis/derived.h"
#include "analysis/facts/cores.h"
#include "model/schema_trace.h"

// clang-format off
#define CORE_COLUMNS(X, T) \
    X(T, cpu,      Int,  COL_SORTED,   "Its number") \
    X(T, class,    Text, COL_NULLABLE, "little, middle or big; null if all are alike, or the trace cannot tell") \
    X(T, capacity, Int,  COL_NULLABLE, "Relative speed, up to 1024") \
    X(T, top_khz,  Int,  COL_NULLABLE, "The highest frequency or limit in the trace")
// clang-format on

TABLE_DECLARE(sonde_core, CoreRow, CORE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_core, CORE_COLUMNS, "Each CPU, and its class")

#define ALIKE_WITHIN 1.05 /* Desktop processors favour a few cores by less than this. */

enum { FULL_CAPACITY = 1024, MOST_CLUSTERS = 5 };

const char *cores_class_name(CoreClass class)
{
    static const char *const names[] = {NULL, "little", "middle", "big"};
    return names[class];
}

static void find_counters(Arena *arena, const Model *model, Cores *cores)
{
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes type = model_text(model, track_type(model, track));
        int64_t cpu = track_cpu(model, track);
        bool is_frequency = bytes_is(type, "cpu_frequency");
        if (cpu < 0 || cpu >= CORES_MOST ||
            (!is_frequency && !bytes_is(type, "cpu_max_frequency_limit")))
            continue;
        VEC_EXTEND_TO(arena, cores, (size_t)cpu + 1);
        Core *core = &cores->items[cpu];
        RowSpan counters =
            index_find(derived_index(model, counter_table(model), counter_column_track_id), track);
        *(is_frequency ? &core->frequencies : &core->limits) = counters;
        for (size_t i = 0; i < counters.len; i++)
            if (counter_value(model, counters.rows[i]) < INT32_MAX)
                core->top_khz = fmax(core->top_khz, counter_value(model, counters.rows[i]));
    }
}

static int64_t capacity_of(const Model *model, size_t cpu)
{
    return cpu < cpu_row_count(model) ? cpu_capacity(model, (RowId)cpu) : CELL_NULL;
}

/* A phone numbers its cores from the slowest cluster to the fastest. Frequencies that follow that
 * pattern stand in for capacities; any others may only show which cores happened to be busy. */
static bool frequencies_show_clusters(const Cores *cores)
{
    size_t clusters = 0;
    double last = 0;
    for (size_t cpu = 0; cpu < cores->len; cpu++) {
        double top = cores->items[cpu].top_khz;
        if (top <= 0 || top < last)
            return false;
        clusters += top > last;
        last = top;
    }
    return clusters <= MOST_CLUSTERS && clusters < cores->len;
}

static void classify(Cores *cores, const double *speeds)
{
    double slowest = INFINITY, fastest = 0;
    for (size_t cpu = 0; cpu < cores->len; cpu++) {
        slowest = fmin(slowest, speeds[cpu]);
        fastest = fmax(fastest, speeds[cpu]);
    }
    for (size_t cpu = 0; cpu < cores->len && fastest > slowest * ALIKE_WITHIN; cpu++)
        cores->items[cpu].class = speeds[cpu] <= slowest * ALIKE_WITHIN   ? CORE_LITTLE
                                  : speeds[cpu] * ALIKE_WITHIN >= fastest ? CORE_BIG
                                                                          : CORE_MIDDLE;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    Cores *cores = ARENA_NEW(build->arena, Cores);
    VEC_EXTEND_TO(build->arena, cores, MIN_OF(cpu_row_count(model), (RowId)CORES_MOST));
    find_counters(build->arena, model, cores);

    /* A capacity is a core's speed at its top frequency. It helps only if all cores have one. */
    bool has_capacities = true;
    double top_khz = 0;
    for (size_t cpu = 0; cpu < cores->len; cpu++) {
        has_capacities = has_capacities && capacity_of(model, cpu) > 0;
        top_khz = fmax(top_khz, cores->items[cpu].top_khz);
    }
    double *speeds = ARENA_ARRAY(build->scratch, double, cores->len);
    for (size_t cpu = 0; cpu < cores->len; cpu++) {
        Core *core = &cores->items[cpu];
        speeds[cpu] = has_capacities ? (double)capacity_of(model, cpu) : core->top_khz;
        core->work_per_cycle = has_capacities && core->top_khz > 0
                                   ? speeds[cpu] / FULL_CAPACITY * top_khz / core->top_khz
                                   : 0;
    }
    if (has_capacities || frequencies_show_clusters(cores))
        classify(cores, speeds);

    StrPool *strings = derived_own_strings(build);
    for (size_t cpu = 0; cpu < cores->len; cpu++) {
        const Core *core = &cores->items[cpu];
        CoreRow row = {.cpu = (int64_t)cpu,
                       .class = strpool_intern_cstring(strings, cores_class_name(core->class)),
                       .capacity = capacity_of(model, cpu),
                       .top_khz = core->top_khz > 0 ? (int64_t)core->top_khz : CELL_NULL};
        sonde_core_append(build->result.tables[0], &row);
    }
    build->result.value = cores;
    return true;
}

const Derivation cores_derived = {
    .build = derive, .specs = {&sonde_core_spec}, .module = FACTS_MODULE};
