#include "cli/options/heap_options.h"

#include "analysis/heap/dumps.h"
#include "cli/options/open_options.h"

const Option heap_options[] = {
    {"app", 'a', OPTION_TEXT, "APP",
     "This package, process name or pid (default: the largest heap)"},
    {"dump", 0, OPTION_INT, "N", "Which dump, from 1 (default: the last)", .least = 1},
    {0},
};

static RowId dump_of_object(const Model *model, const char *object)
{
    int64_t id;
    if (!bytes_to_int(bytes_trim(bytes_of(object)), &id))
        return NO_ROW;
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++) {
        RowId first = heap_dump_first_object_id(model, dump);
        if (first != NO_ROW && id >= first && id - first < heap_dump_object_count(model, dump))
            return dump;
    }
    return NO_ROW;
}

const JavaHeap *open_java_heap(const Invocation *call, const char *object, Error *err)
{
    const char *app = option_text(call, "app", NULL);
    const Model *model = open_recording(call, call->arguments.items[0], err);
    if (!model)
        return NULL;
    RowId dump = app || option_given(call, "dump") ? NO_ROW : dump_of_object(model, object);
    if (dump == NO_ROW)
        dump = java_heap_choose(call->arena, model, app, option_int(call, "dump", 0), err);
    if (dump == NO_ROW)
        return NULL;
    HeapList list = heap_list(call->arena, model, HEAP_JAVA, NULL);
    const char *process = heap_process_label(call->arena, model, heap_dump_upid(model, dump));
    if (list.series.len > 1 || list.most_dumps > 1)
        monitor_info(call->monitor, "This is dump %u of %s; --app and --dump choose another.",
                     list.places[dump].position + 1, process ? process : "the process");
    return java_heap_of(model, dump);
}
