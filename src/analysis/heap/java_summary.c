/* What fills a Java heap, and what should have gone. */
#include "analysis/facts/identity.h"
#include "analysis/heap/dumps.h"
#include "analysis/heap/histogram.h"
#include "analysis/heap/leaks.h"
#include "analysis/heap/paths.h"
#include "analysis/summary/summary.h"
#include "model/heap_names.h"
#include "model/schema_core.h"

typedef struct {
    const Summary *summary;
    const Model *model;
    Arena *arena;
    Section *section;
    const JavaHeap *heap;
    HeapTree paths;
} Part;

/* An hprof file does not say whose heap it is. */
static Value known_pid(const Model *model, Upid upid)
{
    return process_pid(model, upid) ? identity_pid(model, upid) : value_null();
}

static void add_totals(const Part *part, const Histogram *histogram, size_t dump_count)
{
    Upid upid = heap_dump_upid(part->model, part->heap->dump);
    Section *section = part->section;
    document_fact(section, (RowColumn){"process", "Process"},
                  identity_process_name(part->model, upid));
    document_fact(section, (RowColumn){"pid", "Pid"}, known_pid(part->model, upid));
    document_fact(section, (RowColumn){"dumps", dump_count > 1 ? "Dumps (the last is shown)" : ""},
                  value_int((int64_t)dump_count));
    document_fact(section, (RowColumn){"reachable_objects", "Reachable objects", UNIT_COUNT},
                  value_int(histogram->reachable.objects));
    document_fact(section, (RowColumn){"reachable_bytes", "Their size", UNIT_BYTES},
                  value_int(histogram->reachable.bytes));
    document_fact(section,
                  (RowColumn){"native_bytes",
                              histogram->reachable.native_bytes ? "Native memory they own" : "",
                              UNIT_BYTES},
                  value_int(histogram->reachable.native_bytes));
    document_fact(section, (RowColumn){"unreachable_bytes", "Garbage", UNIT_BYTES},
                  value_int(histogram->unreachable.bytes));
    document_fact(section, (RowColumn){"is_complete", ""},
                  value_bool(heap_dump_is_complete(part->model, part->heap->dump)));
}

static void add_classes(const Part *part, const Histogram *histogram)
{
    Sheet *sheet = document_table(part->section, "classes", "Classes by what they retain",
                                  histogram_columns, HISTOGRAM_COLUMN_COUNT);
    for (size_t i = 0; i < MIN_OF(histogram->classes.len, part->summary->rows); i++) {
        Value values[HISTOGRAM_COLUMN_COUNT];
        histogram_values(part->arena, part->model, &histogram->classes.items[i], values);
        if (histogram->classes.items[i].own.objects > 0)
            document_row(sheet, values);
    }
}

/* The field that refers to an object on its shortest path, or else its kind of root. */
static Value holder_of(const Part *part, uint32_t object)
{
    const Model *model = part->model;
    RowId first = part->heap->graph.first;
    uint32_t parent = part->paths.parents[object];
    if (parent == HEAP_NO_PARENT)
        return value_text(model_text(model, heap_graph_object_root_type(model, first + object)));
    RowId reference = heap_graph_find_reference(model, first + parent, first + object);
    Bytes field = model_text(model, heap_names_field(model, reference));
    bool is_qualified = bytes_find_byte(field, '.') != BYTES_NOT_FOUND;
    return value_text(is_qualified ? field : java_heap_class_name(model, first + parent));
}

static void add_ranking(const Part *part, const char *key, const char *title, RowColumn size,
                        ObjectRanking *ranking)
{
    const RowColumn columns[] = {
        {"object_id", "Object"}, {"class", "Class"}, size, {"held_by", "Held by"}};
    Sheet *sheet = document_table(part->section, key, title, columns, COUNT_OF(columns));
    object_ranking_finish(ranking);
    for (size_t i = 0; i < ranking->best.len; i++) {
        RankedObject each = ranking->best.items[i];
        RowId row = part->heap->graph.first + each.object;
        document_row(sheet,
                     (Value[]){value_int(row), value_text(java_heap_class_name(part->model, row)),
                               value_int(each.bytes), holder_of(part, each.object)});
    }
}

