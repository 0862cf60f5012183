/* A rail's counter is its energy since boot, in microwatt-seconds. */
#include "analysis/power/energy.h"
#include "analysis/trace/lookup.h"
#include "base/clock.h"
#include "model/args.h"

#define MICRO 1e-6
/* No rail of a phone delivers this much, so a counter that says so has jumped. */
#define MOST_WATTS 100.0

/* Rails that draw their power through another, which therefore counts it too. */
static const struct {
    const char *part, *whole;
} nested[] = {{"ldo.main.a.display", "ldo.main.a"}};

typedef struct {
    Rail rail;
    RowList readings;
} Meter;

typedef VEC(Meter) Meters;

static StrId track_detail(const Model *model, RowId track, const char *key)
{
    Arg arg;
    bool has =
        args_find(model, track_source_arg_set_id(model, track), model_find(model, key), &arg);
    return has && arg.type == ARG_TEXT ? arg.text : NO_STR;
}

/* Two sessions in one file read the same counter, each onto a track of its own. */
static Meters gather(Lookup *lookup)
{
    const Model *model = lookup->model;
    StrId type = model_find(model, "power_rails");
    Meters meters = {0};
    IntMap positions = {0};
    for (RowId track = 0; type.index && track < track_row_count(model); track++) {
        if (!str_same(track_type(model, track), type))
            continue;
        StrId raw_name = track_detail(model, track, "raw_name");
        size_t at = intmap_get(&positions, raw_name.index, meters.len);
        if (at >= meters.len) {
            Rail rail = {.name = model_text(model, track_name(model, track)),
                         .raw_name = model_text(model, raw_name),
                         .subsystem =
                             model_text(model, track_detail(model, track, "subsystem_name"))};
            if (!bytes_eat(&rail.name, "power.rails."))
                rail.name = rail.raw_name.len ? rail.raw_name : rail.name;
            intmap_put(lookup->arena, &positions, raw_name.index, at);
            VEC_PUSH(lookup->arena, &meters, (Meter){.rail = rail});
        }
        RowSpan readings = lookup_counters(lookup, track);
        for (size_t i = 0; i < readings.len; i++)
            VEC_PUSH(lookup->arena, &meters.items[at].readings, readings.rows[i]);
    }
    return meters;
}

/* False if no two readings can be compared. */
static bool measure(const Model *model, Meter *meter)
{
    VEC_SORT(&meter->readings, lookup_compare_rows);
    const RowId *rows = meter->readings.items;
    Rail *rail = &meter->rail;
    int64_t measured = 0;
    double joules = 0;
    for (size_t i = 1, last = 0; i < meter->readings.len; i++) {
        double before = counter_value(model, rows[last]), now = counter_value(model, rows[i]);
        if (now == 0 && before > 0)
            continue; /* A failed reading. After a true reset, the next is lower too. */
        TimeSpan between = {counter_ts(model, rows[last]), counter_ts(model, rows[i])};
        double seconds = (double)MAX_OF(span_length(between), NS_PER_MS) / NS_PER_SECOND;
        if (now >= before && (now - before) * MICRO <= MOST_WATTS * seconds) {
            joules += (now - before) * MICRO;
            measured = wrapping_add(measured, span_length(between));
        }
        rail->span = (TimeSpan){counter_ts(model, rows[0]), between.end};
        last = i;
    }
    if (measured <= 0)
        return false;
    rail->gaps = span_length(rail->span) - measured;
    rail->watts = joules * NS_PER_SECOND / (double)measured;
    rail->joules = joules + rail->watts * (double)rail->gaps / NS_PER_SECOND;
    return true;
}

static int compare_rails(const void *left, const void *right)
{
    const Rail *a = left, *b = right;
    return a->joules != b->joules ? COMPARE(b->joules, a->joules)
                                  : bytes_compare(a->raw_name, b->raw_name);
}

static void mark_parts(Energy *energy, const char *part, const char *whole)
{
    bool has_whole = false;
    for (size_t i = 0; i < energy->rails.len; i++)
        has_whole |= bytes_is(energy->rails.items[i].name, whole);
    for (size_t i = 0; has_whole && i < energy->rails.len; i++)
        if (bytes_is(energy->rails.items[i].name, part))
            energy->rails.items[i].part_of = bytes_of(whole);
}

void energy_measure_rails(Arena *arena, Arena *scratch, const Model *model, Energy *energy)
{
    Meters meters = gather(lookup_new(scratch, model));
    for (size_t i = 0; i < meters.len; i++)
        if (measure(model, &meters.items[i]))
            VEC_PUSH(arena, &energy->rails, meters.items[i].rail);
    VEC_SORT(&energy->rails, compare_rails);
    for (size_t i = 0; i < COUNT_OF(nested); i++)
        mark_parts(energy, nested[i].part, nested[i].whole);
    for (size_t i = 0; i < energy->rails.len; i++) {
        const Rail *rail = &energy->rails.items[i];
        energy->joules += rail->part_of.ptr ? 0 : rail->joules;
        energy->watts += rail->part_of.ptr ? 0 : rail->watts;
    }
}
