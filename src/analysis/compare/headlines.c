#include "analysis/compare/headlines.h"

#include "analysis/compare/directions.h"
#include "base/clock.h"
#include "codec/wildcard.h"

#define MS ((double)NS_PER_MS)
#define KIB 1024.0
#define KIND(name) (1u << FIGURE_##name)
#define BENCHMARKS_LAUNCH "*timeTo*Display*"
#define TRACES_LAUNCH "*: time to * display"

typedef struct {
    FigureKind kind;
    const char *name; /* * and ? match. */
    Unit unit;
    double floor;
    uint32_t parts; /* The kinds that explain it. */
} Headline;

/* A line here makes a figure a headline, and the first that matches counts. docs/diff.md lists
 * them. */
static const Headline HEADLINES[] = {
    {FIGURE_BENCHMARK, BENCHMARKS_LAUNCH, UNIT_NS, 10 * MS},
    {FIGURE_BENCHMARK, "*frame*Ms p*", UNIT_NS, 0.5 * MS},
    {FIGURE_BENCHMARK, "*", UNIT_NS, 0},
    {FIGURE_BENCHMARK, "*", UNIT_BYTES, 256 * KIB},
    {FIGURE_BENCHMARK, "*Count", UNIT_COUNT, 1},
    {FIGURE_BENCHMARK, "*Percent", UNIT_COUNT, 1},
    {FIGURE_BENCHMARK, "*", UNIT_COUNT, 0},
    {FIGURE_STARTUP, TRACES_LAUNCH, UNIT_NS, 10 * MS, KIND(STARTUP_SLICE)},
    {FIGURE_FRAMES, "frame time *", UNIT_NS, 0.5 * MS, KIND(SLICE_SELF)},
    {FIGURE_FRAMES, "late frames", UNIT_COUNT, 3},
    {FIGURE_ENERGY, "*", UNIT_JOULES, 0.1, KIND(RAIL)},
    {FIGURE_ENERGY, "*", UNIT_AMPERE_HOURS, 0.001},
    {FIGURE_ENERGY, "*", UNIT_NS, 1000 * MS, KIND(WAKELOCK)},
    {FIGURE_CPU, "*", UNIT_NS, 10 * MS, KIND(FUNCTION_SELF) | KIND(THREAD)},
    {FIGURE_CPU, "*", UNIT_BYTES, 256 * KIB, KIND(FUNCTION_SELF)},
    {FIGURE_CPU, "*", UNIT_COUNT, 10, KIND(FUNCTION_SELF)},
    {FIGURE_MEMORY, "*RSS*", UNIT_BYTES, 1024 * KIB},
    {FIGURE_MEMORY, "reachable Java heap", UNIT_BYTES, 256 * KIB,
     KIND(JAVA_CLASS) | KIND(JAVA_PATH)},
    {FIGURE_MEMORY, "leaked objects*", UNIT_COUNT, 1},
    {FIGURE_MEMORY, "*", UNIT_BYTES, 256 * KIB, KIND(HEAP_STACK) | KIND(MAPPING)},
};

static const Headline *find(const Figure *figure)
{
    Bytes name =
        figure->kind == FIGURE_BENCHMARK ? directions_metric_of(figure->name) : figure->name;
    for (size_t i = 0; i < COUNT_OF(HEADLINES); i++)
        if (HEADLINES[i].kind == figure->kind && HEADLINES[i].unit == figure->unit &&
            wildcard_match(bytes_of(HEADLINES[i].name), name))
            return &HEADLINES[i];
    return NULL;
}

bool headline_is(const Figure *figure)
{
    return find(figure) != NULL;
}

bool headline_names_launch_time(Bytes name)
{
    return wildcard_match(BYTES(TRACES_LAUNCH), name) ||
           wildcard_match(BYTES(BENCHMARKS_LAUNCH), directions_metric_of(name));
}

double headline_floor(const Figure *figure)
{
    const Headline *headline = find(figure);
    return headline ? headline->floor : 0;
}

bool headline_is_explained_by(const Figure *headline, const Figure *part)
{
    const Headline *found = find(headline);
    return found && (found->parts >> part->kind & 1) && part->unit == headline->unit &&
           (headline->measure.len == 0 || bytes_equal(headline->measure, part->measure));
}
