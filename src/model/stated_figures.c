#include "model/stated_figures.h"

#include "codec/wildcard.h"

static RowId row_of(StatedFigures *figures, StatedKey key)
{
    Model *model = figures->model;
    StatedFigureRow row = {.topic = key.topic,
                           .benchmark = key.benchmark,
                           .upid = key.upid,
                           .name = model_intern(model, key.name),
                           .iteration = key.iteration,
                           .unit = model_intern_cstring(model, units_name(key.unit))};
    uint64_t hash = hash_combine(hash_combine(intmap_pair(key.topic, key.upid),
                                              intmap_pair(key.benchmark.index, row.name.index)),
                                 (uint64_t)key.iteration);
    bool added;
    uint64_t *id = intmap_slot(figures->arena, &figures->rows, hash, &added);
    if (added)
        *id = stated_figure_append(model, &row);
    return (RowId)*id;
}

void stated_figures_set(StatedFigures *figures, StatedKey key, double value)
{
    stated_figure_set_value(figures->model, row_of(figures, key), value);
}

/* As Android sorts them for dumpsys meminfo. The first match counts. */
static const char *kind_of_mapping(Bytes path)
{
    static const char *const kinds[][2] = {
        {"*jit-*cache*", "code"},
        {"*dalvik-* space*", "Java heap"},
        {"*.art", "Java heap"},
        {"*.art]", "Java heap"},
        {"[heap]", "native heap"},
        {"*libc_malloc*", "native heap"},
        {"[anon:scudo:*", "native heap"},
        {"[anon:GWP-ASan*", "native heap"},
        {"[stack*", "stacks"},
        {"[anon:stack_and_tls:*", "stacks"},
        {"/dev/kgsl*", "graphics"},
        {"/dev/mali*", "graphics"},
        {"/dev/dri/*", "graphics"},
        {"/dev/nvidia*", "graphics"},
        {"*dmabuf*", "graphics"},
        {"*.so", "code"},
        {"*.so.*", "code"},
        {"*.apk", "code"},
        {"*.jar", "code"},
        {"*dex", "code"},
        {"*.oat", "code"},
        {"*.ttf", "code"},
        {"*/bin/*", "code"},
    };
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        if (wildcard_match(bytes_of(kinds[at][0]), path))
            return kinds[at][1];
    return "other";
}

void stated_figures_add_mapping(StatedFigures *figures, Upid upid, Bytes path, const char *measure,
                                double kib)
{
    if (bytes_ends_with(path, " (deleted)"))
        path.len -= strlen(" (deleted)");
    Arena *scratch = arena_new(figures->arena);
    const StatedKey keys[] = {
        {.topic = TOPIC_MEMORY, .name = bytes_of(arena_printf(scratch, "total %s", measure))},
        {.topic = TOPIC_MEMORY,
         .name = bytes_of(arena_printf(scratch, "%s of %s", measure, kind_of_mapping(path)))},
        {.topic = TOPIC_MAPPING, .name = path.len ? path : BYTES("[anonymous]")},
    };
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        StatedKey key = keys[at];
        key.upid = upid;
        key.unit = UNIT_BYTES;
        RowId row = row_of(figures, key);
        stated_figure_set_value(figures->model, row,
                                stated_figure_value(figures->model, row) + kib * 1024);
    }
    arena_free(scratch);
}
