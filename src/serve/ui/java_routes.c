/* A Java heap's classes, what keeps their objects alive, and what those hold. */
#include "analysis/heap/dumps.h"
#include "analysis/heap/histogram.h"
#include "analysis/heap/leaks.h"
#include "analysis/heap/object_view.h"
#include "analysis/heap/paths.h"
#include "analysis/heap/waste.h"
#include "codec/document.h"
#include "serve/ui/routes.h"

enum { MOST_PATHS = 5, MOST_LEAKS = 100, MOST_WASTE_ROWS = 25, MOST_ELEMENTS = 200 };

static bool is_java_dump(const Model *model, int64_t row)
{
    return (uint64_t)row < heap_dump_row_count(model) &&
           heap_dump_first_object_id(model, (RowId)row) != NO_ROW;
}

bool ui_has_java_heap(const Model *model)
{
    return heap_graph_object_row_count(model) > 0;
}

static const JavaHeap *chosen_heap(const View *view, Error *err)
{
    int64_t dump = java_heap_choose(view->call->arena, view->model, NULL, 0, err);
    if (dump == NO_ROW || !http_param_int(view->call, "dump_id", &dump, err))
        return NULL;
    if (!is_java_dump(view->model, dump)) {
        error_set(err, ERROR_NOT_FOUND, "the recording has no such dump of a Java heap");
        return NULL;
    }
    return java_heap_of(view->model, (RowId)dump);
}

static void write_dumps(const View *view)
{
    const Model *model = view->model;
    JsonWriter *json = &view->call->json;
    json_begin_array(json, "dumps");
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++) {
        if (!is_java_dump(model, dump))
            continue;
        json_begin_object(json, NULL);
        json_put_int(json, "id", dump);
        json_put_int(json, "ts", heap_dump_ts(model, dump));
        json_put_string(json, "process",
                        heap_process_label(view->call->arena, model, heap_dump_upid(model, dump)));
        json_end_object(json);
    }
    json_end_array(json);
}

