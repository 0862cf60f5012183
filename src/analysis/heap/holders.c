/* Dijkstra's algorithm. There are only a few different costs, so each has a plain queue, which
 * stays in order by itself. */
#include "analysis/heap/holders.h"

#include "model/heap_names.h"

typedef enum {
    STEP_OWN,
    STEP_FRAMEWORK,
    STEP_THREAD_LOCAL,
    STEP_NATIVE,
    STEP_LOCAL,
    STEP_AVOIDED,
    STEP_KINDS
} StepKind;

static const uint32_t step_costs[STEP_KINDS] = {
    [STEP_OWN] = 1,          [STEP_FRAMEWORK] = 16,  [STEP_THREAD_LOCAL] = 1 << 22,
    [STEP_NATIVE] = 1 << 23, [STEP_LOCAL] = 1 << 24, [STEP_AVOIDED] = 1 << 28};

typedef struct {
    RowId object;
    uint32_t cost;
} Offer;

typedef struct {
    VEC(Offer) offers;
    size_t taken;
} Queue;

typedef struct {
    Arena *scratch;
    const FieldRoles *roles;
    Holders found;
    Queue queues[STEP_KINDS];
} Search;

static bool is_thread(const Model *model, RowId type)
{
    for (size_t i = 0; type != NO_ROW && i < HEAP_MAX_INHERITANCE; i++) {
        if (bytes_is(model_text(model, heap_graph_class_name(model, type)), "java.lang.Thread"))
            return true;
        type = heap_graph_class_superclass_id(model, type);
    }
    return false;
}

static bool is_of_class_objects(const Model *model, RowId type)
{
    return bytes_starts_with(model_text(model, heap_graph_class_name(model, type)),
                             HEAP_CLASS_OBJECT_PREFIX);
}

StartKind holders_start_kind(const Model *model, RowId object)
{
    RowId type = heap_graph_object_type_id(model, object);
    Bytes root = model_text(model, heap_graph_object_root_type(model, object));
    bytes_eat(&root, "ROOT_");
    if (is_of_class_objects(model, type) || bytes_is(root, "STICKY_CLASS"))
        return heap_graph_object_reachable(model, object) ? START_CLASS : START_NONE;
    if (root.len == 0 || bytes_is(root, "FINALIZING") || bytes_is(root, "REFERENCE_CLEANUP"))
        return START_NONE;
    /* A running thread is a local variable too, and an object keeps only one kind of root. */
    if (bytes_is(root, "THREAD_OBJECT") || is_thread(model, type))
        return START_THREAD;
    bool is_lasting = bytes_is(root, "JNI_GLOBAL") || bytes_is(root, "VM_INTERNAL") ||
                      bytes_is(root, "INTERNED_STRING");
    return is_lasting ? START_NATIVE : START_LOCAL;
}

static void offer(Search *search, StepKind kind, uint32_t so_far, RowId object, RowId reference)
{
    uint32_t cost = (uint32_t)MIN_OF((uint64_t)so_far + step_costs[kind], (uint64_t)UINT32_MAX);
    uint32_t *known = &search->found.costs[object - search->found.first];
    if (*known != 0 && *known <= cost)
        return;
    *known = cost;
    search->found.references[object - search->found.first] = reference;
    VEC_PUSH(search->scratch, &search->queues[kind].offers, (Offer){object, cost});
}

static bool take_cheapest(Search *search, Offer *cheapest)
{
    Queue *best = NULL;
    for (Queue *queue = search->queues; queue < search->queues + STEP_KINDS; queue++) {
        if (queue->taken == queue->offers.len ||
            (best && queue->offers.items[queue->taken].cost >= cheapest->cost))
            continue;
        best = queue;
        *cheapest = queue->offers.items[queue->taken];
    }
    if (best && ++best->taken == best->offers.len)
        best->taken = best->offers.len = 0;
    return best != NULL;
}

static void offer_starts(Search *search, RowId end)
{
    /* Clearing a field that holds a class or a running thread would not free it. */
    static const StepKind kinds[] = {[START_CLASS] = STEP_OWN,
                                     [START_THREAD] = STEP_OWN,
                                     [START_NATIVE] = STEP_NATIVE,
                                     [START_LOCAL] = STEP_LOCAL};
    const Model *model = search->found.model;
    bool *is_class = ARENA_ARRAY(search->scratch, bool, heap_graph_class_row_count(model));
    for (RowId type = 0; type < heap_graph_class_row_count(model); type++)
        is_class[type] = is_of_class_objects(model, type);
    for (RowId object = search->found.first; object < end; object++) {
        if (LIKELY(!is_class[heap_graph_object_type_id(model, object)] &&
                   !heap_graph_object_root_type(model, object).index))
            continue;
        StartKind start = holders_start_kind(model, object);
        if (start != START_NONE)
            offer(search, kinds[start], 0, object, NO_ROW);
    }
}

static void offer_references(Search *search, Offer from, bool is_avoided)
{
    const Model *model = search->found.model;
    for (RowId row = heap_graph_object_reference_set_id(model, from.object);
         heap_graph_is_reference_of(model, row, from.object); row++) {
        RowId owned = heap_graph_reference_owned_id(model, row);
        FieldRole role = field_role(search->roles, row);
        if (owned == NO_ROW || role == FIELD_WEAK)
            continue;
        StepKind kind = is_avoided                   ? STEP_AVOIDED
                        : role == FIELD_FRAMEWORK    ? STEP_FRAMEWORK
                        : role == FIELD_THREAD_LOCAL ? STEP_THREAD_LOCAL
                                                     : STEP_OWN;
        offer(search, kind, from.cost, owned, row);
    }
}

Holders holders_find(Arena *arena, const FieldRoles *roles, RowId dump, const IntMap *marks)
{
    const Model *model = roles->model;
    RowId count = (RowId)heap_dump_object_count(model, dump);
    Search search = {.scratch = arena_new(arena),
                     .roles = roles,
                     .found = {.model = model,
                               .first = heap_dump_first_object_id(model, dump),
                               .costs = ARENA_ARRAY(arena, uint32_t, count),
                               .references = ARENA_ARRAY(arena, RowId, count)}};
    offer_starts(&search, search.found.first + count);
    size_t missing = marks ? marks->len + marks->has_zero : count;
    for (Offer next; missing > 0 && take_cheapest(&search, &next);) {
        if (next.cost != search.found.costs[next.object - search.found.first])
            continue;
        uint64_t mark = marks ? intmap_get(marks, next.object, HOLDER_ORDINARY) : HOLDER_WANTED;
        if (mark != HOLDER_ORDINARY) {
            missing--;
            VEC_PUSH(arena, &search.found.order, next.object);
        }
        offer_references(&search, next, mark == HOLDER_AVOIDED);
    }
    arena_free(search.scratch);
    return search.found;
}

RowId holders_owner(const Holders *holders, RowId object)
{
    RowId reference = holders_reference(holders, object);
    return reference == NO_ROW ? NO_ROW : heap_graph_reference_owner_id(holders->model, reference);
}

HeapPath holders_path(Arena *arena, const Holders *holders, RowId object)
{
    HeapPath path = {0};
    for (RowId reference = NO_ROW; object != NO_ROW; object = holders_owner(holders, object)) {
        VEC_PUSH(arena, &path, (PathStep){.object = object, .reference = reference, .length = 1});
        reference = holders_reference(holders, object);
    }
    heap_path_reverse(&path);
    return path;
}
