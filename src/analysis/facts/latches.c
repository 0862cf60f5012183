#include "analysis/facts/latches.h"

#include "analysis/facts/pacing.h"
#include "analysis/facts/process_names.h"
#include "base/hash.h"
#include "model/args.h"
#include "model/schema_core.h"

typedef struct {
    Bytes package;
    Latches latches;
} Layer;

typedef VEC(Layer) Layers;

/* SurfaceFlinger counts each layer's queued buffers, under the layer's name. A fall is a latch. */
static void add_queue_counters(Lookup *lookup, Layers *layers)
{
    const Model *model = lookup->model;
    StrId type = model_find(model, "atrace_counter");
    for (RowId track = 0; type.index && track < track_row_count(model); track++) {
        if (!str_same(track_type(model, track), type))
            continue;
        Layer layer = {process_names_package_of_layer(model_text(model, track_name(model, track)))};
        RowSpan depths = layer.package.len ? lookup_counters(lookup, track) : (RowSpan){0};
        for (size_t i = 1; i < depths.len; i++)
            if (counter_value(model, depths.rows[i]) < counter_value(model, depths.rows[i - 1]))
                VEC_PUSH(lookup->arena, &layer.latches, counter_ts(model, depths.rows[i]));
        if (layer.latches.len)
            VEC_PUSH(lookup->arena, layers, layer);
    }
}

/* The data source android.surfaceflinger.frame has an event for each. */
static void add_latch_events(Lookup *lookup, Layers *layers)
{
    const Model *model = lookup->model;
    RowList events = lookup_search(lookup, ROLE_BIT(ROLE_LATCH));
    StrId key = model_find(model, "layer_name");
    IntMap positions = {0};
    for (size_t i = 0; i < events.len; i++) {
        Arg name;
        if (!args_find(model, slice_arg_set_id(model, events.items[i]), key, &name) ||
            name.type != ARG_TEXT)
            continue;
        size_t at = intmap_get(&positions, name.text.index, layers->len);
        if (at >= layers->len) {
            intmap_put(lookup->arena, &positions, name.text.index, at);
            VEC_PUSH(lookup->arena, layers,
                     (Layer){process_names_package_of_layer(model_text(model, name.text))});
        }
        VEC_PUSH(lookup->arena, &layers->items[at].latches, slice_ts(model, events.items[i]));
    }
}

const Latches *latches_find(Lookup *lookup)
{
    const Model *model = lookup->model;
    Layers layers = {0};
    add_queue_counters(lookup, &layers);
    add_latch_events(lookup, &layers);
    IntMap busiest = {0}; /* By the hash of a package. */
    for (size_t i = 0; i < layers.len; i++) {
        uint64_t key = hash_bytes(layers.items[i].package);
        if (layers.items[i].package.len &&
            layers.items[i].latches.len >= layers.items[intmap_get(&busiest, key, i)].latches.len)
            intmap_put(lookup->arena, &busiest, key, i);
    }
    Latches *by_process = ARENA_ARRAY(lookup->arena, Latches, process_row_count(model));
    for (Upid upid = 0; layers.len && upid < process_row_count(model); upid++) {
        Bytes name = process_names_get(model, upid);
        size_t at = intmap_get(&busiest, hash_bytes(bytes_cut(&name, ':')), SIZE_MAX);
        if (at < layers.len)
            by_process[upid] = layers.items[at].latches;
    }
    return by_process;
}

bool latches_keep_pace(Latches latches, TimeSpan span, int64_t period)
{
    size_t low = 0, high = latches.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (latches.items[middle] <= span.start)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; low > 0 && i < latches.len; i++) {
        if (pacing_is_hitch((double)latches.items[i] - (double)latches.items[i - 1],
                            (double)period))
            return false;
        if (latches.items[i] >= span.end)
            return true;
    }
    return false;
}
