#include "analysis/heap/object_view.h"
#include "base/file.h"
#include "cli/options/heap_options.h"
#include "cli/options/open_options.h"
#include "cli/options/symbol_options.h"

enum { DEFAULT_ELEMENTS = 100 };

static const Option OPTIONS[] = {
    {"top", 0, OPTION_INT, "N", "Elements of an array; 0 is all (default: 100)"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    const char *target = call->arguments.items[1];
    int64_t id;
    if (!bytes_to_int(bytes_trim(bytes_of(target)), &id))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" is not an object's number\n"
                         "`sonde paths RECORDING CLASS` shows the numbers of a class's objects.",
                         target);
    const JavaHeap *heap = open_java_heap(call, target, err);
    if (!heap || !java_heap_check_object(heap, id, err))
        return false;
    const HeapContents *contents = heap_contents_of(heap->model, call->monitor, err);
    if (!contents)
        return false;
    const Document *document =
        object_view(call->arena, heap, contents, (RowId)id, option_top(call, DEFAULT_ELEMENTS));
    if (!file_check_mapped(call->arena, err))
        return false;
    OutputStyle style = call->style;
    style.width = 0; /* A string's text is shown whole. */
    document_write(document, call->out, style);
    return true;
}

const Command object_command = {
    .name = "object",
    .group = GROUP_LOOK,
    .summary = "Show a Java object's fields, an array's elements or a string's text",
    .usage = "RECORDING OBJECT [options]",
    .description =
        "OBJECT is a number from `sonde explain`, `summary`, `paths` or `waste`, or an id\n"
        "in heap_graph_object. Values need an hprof; a heap graph has only references.",
    .examples = "sonde object app.hprof 48213",
    .options = {OPTIONS, heap_options, format_options, open_options, symbol_options},
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
