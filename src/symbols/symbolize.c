#include "symbols/symbolize.h"

#include "symbols/native.h"

bool symbolize_model(Model *model, const SymbolOptions *options, Monitor *monitor, Error *err)
{
    Arena *scratch = arena_new(model->arena);
    size_t renamed = 0;
    Finder *finder = finder_new(scratch, options, origin_of(model, options), monitor, err);
    bool ok = finder && native_symbolize(model, finder, &renamed, err);
    arena_free(scratch);
    return ok;
}
