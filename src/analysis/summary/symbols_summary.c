/* The libraries whose missing symbols matter most. */
#include "analysis/facts/app.h"
#include "analysis/profile/tree.h"
#include "analysis/summary/summary.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

/* One library's frames without names. */
typedef struct {
    StrId path, build_id;
    bool is_kernel;
    double self, total;
} Unnamed;

typedef VEC(Unnamed) UnnamedList;

typedef struct {
    CallTree callsites;
    double whole;
    const char *label;
} Weights;

/* Events have different units, so only the first counts, and waiting comes last. */
static RowId main_event(const Model *model)
{
    RowId best = NO_ROW;
    for (RowId sample = 0; sample < perf_sample_row_count(model) && best != 0; sample++) {
        RowId event = perf_sample_perf_session_id(model, sample);
        if (event < best && perf_event_kind(model, event) != EVENT_OFF_CPU)
            best = event;
    }
    return best == NO_ROW ? perf_sample_perf_session_id(model, 0) : best;
}

static void weigh(Weights *weights, RowId callsite, int64_t weight)
{
    weights->whole += (double)MAX_OF(weight, 0);
    if (callsite != NO_ROW)
        tree_add(&weights->callsites, callsite, (Amount){.weight = MAX_OF(weight, 0)});
}

static Weights weigh_callsites(const Summary *summary)
{
    const Model *model = summary->model;
    Weights weights = {.callsites = tree_of_callsites(summary->scratch, model)};
    if (perf_sample_row_count(model) > 0) {
        RowId event = main_event(model);
        weights.label = model_cstring(model, perf_event_name(model, event));
        for (RowId id = 0; id < perf_sample_row_count(model); id++)
            if (perf_sample_perf_session_id(model, id) == event &&
                app_has_thread(summary->in_app, model, perf_sample_utid(model, id)))
                weigh(&weights, perf_sample_callsite_id(model, id), perf_sample_weight(model, id));
        return weights;
    }
    weights.label = "allocated bytes";
    for (RowId id = 0; id < heap_profile_allocation_row_count(model); id++)
        if (app_has_process(summary->in_app, heap_profile_allocation_upid(model, id)))
            weigh(&weights, heap_profile_allocation_callsite_id(model, id),
                  heap_profile_allocation_size(model, id));
    return weights;
}

/* For each frame, its library's place in the list plus one, or zero if it has a name. */
static uint32_t *find_unnamed(const Summary *summary, UnnamedList *list)
{
    const Model *model = summary->model;
    RowId count = stack_profile_frame_row_count(model);
    uint32_t *places = ARENA_ARRAY(summary->scratch, uint32_t, count);
    StrPool *keys = strpool_new(summary->scratch);
    for (RowId id = 0; id < count; id++) {
        FrameRow frame = stack_profile_frame_row(model, id);
        if (model_text(model, frame.name).len > 0 || frame.symbol_set_id != NO_ROW ||
            frame.mapping == NO_ROW)
            continue;
        StrId key[] = {stack_profile_mapping_name(model, frame.mapping),
                       stack_profile_mapping_build_id(model, frame.mapping)};
        places[id] = strpool_intern(keys, (Bytes){(const uint8_t *)key, sizeof key}).index;
        if (places[id] > list->len)
            VEC_PUSH(summary->scratch, list,
                     (Unnamed){key[0], key[1],
                               stack_profile_mapping_kind(model, frame.mapping) == MAPPING_KERNEL});
    }
    return places;
}

/* A stack counts once for a library, however often it enters it. */
static void add_weights(const Summary *summary, CallTree *tree, const uint32_t *places,
                        UnnamedList *list)
{
    tree_sum(tree);
    uint32_t *groups = ARENA_ARRAY(summary->scratch, uint32_t, tree->count);
    for (RowId id = 0; id < tree->count; id++)
        groups[id] = places[stack_profile_callsite_frame_id(summary->model, id)];
    const bool *outermost = tree_find_outermost(summary->scratch, tree, groups, list->len + 1);
    for (RowId id = 0; id < tree->count; id++) {
        if (groups[id] == 0)
            continue;
        Unnamed *library = &list->items[groups[id] - 1];
        library->self += (double)tree->nodes[id].self.weight;
        library->total += outermost[id] ? (double)tree->nodes[id].total.weight : 0;
    }
}

static int compare_unnamed(const void *left, const void *right)
{
    const Unnamed *a = left, *b = right;
    int order = COMPARE(b->self, a->self);
    order = order ? order : COMPARE(b->total, a->total);
    order = order ? order : COMPARE(a->path.index, b->path.index);
    return order ? order : COMPARE(a->build_id.index, b->build_id.index);
}

static bool add(const Summary *summary, Error *err)
{
    static const RowColumn columns[] = {
        {"share", "Self", UNIT_SHARE},
        {"total_share", "Total", UNIT_SHARE},
        {"library", "Library", UNIT_NONE},
        {"build_id", "Build id", UNIT_NONE},
    };
    (void)err;
    UnnamedList list = {0};
    const uint32_t *places = find_unnamed(summary, &list);
    if (list.len == 0)
        return true;
    Weights weights = weigh_callsites(summary);
    add_weights(summary, &weights.callsites, places, &list);
    VEC_SORT(&list, compare_unnamed);
    if (list.items[0].total == 0)
        return true;

    Section *section = document_section(summary->document, "symbols", "Missing symbols");
    Sheet *sheet = document_table(section, "unresolved", NULL, columns, COUNT_OF(columns));
    bool has_kernel = false;
    for (size_t i = 0; i < MIN_OF(list.len, summary->rows) && list.items[i].total > 0; i++) {
        const Unnamed *library = &list.items[i];
        Bytes build_id = model_text(summary->model, library->build_id);
        has_kernel |= library->is_kernel;
        document_row(sheet, (Value[]){value_share(library->self, weights.whole),
                                      value_share(library->total, weights.whole),
                                      value_text(model_text(summary->model, library->path)),
                                      build_id.len ? value_text(build_id) : value_null()});
    }
    document_note(section,
                  "Shares of %s in frames without a name. To name them, give --symdir the "
                  "unstripped files with these build ids%s.",
                  weights.label, has_kernel ? ", and --kallsyms or --vmlinux for the kernel" : "");
    return true;
}

const SummaryPart symbols_summary = {.order = 80, .add = add};
