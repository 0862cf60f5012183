#include "analysis/compare/figure_matrix.h"

#include <math.h>

static void add_runs(Arena *arena, FigureMatrix *matrix, Runs side)
{
    for (size_t i = 0; i < side.len; i++)
        VEC_PUSH(arena, &matrix->runs, side.items[i]);
}

/* Adds the row of a figure that no run before `first` has. */
static void add_row(Arena *arena, FigureMatrix *matrix, size_t first, const Figure *like,
                    bool **has_row)
{
    size_t start = matrix->row_count++ * matrix->runs.len;
    VEC_EXTEND_TO(arena, &matrix->numbers, start + matrix->runs.len);
    for (size_t run = first; run < matrix->runs.len; run++) {
        const Figures *figures = matrix->runs.items[run];
        const Figure *own = run == first ? like : figures_find(figures, like);
        if (!own)
            continue;
        size_t position = (size_t)(own - figures->list.items);
        matrix->numbers.items[start + run] = (uint32_t)position + 1;
        has_row[run][position] = true;
    }
}

FigureMatrix figure_matrix_new(Arena *arena, const Comparison *comparison)
{
    FigureMatrix matrix = {0};
    add_runs(arena, &matrix, comparison->before);
    add_runs(arena, &matrix, comparison->after);
    bool **has_row = ARENA_ARRAY(arena, bool *, matrix.runs.len);
    for (size_t run = 0; run < matrix.runs.len; run++)
        has_row[run] = ARENA_ARRAY(arena, bool, matrix.runs.items[run]->list.len);
    for (size_t run = 0; run < matrix.runs.len; run++) {
        const Figures *figures = matrix.runs.items[run];
        for (size_t i = 0; i < figures->list.len; i++)
            if (!has_row[run][i])
                add_row(arena, &matrix, run, &figures->list.items[i], has_row);
    }
    return matrix;
}

const Figure *figure_matrix_first(const FigureMatrix *matrix, size_t row)
{
    const Figure *first = NULL;
    for (size_t run = 0; !first; run++)
        first = figure_matrix_at(matrix, row, run);
    return first;
}

Figure figure_matrix_sum(const FigureMatrix *matrix, size_t row)
{
    Figure sum = *figure_matrix_first(matrix, row);
    sum.value = sum.samples = sum.variance = 0;
    for (size_t run = 0; run < matrix->runs.len; run++) {
        const Figure *figure = figure_matrix_at(matrix, row, run);
        if (!figure)
            continue;
        sum.value += figure->value;
        sum.samples += figure->samples;
        sum.variance += figure->variance;
    }
    return sum;
}

size_t figure_matrix_values(const FigureMatrix *matrix, size_t row, size_t first, size_t end,
                            double *values)
{
    size_t count = 0;
    for (size_t run = first; run < end; run++) {
        const Figure *figure = figure_matrix_at(matrix, row, run);
        double value = figure ? figure->value
                              : figures_value_if_absent(matrix->runs.items[run],
                                                        figure_matrix_first(matrix, row));
        if (!isnan(value))
            values[count++] = fmax(value, 0);
    }
    return count;
}
