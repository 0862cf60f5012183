#include "model/raw_events.h"

#include "model/derived.h"

static bool build(DerivedBuild *build, Error *err)
{
    const Model *model = build->model;
    Model *raw = model_new(build->arena);
    raw->store.strings = strpool_fork(build->arena, model->store.strings);
    raw->store.blobs = strpool_fork(build->arena, model->store.blobs);
    if (model->read_raw_events && !model->read_raw_events(model->source, raw, build->monitor, err))
        return false;
    store_seal(&raw->store);
    build->result.value = raw;
    return true;
}

static const Derivation raw_events = {.build = build};

const Model *raw_events_of(const Model *model, Monitor *monitor, Error *err)
{
    DerivedRequest request = {.derivation = &raw_events, .monitor = monitor};
    const Derived *derived = derived_get(model, request, err);
    return derived ? derived->value : NULL;
}