static Value bitmap_side(const Model *model, RowId bitmap, const char *field)
{
    int64_t pixels = heap_graph_field(model, bitmap, model_find(model, field));
    return pixels == CELL_NULL ? value_null() : value_int((int32_t)pixels);
}

static void add_bitmaps(const Part *part, ObjectRanking *bitmaps)
{
    static const RowColumn columns[] = {{"object_id", "Object"},
                                        {"width", "Width"},
                                        {"height", "Height"},
                                        {"bytes", "Size", UNIT_BYTES},
                                        {"held_by", "Held by"}};
    Sheet *sheet =
        document_table(part->section, "bitmaps", "Largest bitmaps", columns, COUNT_OF(columns));
    object_ranking_finish(bitmaps);
    for (size_t i = 0; i < bitmaps->best.len; i++) {
        RankedObject each = bitmaps->best.items[i];
        RowId row = part->heap->graph.first + each.object;
        document_row(sheet, (Value[]){value_int(row),
                                      bitmap_side(part->model, row, HEAP_FIELD_BITMAP_WIDTH),
                                      bitmap_side(part->model, row, HEAP_FIELD_BITMAP_HEIGHT),
                                      value_int(each.bytes), holder_of(part, each.object)});
    }
}

static void add_largest(const Part *part)
{
    const Model *model = part->model;
    const JavaHeap *heap = part->heap;
    bool *is_array = ARENA_ARRAY(part->arena, bool, heap_graph_class_row_count(model));
    bool *is_bitmap = ARENA_ARRAY(part->arena, bool, heap_graph_class_row_count(model));
    for (RowId row = 0; row < heap_graph_class_row_count(model); row++) {
        Bytes name = model_text(model, heap_graph_class_name(model, row));
        is_array[row] = bytes_ends_with(name, "[]");
        is_bitmap[row] = bytes_is(name, "android.graphics.Bitmap");
    }
    ObjectRanking holders = {part->summary->rows}, arrays = holders, bitmaps = holders;
    for (uint32_t object = 0; object < heap->graph.count; object++) {
        if (!java_heap_is_reachable(heap, object))
            continue;
        RowId row = heap->graph.first + object, type = heap_graph_object_type_id(model, row);
        if (heap->dominators.parents[object] == HEAP_NO_PARENT)
            object_ranking_offer(part->arena, &holders, object,
                                 retained_total(java_heap_retained(heap, object)));
        if (is_array[type])
            object_ranking_offer(part->arena, &arrays, object,
                                 heap_graph_object_self_size(model, row));
        else if (is_bitmap[type])
            object_ranking_offer(part->arena, &bitmaps, object, java_heap_bitmap_size(model, row));
    }
    add_ranking(part, "objects", "Objects that retain most",
                (RowColumn){"retained_bytes", "Retained", UNIT_BYTES}, &holders);
    add_ranking(part, "arrays", "Largest arrays", (RowColumn){"bytes", "Size", UNIT_BYTES},
                &arrays);
    add_bitmaps(part, &bitmaps);
}

static void add_leak_paths(const Part *part, const Leaks *leaks, size_t count)
{
    RowColumn columns[1 + LEAK_STEP_COLUMN_COUNT] = {{"leak_object_id", "Path to"}};
    memcpy(columns + 1, leak_step_columns, sizeof leak_step_columns);
    Sheet *sheet = document_table(part->section, "leak_paths", "What holds them, from the root on",
                                  columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        const Leak *leak = &leaks->all.items[i];
        Value values[COUNT_OF(columns)] = {value_int(leak->largest.object)};
        for (size_t step = 0; step < leak->path.len; step++) {
            leak_step_values(part->arena, part->model, &leak->path.items[step], values + 1);
            document_row(sheet, values);
        }
    }
}

