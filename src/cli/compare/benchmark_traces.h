/* Macrobenchmark leaves a trace of each iteration beside its results. */
#pragma once

#include "analysis/compare/comparison.h"
#include "api/recording.h"

/* If the sides are output folders, compares the traces of the benchmarks that changed, and adds
 * what they show to the notes. The verdict stays as it is. */
void benchmark_traces_explain(Arena *arena, Comparison *results, StringList before,
                              StringList after, const OpenOptions *open);
