#include "analysis/heap/paths.h"
#include "cli/options/heap_options.h"
#include "cli/options/open_options.h"
#include "cli/options/symbol_options.h"

enum { DEFAULT_PATHS = 3, GROUP_COLUMN_COUNT = 3 };

static const Option OPTIONS[] = {
    {"top", 0, OPTION_INT, "N", "Only this many paths; 0 is all (default: 3)"},
    {0},
};

static void write_steps(const Invocation *call, const JavaHeap *heap, const HeapHolders *holders,
                        size_t index, RowWriter *rows)
{
    PathGroup group = holders->groups.items[index];
    Value values[GROUP_COLUMN_COUNT + PATH_COLUMN_COUNT] = {
        value_int((int64_t)index + 1), value_int(group.count),
        value_int(retained_total(group.retained))};
    Arena *scratch = arena_new(call->arena);
    HeapPath path = heap_path_to(scratch, heap, &holders->paths, group.largest);
    for (size_t i = 0; i < path.len; i++) {
        heap_path_values(scratch, heap, path.items[i], values + GROUP_COLUMN_COUNT);
        rows_add(rows, values);
    }
    arena_free(scratch);
}

static void write_heading(const Invocation *call, PathGroup group, size_t index)
{
    const char *heading =
        arena_printf(call->arena, "Path %zu: %s", index + 1, heap_path_title(call->arena, group));
    out_text(call->out, index ? "\n" : "");
    rows_write_heading(call->out, call->style, bytes_of(heading));
    out_byte(call->out, '\n');
}

/* A table for each path, but one list of rows for scripts. */
static void write_paths(const Invocation *call, const JavaHeap *heap, const HeapHolders *holders,
                        size_t count)
{
    RowColumn columns[GROUP_COLUMN_COUNT + PATH_COLUMN_COUNT] = {
        {"path", ""}, {"path_objects", ""}, {"path_retained_bytes", ""}};
    memcpy(columns + GROUP_COLUMN_COUNT, path_columns, sizeof path_columns);
    bool is_table = call->style.format == OUTPUT_TABLE;
    RowWriter *rows = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_table)
            write_heading(call, holders->groups.items[i], i);
        if (is_table || i == 0)
            rows = rows_begin(call->arena, call->out, call->style, columns, COUNT_OF(columns));
        write_steps(call, heap, holders, i, rows);
        if (is_table || i + 1 == count)
            rows_end(rows);
    }
    if (is_table && count < holders->groups.len)
        out_printf(call->out, "\n%zu more paths; --top 0 shows all.\n",
                   holders->groups.len - count);
}

static bool run(Invocation *call, Error *err)
{
    const char *target = call->arguments.items[1];
    size_t top = option_top(call, DEFAULT_PATHS);
    const JavaHeap *heap = open_java_heap(call, target, err);
    HeapHolders holders;
    if (!heap || !heap_find_holders(call->arena, heap, target, &holders, err))
        return false;
    write_paths(call, heap, &holders, MIN_OF(holders.groups.len, top));
    return true;
}

const Command paths_command = {
    .name = "paths",
    .group = GROUP_UNDERSTAND,
    .summary = "Show what keeps a Java object, or the objects of a class, alive",
    .usage = "RECORDING CLASS|OBJECT [options]",
    .description = "Prints the shortest chain of references from a root, with the name of each\n"
                   "field. Objects that are held through the same classes share one path.\n"
                   "CLASS may lack its package, and * in it is any text. OBJECT is a number from\n"
                   "`sonde summary`, or an id in heap_graph_object.",
    .examples = "sonde paths app.hprof MainActivity\n"
                "sonde paths app.hprof 'com.example.*Cache' --top 10\n"
                "sonde paths last 48213",
    .options = {OPTIONS, heap_options, format_options, open_options, symbol_options},
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
