/* The figures of all runs of a comparison, side by side: a row for each figure that any run has, in
 * the order that they first appear, and a column for each run, the earlier side first. */
#pragma once

#include "analysis/compare/comparison.h"

typedef struct {
    Runs runs;
    size_t row_count;
    VEC(uint32_t) numbers; /* Row by row: one more than its position in the run, or zero. */
} FigureMatrix;

FigureMatrix figure_matrix_new(Arena *arena, const Comparison *comparison);

/* NULL if the run does not list it. */
static inline const Figure *figure_matrix_at(const FigureMatrix *matrix, size_t row, size_t run)
{
    uint32_t number = matrix->numbers.items[row * matrix->runs.len + run];
    return number ? &matrix->runs.items[run]->list.items[number - 1] : NULL;
}

/* As the first run that has it lists it. */
const Figure *figure_matrix_first(const FigureMatrix *matrix, size_t row);
/* The same, with its value, samples and variance added up over the runs. */
Figure figure_matrix_sum(const FigureMatrix *matrix, size_t row);
/* Copies the values of the runs from `first` up to `end` that measured it, and returns how many. */
size_t figure_matrix_values(const FigureMatrix *matrix, size_t row, size_t first, size_t end,
                            double *values);
