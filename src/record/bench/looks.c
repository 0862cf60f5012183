#include "record/bench/looks.h"

#include "analysis/compare/comparison.h"

enum { FIRST_LOOK = 5, DIRECTIONS = 2 };

size_t looks_next(size_t runs, size_t most_runs)
{
    size_t look = FIRST_LOOK;
    while (look <= runs)
        look += (look + 1) / 2;
    /* A look just before the last would cost as much as any, and add little. */
    return look + look / 5 < most_runs ? look : most_runs;
}

double looks_false_alarm_rate(size_t most_runs)
{
    size_t count = 1;
    for (size_t runs = looks_next(0, most_runs); runs < most_runs;
         runs = looks_next(runs, most_runs))
        count++;
    return COMPARISON_DEFAULT_FALSE_ALARMS / DIRECTIONS / (double)count;
}
