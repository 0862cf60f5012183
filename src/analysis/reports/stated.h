/* The figures that a benchmark's results, dumpsys or smaps state, for comparisons and trends. */
#pragma once

#include "analysis/compare/figures.h"
#include "model/schema_report.h"

#define STATED_FRAME_METHOD "gfxinfo"

/* Percentiles do not add up, so frames are those of the process that drew most. NO_ROW if no
 * totals are stated. */
Upid stated_frames_process(const Model *model, const bool *in_app);
/* Adds the memory and the frames. Returns whether there were totals of frames. */
bool stated_add_figures(Figures *figures, const Model *model, const bool *in_app);

typedef struct {
    const char *benchmark; /* NULL if it has the metrics of all. */
    int64_t iteration;
    Figures *figures;
} BenchmarkRun;

typedef VEC(BenchmarkRun) BenchmarkRuns;

/* A run for each iteration; empty for any other recording. Unless `apart`, the benchmarks share
 * their runs, and a figure's name starts with its benchmark's. The model may be freed afterwards.
 */
BenchmarkRuns stated_benchmark_runs(Arena *arena, const Model *model, bool apart);
