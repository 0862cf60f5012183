#include "analysis/heap/waste.h"

#include "base/file.h"
#include "cli/options/heap_options.h"
#include "cli/options/open_options.h"
#include "cli/options/symbol_options.h"

enum { DEFAULT_ROWS = 10 };

static const Option OPTIONS[] = {
    {"top", 0, OPTION_INT, "N", "Rows of each kind; 0 is all (default: 10)"},
    {0},
};

static bool run(Invocation *call, Error *err)
{
    const JavaHeap *heap = open_java_heap(call, NULL, err);
    const HeapContents *contents = heap ? heap_contents_of(heap->model, call->monitor, err) : NULL;
    const Document *document =
        contents ? heap_waste(call->arena, heap, contents, option_top(call, DEFAULT_ROWS), err)
                 : NULL;
    if (!document || !file_check_mapped(call->arena, err))
        return false;
    document_write(document, call->out, call->style);
    return true;
}

const Command waste_command = {
    .name = "waste",
    .group = GROUP_UNDERSTAND,
    .summary = "Find equal strings, arrays and bitmaps, and idle collections, in a Java heap",
    .usage = "RECORDING [options]",
    .description = "It needs an hprof, and shows the beginning of each repeated string.",
    .examples = "sonde waste app.hprof\n"
                "sonde waste last --top 30",
    .options = {OPTIONS, heap_options, format_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
