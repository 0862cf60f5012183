#include "symbols/unwind.h"

#include "base/intmap.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "symbols/kept_names.h"
#include "symbols/placement.h"

#define METADATA_UNWOUND_WITH "unwound_with"

typedef struct {
    FoundLibrary found;
    FrameRules *rules; /* NULL if no file was found. */
} Library;

struct Unwinder {
    Arena *arena;
    Model *model;
    Finder *finder;
    RuleReader *reader;
    IntMap libraries; /* By path and build id. */
    WalkedStack stack;

    /* For the sample at hand. */
    FindMapping find_mapping;
    void *context;
};

Unwinder *unwinder_new(Arena *arena, Model *model, const SymbolOptions *options, Error *err)
{
    Unwinder *unwinder = ARENA_NEW(arena, Unwinder);
    unwinder->arena = arena;
    unwinder->model = model;
    unwinder->reader = rule_reader_new(arena, err);
    /* Without a monitor: naming the frames searches the same files, and gives the warnings. */
    if (unwinder->reader)
        unwinder->finder = finder_new(arena, options, origin_of(model, options), NULL, err);
    if (!unwinder->finder)
        return NULL;
    finder_add_bundle(unwinder->finder);
    return unwinder;
}

static const Library *find_library(Unwinder *unwinder, const UnwindMapping *mapping)
{
    uint64_t key = intmap_pair(mapping->path.index, mapping->build_id.index);
    Library *library = (Library *)(uintptr_t)intmap_get(&unwinder->libraries, key, 0);
    if (library)
        return library;
    library = ARENA_NEW(unwinder->arena, Library);
    intmap_put(unwinder->arena, &unwinder->libraries, key, (uintptr_t)library);
    LibraryQuery query = {model_text(unwinder->model, mapping->path),
                          model_text(unwinder->model, mapping->build_id), mapping->offset,
                          mapping->end > UINT32_MAX};
    library->found = finder_find(unwinder->finder, unwinder->arena, &query);
    for (size_t i = 0; i < library->found.files.len; i++) {
        const SymbolFile *file = &library->found.files.items[i];
        if (file->binary == found_layout(&library->found) && file->binary->format == BINARY_ELF) {
            library->rules = frame_rules_new(unwinder->reader, &library->found);
            if (file->path)
                notes_append_text(unwinder->model, METADATA_UNWOUND_WITH, bytes_of(file->name));
        }
    }
    return library;
}

StringList unwind_files_used(Arena *arena, const Model *model)
{
    StringList paths = {0};
    StrId wanted = model_find(model, METADATA_UNWOUND_WITH);
    for (RowId id = 0; wanted.index != 0 && id < metadata_row_count(model); id++)
        if (str_same(metadata_name(model, id), wanted))
            VEC_PUSH(arena, &paths, model_cstring(model, metadata_str_value(model, id)));
    return paths;
}

static bool locate(void *context, uint64_t address, CodePlace *place)
{
    Unwinder *unwinder = context;
    UnwindMapping mapping;
    if (!unwinder->find_mapping(unwinder->context, address, &mapping))
        return false;
    const Library *library = find_library(unwinder, &mapping);
    if (library->rules) {
        uint64_t offset = address - mapping.start + mapping.offset;
        MappedRange range = {mapping.offset, mapping.end - mapping.start};
        *place = (CodePlace){.rules = library->rules,
                             .address = offset + placement_bias(&library->found, range, offset)};
    }
    return true;
}

const WalkedStack *unwind_stack(Unwinder *unwinder, const StackSample *sample,
                                FindMapping find_mapping, void *context)
{
    unwinder->find_mapping = find_mapping;
    unwinder->context = context;
    stack_walk(sample, locate, unwinder, &unwinder->stack);
    return &unwinder->stack;
}
