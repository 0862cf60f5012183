#include "analysis/reports/stated.h"

#include <assert.h>

#include "analysis/facts/app.h"
#include "analysis/facts/stable_names.h"

Upid stated_frames_process(const Model *model, const bool *in_app)
{
    StatedFigureRow best = {.upid = NO_ROW, .value = -1};
    for (RowId id = 0; id < stated_figure_row_count(model); id++) {
        StatedFigureRow row = stated_figure_row(model, id);
        if (row.topic == TOPIC_FRAMES && bytes_is(model_text(model, row.name), STATED_FRAMES) &&
            app_has_process(in_app, row.upid) && row.value > best.value)
            best = row;
    }
    return best.upid;
}

static Figure figure_of(const Model *model, StatedFigureRow row, FigureKind kind)
{
    return (Figure){.kind = kind,
                    .name = model_text(model, row.name),
                    .unit = units_from_name(model_text(model, row.unit)),
                    .value = row.value};
}

/* An app that drew nothing has no late frames, but must not pass for smooth. */
static void add_frame_total(Figures *figures, Figure figure)
{
    if (bytes_is(figure.name, STATED_FRAMES)) {
        figures->frame_count = (int64_t)MIN_OF(figure.value, 1e18);
        figures->frame_method = figures->frame_count ? STATED_FRAME_METHOD : NULL;
        return;
    }
    figure.is_sum = figure.unit == UNIT_COUNT;
    figure.samples = figure.is_sum ? figure.value : 0;
    if (figures->frame_count)
        figures_add(figures, figure);
}

bool stated_add_figures(Figures *figures, const Model *model, const bool *in_app)
{
    Upid drawer = stated_frames_process(model, in_app);
    Out *buffer = out_to_memory(figures->arena);
    for (RowId id = 0; id < stated_figure_row_count(model); id++) {
        StatedFigureRow row = stated_figure_row(model, id);
        if (!app_has_process(in_app, row.upid))
            continue;
        if (row.topic == TOPIC_FRAMES && row.upid == drawer) {
            add_frame_total(figures, figure_of(model, row, FIGURE_FRAMES));
        } else if (row.topic == TOPIC_MEMORY || row.topic == TOPIC_OBJECTS) {
            figures_add(figures, figure_of(model, row, FIGURE_MEMORY));
        } else if (row.topic == TOPIC_MAPPING) {
            Figure figure = figure_of(model, row, FIGURE_MAPPING);
            figure.name = stable_slice_name(figure.name, buffer);
            figures_add(figures, figure);
        }
    }
    return drawer != NO_ROW;
}

/* How full the battery was says nothing of the app. */
static bool is_battery_level(Bytes metric)
{
    return bytes_is(metric, "batteryStartMah") || bytes_is(metric, "batteryEndMah");
}

BenchmarkRuns stated_benchmark_runs(Arena *arena, const Model *model, bool apart)
{
    BenchmarkRuns runs = {0};
    IntMap positions = {0};
    for (RowId id = 0; id < stated_figure_row_count(model); id++) {
        StatedFigureRow row = stated_figure_row(model, id);
        if (row.topic != TOPIC_BENCHMARK || row.iteration == STATED_MEDIAN ||
            is_battery_level(model_text(model, row.name)))
            continue;
        Bytes benchmark = model_text(model, row.benchmark);
        bool added;
        uint64_t key = intmap_pair(apart ? row.benchmark.index : 0, (uint32_t)row.iteration);
        uint64_t *at = intmap_slot(arena, &positions, key, &added);
        if (added) {
            *at = runs.len;
            BenchmarkRun run = {.benchmark = apart ? arena_cstring(arena, benchmark) : NULL,
                                .iteration = row.iteration,
                                .figures = figures_new(arena)};
            run.figures->ending = ENDED_WITH_WORK;
            VEC_PUSH(arena, &runs, run);
        }
        Figure figure = figure_of(model, row, FIGURE_BENCHMARK);
        /* A comparison takes ratios, so a frame that is early overruns by nothing. */
        figure.value = apart ? figure.value : MAX_OF(figure.value, 0);
        if (!apart)
            figure.name = bytes_of(
                arena_printf(arena, "%.*s: %.*s", BYTES_ARG(benchmark), BYTES_ARG(figure.name)));
        assert(*at < runs.len);
        figures_add(runs.items[*at].figures, figure);
    }
    return runs;
}