static void add_leaks(const Part *part)
{
    static const RowColumn columns[] = {{"object_id", "Object"},
                                        {"kind", "Kind"},
                                        {"class", "Class"},
                                        {"count", "Count", UNIT_COUNT},
                                        {"retained_bytes", "Retained", UNIT_BYTES},
                                        {"is_inferred", "Only likely"},
                                        {"suspect", "Suspect"}};
    const Leaks *leaks = leaks_of(part->model, part->heap->dump);
    if (!leaks->was_tested)
        return;
    if (leaks->limit)
        document_note(part->section, "%s", leaks->limit);
    document_fact(part->section, (RowColumn){"leak_count", "Leaked objects", UNIT_COUNT},
                  leaks_certain_count(leaks));
    document_fact(
        part->section,
        (RowColumn){"likely_leak_count", leaks->likely_objects ? "Likely leaked" : "", UNIT_COUNT},
        value_int(leaks->likely_objects));
    size_t count = MIN_OF(leaks->all.len, part->summary->rows);
    Sheet *sheet = document_table(part->section, "leaks", "Leaks", columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        const Leak *leak = &leaks->all.items[i];
        document_row(sheet,
                     (Value[]){value_int(leak->largest.object),
                               value_string(leak_kind_name(leak->largest.kind)),
                               value_text(java_heap_class_name(part->model, leak->largest.object)),
                               value_int(leak->count), value_int(leak->retained_bytes),
                               value_bool(leak->doubt != NULL), leak_suspect(part->model, leak)});
    }
    add_leak_paths(part, leaks, count);
}

static void add_other_processes(const Part *part, const HeapList *list)
{
    static const RowColumn columns[] = {{"pid", "Pid"},
                                        {"process", "Process"},
                                        {"dumps", "Dumps"},
                                        {"reachable_objects", "Reachable objects", UNIT_COUNT},
                                        {"reachable_bytes", "Their size", UNIT_BYTES}};
    Sheet *sheet = document_table(part->section, "other_processes",
                                  "Other processes (--app shows one)", columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->series.len; i++) {
        const HeapSeries *series = &list->series.items[i];
        if (VEC_LAST(&series->dumps) == part->heap->dump)
            continue;
        Retained total =
            histogram_of_dump(part->arena, part->model, VEC_LAST(&series->dumps)).reachable;
        document_row(sheet, (Value[]){known_pid(part->model, series->upid),
                                      identity_process_name(part->model, series->upid),
                                      value_int((int64_t)series->dumps.len),
                                      value_int(total.objects), value_int(total.bytes)});
    }
}

static bool add_java_heap(const Summary *summary, Error *err)
{
    const Model *model = summary->model;
    Arena *arena = summary->scratch;
    HeapList list = heap_list(arena, model, HEAP_JAVA, summary->in_app);
    if (list.series.len == 0)
        return true;
    RowId dump = java_heap_choose(arena, model, summary->app, 0, err);
    if (dump == NO_ROW)
        return false;
    Part part = {summary, model, arena,
                 document_section(summary->document, "java_heap", "Java heap"),
                 java_heap_of(model, dump)};
    Histogram histogram = histogram_of_heap(arena, part.heap, BY_RETAINED);
    part.paths = java_heap_shortest_paths(arena, model, &part.heap->graph);
    add_totals(&part, &histogram, list.series.items[list.places[dump].series].dumps.len);
    add_leaks(&part);
    add_classes(&part, &histogram);
    add_largest(&part);
    add_other_processes(&part, &list);
    document_note(part.section, "`sonde paths RECORDING CLASS` shows what holds a class's objects; "
                                "an object's number does as well.");
    return true;
}

const SummaryPart java_summary = {64, add_java_heap};