static bool classes(const View *view, Error *err)
{
    JsonWriter *json = &view->call->json;
    const JavaHeap *heap = chosen_heap(view, err);
    if (!heap)
        return false;
    Histogram histogram = histogram_of_heap(view->call->arena, heap, BY_RETAINED);
    json_begin_object(json, NULL);
    json_put_int(json, "dump_id", heap->dump);
    write_dumps(view);
    json_put_int(json, "objects", histogram.reachable.objects);
    json_put_int(json, "bytes", retained_total(histogram.reachable));
    json_begin_array(json, "classes");
    for (size_t i = 0; i < histogram.classes.len; i++) {
        Value values[HISTOGRAM_COLUMN_COUNT];
        histogram_values(view->call->arena, view->model, &histogram.classes.items[i], values);
        json_begin_object(json, NULL);
        for (size_t column = 0; column < HISTOGRAM_COLUMN_COUNT; column++)
            json_put(json, histogram_columns[column].key, values[column]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}
UI_VIEW_ROUTE(classes)

static void add_path(Arena *arena, const JavaHeap *heap, const HeapHolders *holders, size_t index,
                     Section *section)
{
    PathGroup group = holders->groups.items[index];
    const char *title = heap_path_title(arena, group);
    Sheet *sheet = document_table(section, arena_printf(arena, "path%zu", index + 1), title,
                                  path_columns, PATH_COLUMN_COUNT);
    HeapPath path = heap_path_to(arena, heap, &holders->paths, group.largest);
    for (size_t i = 0; i < path.len; i++) {
        Value values[PATH_COLUMN_COUNT];
        heap_path_values(arena, heap, path.items[i], values);
        document_row(sheet, values);
    }
}

static bool paths(const View *view, Error *err)
{
    HttpCall *call = view->call;
    const JavaHeap *heap = chosen_heap(view, err);
    HeapHolders holders;
    if (!heap ||
        !heap_find_holders(call->arena, heap, http_param(call, "class", ""), &holders, err))
        return false;
    Document *document = document_new(call->arena);
    Section *section = document_section(document, "paths", "Paths from a root");
    for (size_t i = 0; i < MIN_OF(holders.groups.len, (size_t)MOST_PATHS); i++)
        add_path(call->arena, heap, &holders, i, section);
    if (holders.groups.len > MOST_PATHS)
        document_note(section, "The %d largest of %zu paths; `sonde paths --top 0` lists all.",
                      MOST_PATHS, holders.groups.len);
    document_write_layout(document, &call->json, NULL);
    return true;
}
UI_VIEW_ROUTE(paths)

static bool leaks(const View *view, Error *err)
{
    Arena *arena = view->call->arena;
    const JavaHeap *heap = chosen_heap(view, err);
    if (!heap)
        return false;
    const Leaks *found = leaks_of(view->model, heap->dump);
    Document *document = document_new(arena);
    Section *head = document_section(document, "leaks", "Leaks");
    if (found->limit || found->all.len == 0)
        document_note(head, "%s", found->limit ? found->limit : "None found.");
    if (found->all.len > MOST_LEAKS)
        document_note(head, "The %d largest of %zu; `sonde explain --top 0` lists all.", MOST_LEAKS,
                      found->all.len);
    for (size_t i = 0; i < MIN_OF(found->all.len, (size_t)MOST_LEAKS); i++) {
        const Leak *leak = &found->all.items[i];
        leak_describe(arena, view->model, leak,
                      document_section(document, arena_printf(arena, "leak%zu", i + 1),
                                       leak_title(arena, view->model, leak)));
    }
    document_write_layout(document, &view->call->json, NULL);
    return true;
}
UI_VIEW_ROUTE(leaks)

static bool waste(const View *view, Error *err)
{
    const JavaHeap *heap = chosen_heap(view, err);
    const HeapContents *contents = heap ? heap_contents_of(view->model, NULL, err) : NULL;
    const Document *document =
        contents ? heap_waste(view->call->arena, heap, contents, MOST_WASTE_ROWS, err) : NULL;
    if (document)
        document_write_layout(document, &view->call->json, NULL);
    return document != NULL;
}
UI_VIEW_ROUTE(waste)

typedef struct {
    const JavaHeap *heap;
    const HeapContents *contents;
    RowId object;
} ChosenObject;

static bool choose_object(const View *view, ChosenObject *chosen, Error *err)
{
    int64_t id = -1;
    const JavaHeap *heap = chosen_heap(view, err);
    if (!heap || !http_param_int(view->call, "id", &id, err) ||
        !java_heap_check_object(heap, id, err))
        return false;
    *chosen = (ChosenObject){heap, heap_contents_of(view->model, NULL, err), (RowId)id};
    return chosen->contents != NULL;
}

static bool object(const View *view, Error *err)
{
    ChosenObject chosen;
    if (!choose_object(view, &chosen, err))
        return false;
    document_write_layout(
        object_view(view->call->arena, chosen.heap, chosen.contents, chosen.object, MOST_ELEMENTS),
        &view->call->json, NULL);
    return true;
}
UI_VIEW_ROUTE(object)

static bool picture(const View *view, Error *err)
{
    ChosenObject chosen;
    if (!choose_object(view, &chosen, err))
        return false;
    HeapValues values = {view->model, chosen.contents};
    JavaPicture found = {.array = NO_ROW};
    if (!heap_contents_absence(chosen.contents) && values_is_bitmap(&values, chosen.object)) {
        DumpedPictures dumped = values_dumped_pictures(view->call->arena, &values);
        found = values_picture(&values, &dumped, chosen.object);
    }
    if (found.array == NO_ROW)
        return error_set(err, ERROR_NOT_FOUND, "the dump has no pixels for this object");
    view->call->content_type = found.media_type;
    values_write_picture(view->call->out, &found);
    return true;
}
UI_VIEW_ROUTE(picture)

const HttpRoute java_routes[] = {
    {"GET", "/api/recordings/*/classes", classes_route},
    {"GET", "/api/recordings/*/paths", paths_route},
    {"GET", "/api/recordings/*/leaks", leaks_route},
    {"GET", "/api/recordings/*/waste", waste_route},
    {"GET", "/api/recordings/*/object", object_route},
    {"GET", "/api/recordings/*/picture", picture_route},
    {0},
};
