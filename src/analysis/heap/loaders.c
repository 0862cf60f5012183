#include "analysis/heap/loaders.h"

#include "analysis/heap/histogram.h"
#include "model/heap_names.h"

StrId loader_kind(const Model *model, RowId type)
{
    static const char *const usual[] = {"dalvik.system.PathClassLoader",
                                        "java.lang.BootClassLoader",
                                        "jdk.internal.loader.ClassLoaders$", "sun.misc.Launcher$"};
    RowId loader = heap_graph_class_classloader_id(model, type);
    if (loader == NO_ROW)
        return NO_STR;
    StrId kind = heap_names_class(model, heap_graph_object_type_id(model, loader));
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (bytes_starts_with(model_text(model, kind), usual[i]))
            return NO_STR;
    return kind;
}

Bytes loader_short_name(const Model *model, StrId kind)
{
    Bytes name = model_text(model, kind);
    size_t dot = bytes_find_last_byte(name, '.');
    return dot == BYTES_NOT_FOUND ? name : bytes_skip(name, dot + 1);
}

Bytes loader_label(Arena *arena, const Model *model, StrId class_name, StrId kind)
{
    Bytes name = java_heap_name(model, class_name);
    if (!kind.index)
        return name;
    Bytes loader = loader_short_name(model, kind);
    return bytes_of(
        arena_printf(arena, "%.*s" HISTOGRAM_LOADER "%.*s)", BYTES_ARG(name), BYTES_ARG(loader)));
}
