#include "record/bench/set_figures.h"

#include <math.h>

#include "analysis/compare/headlines.h"
#include "analysis/facts/outcome.h"
#include "analysis/math/quantile.h"
#include "analysis/math/statistics.h"
#include "base/clock.h"

#define WALL_TIME "wall time"
#define CPU_TIME "CPU time"
#define MISS_CHANCE 0.05

/* The headlines' own floors suit an app, and would hide a short command's doubling. */
static const Watch COMMAND_FLOORS[] = {
    {.pattern = "cpu:" WALL_TIME,
     .has_floor = true,
     .floor = 0.1 * NS_PER_MS,
     .floor_unit = UNIT_NS},
    {.pattern = "cpu:" CPU_TIME, .has_floor = true, .floor = NS_PER_MS, .floor_unit = UNIT_NS},
};

static void add_time(Figures *figures, const char *name, int64_t ns)
{
    figures_add(figures, (Figure){.kind = FIGURE_CPU,
                                  .name = bytes_of(name),
                                  .unit = UNIT_NS,
                                  .value = (double)ns,
                                  .is_sum = true});
}

Figures *set_figures_timed(Arena *arena, SetRun *run, const char *app, const OpenOptions *open,
                           Error *err)
{
    Figures *figures;
    if (run->trace) {
        Arena *scratch = arena_new(arena);
        const Model *model = recording_open(scratch, run->trace, open, err);
        figures = model ? figures_measure(arena, model, app, err) : NULL;
        if (figures && !run->failure)
            run->failure = outcome_of(arena, model, app).failure;
        arena_free(scratch);
    } else {
        figures = figures_new(arena);
        figures->duration = run->wall_ns;
        figures->cuts_off_children = run->left_processes;
        add_time(figures, WALL_TIME, run->wall_ns);
        add_time(figures, CPU_TIME, run->cpu_ns);
    }
    if (figures)
        figures->ending = ENDED_WITH_WORK;
    return figures;
}

bool set_figures_add_profile(Figures *figures, const SetRun *run, const OpenOptions *open,
                             Error *err)
{
    if (!run->profile)
        return true;
    Arena *scratch = arena_new(figures->arena);
    const Model *model = recording_open(scratch, run->profile, open, err);
    Error has_no_samples;
    const Figures *sampled = model ? figures_measure(scratch, model, NULL, &has_no_samples) : NULL;
    for (size_t i = 0; sampled && i < sampled->list.len; i++) {
        Figure figure = sampled->list.items[i];
        if (figure.kind == FIGURE_FUNCTION_SELF || figure.kind == FIGURE_FUNCTION_TOTAL ||
            (figure.kind == FIGURE_THREAD && !run->trace))
            figures_add(figures, figure);
    }
    figures->broken_share = sampled ? sampled->broken_share : 0;
    arena_free(scratch);
    return model != NULL;
}

Figures *set_figures_measure(Arena *arena, const SetRun *run, const char *app,
                             const OpenOptions *open, Error *err)
{
    SetRun copy = *run;
    Figures *figures = set_figures_timed(arena, &copy, app, open, err);
    return figures && set_figures_add_profile(figures, run, open, err) ? figures : NULL;
}

bool set_figures_check_basis(const char *app, FigureBasis basis, Error *err)
{
    return app || basis == PER_RUN ||
           error_set(err, ERROR_USAGE,
                     "a command runs to its end, so its times are for the whole run\n"
                     "Leave out --per.");
}

void set_figures_prepare(Arena *arena, const RunSet *set, Comparison *comparison)
{
    if (comparison->before.len + comparison->after.len > 0)
        return;
    comparison->choice = (AppChoice){.upid = NO_ROW, .reason = APP_GIVEN};
    if (!comparison->app && !comparison->is_system)
        comparison->app = set->app;
    if (set->app)
        return;
    /* First, so that the user's own floors replace them. */
    Comparison given = *comparison;
    memset(&comparison->watched, 0, sizeof comparison->watched);
    for (size_t i = 0; i < COUNT_OF(COMMAND_FLOORS); i++)
        VEC_PUSH(arena, &comparison->watched, COMMAND_FLOORS[i]);
    for (size_t i = 0; i < given.watched.len; i++)
        VEC_PUSH(arena, &comparison->watched, given.watched.items[i]);
}

