#include "model/model.h"

#include "model/derived.h"

#define DECLARE_EXTERN(name) extern const TableSpec name##_spec;
#define LIST_SPEC(name) &name##_spec,

MODEL_TABLES(DECLARE_EXTERN)

Model *model_new(Arena *arena)
{
    static const TableSpec *const specs[] = {MODEL_TABLES(LIST_SPEC)};
    Model *model = ARENA_NEW(arena, Model);
    model->arena = arena;
    model->store = store_new(arena, specs, COUNT_OF(specs));
    model->derived = derived_store_new(arena);
    return model;
}
