#include "analysis/heap/histogram.h"
#include "cli/options/heap_options.h"
#include "cli/options/open_options.h"
#include "cli/options/symbol_options.h"

enum { TABLE_ROWS = 40 };

static const Option OPTIONS[] = {
    {"sort", 0, OPTION_CHOICE, "retained|size|count", "What comes first (default: retained)"},
    {"top", 0, OPTION_INT, "N", "Only this many classes; 0 is all (default: 40 in a table)"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    size_t top = option_top(call, call->style.format == OUTPUT_TABLE ? TABLE_ROWS : 0);
    const JavaHeap *heap = open_java_heap(call, NULL, err);
    if (!heap)
        return false;
    Histogram histogram =
        histogram_of_heap(call->arena, heap, (HistogramOrder)option_int(call, "sort", BY_RETAINED));
    RowWriter *rows =
        rows_begin(call->arena, call->out, call->style, histogram_columns, HISTOGRAM_COLUMN_COUNT);
    for (size_t i = 0; i < MIN_OF(histogram.classes.len, top); i++) {
        Value values[HISTOGRAM_COLUMN_COUNT];
        histogram_values(call->arena, heap->model, &histogram.classes.items[i], values);
        rows_add(rows, values);
    }
    rows_end(rows);
    if (histogram.classes.len > top && call->style.format == OUTPUT_TABLE)
        out_printf(call->out, "%zu more classes; --top 0 shows all.\n",
                   histogram.classes.len - top);
    return true;
}

const Command classes_command = {
    .name = "classes",
    .group = GROUP_LOOK,
    .summary = "List a Java heap's classes, with the memory that their objects retain",
    .usage = "RECORDING [options]",
    .examples = "sonde classes app.hprof\n"
                "sonde classes last --sort count --top 10",
    .options = {OPTIONS, heap_options, format_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