static Estimate estimate(Arena *arena, Runs runs, const Figure *figure)
{
    Numbers values = {0};
    for (size_t i = 0; i < runs.len; i++) {
        double value = figures_value(runs.items[i], figure);
        if (!isnan(value))
            VEC_PUSH(arena, &values, value);
    }
    double median = quantile_median(&values), count = (double)values.len;
    double error = sqrt(statistics_spread(values.items, values.len) / (count - 1) / count);
    return (Estimate){
        .figure = figure,
        .mean = statistics_mean(values.items, values.len),
        .margin = values.len > 1 ? error * statistics_t_for_tail(MISS_CHANCE, count - 1) : NAN,
        .median = median,
        .least = quantile_of_sorted(&values, 0),
        .most = quantile_of_sorted(&values, 1),
        .runs = values.len};
}

static int compare_estimates(const void *left, const void *right)
{
    const Estimate *a = left, *b = right;
    int order = COMPARE(a->figure->kind, b->figure->kind);
    order = order ? order : COMPARE(b->mean, a->mean);
    return order ? order : bytes_compare(a->figure->name, b->figure->name);
}

Estimates set_figures_estimate(Arena *arena, Runs runs)
{
    Figures *all = figures_new(arena);
    for (size_t r = 0; r < runs.len; r++)
        for (size_t i = 0; i < runs.items[r]->list.len; i++)
            figures_add(all, runs.items[r]->list.items[i]);
    Estimates estimates = {0};
    for (size_t i = 0; i < all->list.len; i++)
        VEC_PUSH(arena, &estimates, estimate(arena, runs, &all->list.items[i]));
    VEC_SORT(&estimates, compare_estimates);
    return estimates;
}

static Sheet *begin_table(Section *section, Unit unit)
{
    const RowColumn columns[] = {
        {"mean", "Mean", unit},   {"margin", "± (95%)", unit}, {"median", "Median", unit},
        {"least", "Least", unit}, {"most", "Most", unit},      {"runs", "Runs"},
        {"name", "Name"}};
    return document_table(section, units_name(unit), NULL, columns, COUNT_OF(columns));
}

/* A table for each unit that the chosen rows have. */
static void add_tables(Section *section, Estimates chosen, size_t most)
{
    uint64_t units_shown = 0;
    for (size_t first = 0; first < chosen.len; first++) {
        Unit unit = chosen.items[first].figure->unit;
        if (units_shown >> unit & 1)
            continue;
        units_shown |= UINT64_C(1) << unit;
        Sheet *sheet = begin_table(section, unit);
        for (size_t i = first, shown = 0; i < chosen.len && shown < most; i++) {
            const Estimate *row = &chosen.items[i];
            if (row->figure->unit != unit)
                continue;
            shown++;
            document_row(sheet,
                         (Value[]){value_real(row->mean),
                                   isnan(row->margin) ? value_null() : value_real(row->margin),
                                   value_real(row->median), value_real(row->least),
                                   value_real(row->most), value_int((int64_t)row->runs),
                                   value_text(row->figure->name)});
        }
    }
}

Document *set_figures_document(Arena *arena, const RunSet *set, Runs runs, size_t most)
{
    Estimates all = set_figures_estimate(arena, runs), headlines = {0};
    Estimates of_kind[FIGURE_KIND_COUNT] = {0};
    for (size_t i = 0; i < all.len; i++) {
        const Figure *figure = all.items[i].figure;
        Estimates *list = headline_is(figure) ? &headlines : &of_kind[figure->kind];
        VEC_PUSH(arena, list, all.items[i]);
    }
    Document *document = document_new(arena);
    Section *section =
        document_section(document, "verdict",
                         arena_printf(arena, "%zu run%s of %s", runs.len, runs.len == 1 ? "" : "s",
                                      set->sides[0].label));
    add_tables(section, headlines, SIZE_MAX);
    for (size_t i = 0; i < set->notes.len; i++)
        document_note(section, "%s", set->notes.items[i]);
    for (FigureKind kind = 0; kind < FIGURE_KIND_COUNT; kind++) {
        section = document_section(document, figures_kind_name(kind), figures_kind_title(kind));
        document_fold(section);
        add_tables(section, of_kind[kind], most);
    }
    return document;
}
