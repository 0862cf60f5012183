#include "analysis/heap/dumps.h"

#include <assert.h>
#include <inttypes.h>

#include "base/units.h"
#include "model/notes.h"
#include "model/schema_core.h"

typedef struct {
    int64_t ts;
    RowId row;
} TimedDump;

static HeapKind kind_of(const Model *model, RowId dump)
{
    return heap_dump_heap_name(model, dump).index ? HEAP_NATIVE : HEAP_JAVA;
}

bool heap_is_in(const Model *model, HeapKind kind)
{
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++)
        if (kind_of(model, dump) == kind)
            return true;
    return false;
}

static int compare_dumps(const void *left, const void *right)
{
    const TimedDump *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->row, b->row);
}

HeapList heap_list(Arena *arena, const Model *model, HeapKind kind, const bool *in_app)
{
    HeapList list = {.places = ARENA_ARRAY(arena, DumpPlace, heap_dump_row_count(model))};
    VEC(TimedDump) dumps = {0};
    for (RowId row = 0; row < heap_dump_row_count(model); row++) {
        list.places[row].series = NO_ROW;
        if (kind_of(model, row) == kind && (!in_app || in_app[heap_dump_upid(model, row)]))
            VEC_PUSH(arena, &dumps, (TimedDump){heap_dump_ts(model, row), row});
    }
    VEC_SORT(&dumps, compare_dumps);

    IntMap series_of_heap = {0};

    for (size_t i = 0; i < dumps.len; i++) {
        RowId row = dumps.items[i].row;
        HeapDumpRow dump = heap_dump_row(model, row);
        bool added;
        uint64_t *index = intmap_slot(arena, &series_of_heap,
                                      intmap_pair(dump.upid, dump.heap_name.index), &added);
        if (added) {
            *index = list.series.len;
            VEC_PUSH(arena, &list.series, (HeapSeries){dump.upid, dump.heap_name});
        }
        assert(*index < list.series.len);
        HeapSeries *series = &list.series.items[*index];
        list.places[row] = (DumpPlace){(uint32_t)*index, (uint32_t)series->dumps.len};
        VEC_PUSH(arena, &series->dumps, row);
        list.most_dumps = MAX_OF(list.most_dumps, series->dumps.len);
    }
    return list;
}

bool heap_check_dump(const HeapList *list, int64_t number, Error *err)
{
    if (number >= 1 && (uint64_t)number <= list->most_dumps)
        return true;
    return error_set(err, ERROR_USAGE, "there is no dump %" PRId64 ": the heap has %zu, from 1",
                     number, list->most_dumps);
}

const char *heap_process_label(Arena *arena, const Model *model, Upid upid)
{
    const char *name = model_cstring(model, process_name(model, upid));
    int64_t pid = process_pid(model, upid);
    if (pid == 0)
        return *name ? name : NULL;
    return *name ? arena_printf(arena, "%s (%" PRId64 ")", name, pid)
                 : arena_printf(arena, "process %" PRId64, pid);
}

const char *heap_dump_label(Arena *arena, const Model *model, const HeapList *list, size_t position)
{
    const HeapSeries *series = list->series.items;
    while (series->dumps.len <= position)
        series++;
    int64_t ts = heap_dump_ts(model, series->dumps.items[position]);
    return arena_printf(
        arena, "Dump %zu, %s", position + 1,
        units_format(UNIT_NS, (double)wrapping_sub(ts, notes_bounds(model).start)).text);
}
