#include "model/heap_contents.h"

static bool build(DerivedBuild *build, Error *err)
{
    const Model *model = build->model;
    HeapContents *contents = ARENA_NEW(build->arena, HeapContents);
    build->result.value = contents;
    if (!model->read_heap_contents || heap_graph_object_row_count(model) == 0)
        return true;
    if (!model->read_heap_contents(model->source, model_new(build->arena), contents, build->monitor,
                                   err))
        return false;
    return !contents->objects ||
           (contents->object_count == heap_graph_object_row_count(model) &&
            contents->class_count == heap_graph_class_row_count(model)) ||
           error_set(err, ERROR_IO, "the heap dump has changed since it was opened");
}

static const Derivation heap_contents = {.build = build};

const HeapContents *heap_contents_of(const Model *model, Monitor *monitor, Error *err)
{
    DerivedRequest request = {.derivation = &heap_contents, .monitor = monitor};
    const Derived *derived = derived_get(model, request, err);
    return derived ? derived->value : NULL;
}

const char *heap_contents_absence(const HeapContents *contents)
{
    if (!contents->objects)
        return "a heap graph has only references and sizes, where an hprof also has values";
    return contents->is_blank ? "this bundle was made without --contents, so it has no values"
                              : NULL;
}
