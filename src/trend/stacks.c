#include "trend/stacks.h"

#include <assert.h>
#include <math.h>

#include "analysis/facts/stable_names.h"
#include "analysis/math/ranking.h"
#include "analysis/profile/tree.h"
#include "trend/run.h"

enum {
    NO_PARENT = -1,
    NODE_FIELDS = 3,
    /* Each may get a child that sums the rest, and so may the root. */
    KEPT_CALLS = STACKS_MOST_NODES / 2 - 1,
    KEPT_FUNCTIONS = 10000,
    /* With the other limits, this keeps a run within a server's 4 MiB. */
    KEPT_NAME_BYTES = 1500000,
};

#define LARGEST_WEIGHT 1e300 /* Any sum of them is finite. */
#define SMALLER_CALLS "[smaller calls]"

typedef struct {
    int64_t parent;
    uint32_t function;
    double weight;
} Node;

typedef struct {
    const char *name;
    int64_t origin;
    double self, total;
} Function;

/* No two functions have one name, and no two nodes one parent and function. */
typedef struct {
    Arena *arena;
    const char *measure;
    Unit unit;
    VEC(Function) functions;
    VEC(Node) nodes;
    IntMap function_ids, node_ids;
    Out *buffer;
    bool has_sums, is_complete;
} Tree;

static void write_tree(const Tree *tree, double divisor, JsonWriter *json)
{
    const Function *functions = tree->functions.items;
    json_put_string(json, "measure", tree->measure);
    json_put_string(json, "unit", units_name(tree->unit));
    json_begin_array(json, "functions");
    for (size_t i = 0; i < tree->functions.len; i++)
        json_put_string(json, NULL, functions[i].name);
    json_end_array(json);
    json_begin_array(json, "origins");
    for (size_t i = 0; i < tree->functions.len; i++)
        json_put_int(json, NULL, functions[i].origin);
    json_end_array(json);
    json_begin_array(json, "nodes");
    for (size_t i = 0; i < tree->nodes.len; i++) {
        json_begin_array(json, NULL);
        json_put_int(json, NULL, tree->nodes.items[i].parent);
        json_put_int(json, NULL, tree->nodes.items[i].function);
        json_put_real(json, NULL, tree->nodes.items[i].weight / divisor);
        json_end_array(json);
    }
    json_end_array(json);
    for (int is_total = 0; tree->has_sums && is_total < 2; is_total++) {
        json_begin_array(json, is_total ? "total" : "self");
        for (size_t i = 0; i < tree->functions.len; i++)
            json_put_real(json, NULL,
                          (is_total ? functions[i].total : functions[i].self) / divisor);
        json_end_array(json);
    }
    json_put_bool(json, "complete", tree->is_complete);
}

static uint32_t find_function(Tree *tree, Bytes name, int64_t origin)
{
    if (!tree->buffer)
        tree->buffer = out_to_memory(tree->arena);
    const char *stored = run_figure_name(tree->arena, stable_function_name(name, tree->buffer));
    bool added;
    uint64_t *id =
        intmap_slot(tree->arena, &tree->function_ids, hash_bytes(bytes_of(stored)), &added);
    if (added) {
        *id = tree->functions.len;
        VEC_PUSH(tree->arena, &tree->functions, (Function){.name = stored, .origin = origin});
    }
    return (uint32_t)*id;
}

static int64_t add_node(Tree *tree, int64_t parent, uint32_t function, double weight)
{
    bool added;
    uint64_t *id =
        intmap_slot(tree->arena, &tree->node_ids, intmap_pair((uint32_t)parent, function), &added);
    if (added) {
        *id = tree->nodes.len;
        VEC_PUSH(tree->arena, &tree->nodes, (Node){.parent = parent, .function = function});
    }
    tree->nodes.items[*id].weight += weight;
    return (int64_t)*id;
}

/* Sums up the functions of a whole tree. Returns each node's weight with its callees'. */
static double *sum_functions(Tree *tree)
{
    size_t count = tree->nodes.len;
    CallTree shape = tree_new(tree->arena, count);
    uint32_t *groups = ARENA_ARRAY(tree->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const Node *node = &tree->nodes.items[i];
        uint32_t parent = node->parent == NO_PARENT ? PROFILE_ROOT : (uint32_t)node->parent;
        tree_add(&shape, tree_append(&shape, parent), (Amount){0});
        groups[i] = node->function;
    }
    tree_sum(&shape);
    const bool *is_outermost =
        tree_find_outermost(tree->arena, &shape, groups, tree->functions.len);

    /* The weights of a stored tree are rates, which a CallTree cannot hold. */
    double *totals = ARENA_ARRAY(tree->arena, double, count);
    for (size_t i = count; i-- > 0;) {
        const Node *node = &tree->nodes.items[i];
        totals[i] += node->weight;
        if (node->parent != NO_PARENT)
            totals[node->parent] += totals[i];
        tree->functions.items[node->function].self += node->weight;
        tree->functions.items[node->function].total += is_outermost[i] ? totals[i] : 0;
    }
    tree->has_sums = tree->is_complete = true;
    return totals;
}

/* A heap with nothing left in it is still compared by what is left in it. */
static const ProfileMeasure *choose_measure(const Profile *profile)
{
    const ProfileMeasure *usual = profile_main_measure(profile);
    const ProfileMeasure *unreleased = profile_find_measure(profile, "unreleased-size");
    return usual && unreleased && usual == profile_find_measure(profile, "total-size") ? unreleased
                                                                                       : usual;
}

static Tree read_profile(Arena *arena, const Profile *profile, const ProfileMeasure *measure)
{
    CallTree calls = tree_of_stacks(arena, profile);
    /* A heap that shrank has negative entries, which a flame graph cannot show. */
    for (size_t i = 0; i < measure->entries.len; i++)
        if (measure->entries.items[i].weight > 0)
            tree_add(&calls, measure->entries.items[i].stack,
                     (Amount){.weight = measure->entries.items[i].weight});
    tree_sum(&calls);

    Tree tree = {.arena = arena, .measure = profile_label(profile, measure), .unit = measure->unit};
    int64_t *nodes = ARENA_ARRAY(arena, int64_t, calls.count);
    IntMap functions = {0};
    for (size_t i = 0; i < calls.reached_count; i++) {
        uint32_t id = calls.reached[i], parent = calls.nodes[id].parent;
        bool added;
        uint64_t *function =
            intmap_slot(arena, &functions, profile->stacks.items[id].function, &added);
        const ProfileFunction *leaf = profile_leaf(profile, id);
        if (added)
            *function = find_function(&tree, profile_text(profile, leaf->name), leaf->owner);
        nodes[id] = add_node(&tree, parent == PROFILE_ROOT ? NO_PARENT : nodes[parent],
                             (uint32_t)*function, (double)calls.nodes[id].self.weight);
    }
    return tree;
}

static int64_t rank_of(double weight)
{
    return (int64_t)fmin(weight, 0x1p62);
}

/* By function of `whole`: its id in `kept`, or zero. */
static uint32_t *keep_functions(const Tree *whole, Tree *kept)
{
    int64_t *totals = ARENA_ARRAY(whole->arena, int64_t, whole->functions.len);
    for (size_t i = 0; i < whole->functions.len; i++)
        totals[i] = rank_of(whole->functions.items[i].total);
    Ranking ranking = ranking_top(whole->arena, totals, whole->functions.len, KEPT_FUNCTIONS);
    assert(ranking.len <= whole->functions.len);
    uint32_t *ids = ARENA_ARRAY(whole->arena, uint32_t, whole->functions.len);
    for (size_t i = 0, bytes = 0; i < ranking.len && bytes < KEPT_NAME_BYTES; i++) {
        const Function *function = &whole->functions.items[ranking.items[i].id];
        ids[ranking.items[i].id] = (uint32_t)kept->functions.len;
        VEC_PUSH(kept->arena, &kept->functions, *function);
        bytes += strlen(function->name);
    }
    kept->is_complete = kept->functions.len > whole->functions.len;
    return ids;
}

static Tree prune(const Tree *whole, const double *totals)
{
    Arena *arena = whole->arena;
    size_t count = whole->nodes.len;
    Tree kept = {.arena = arena, .measure = whole->measure, .unit = whole->unit, .has_sums = true};
    uint32_t smaller = find_function(&kept, BYTES(SMALLER_CALLS), CODE_NATIVE);
    const uint32_t *functions = keep_functions(whole, &kept);

    int64_t *ranks = ARENA_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_of(totals[i]);
    Ranking heaviest = ranking_top(arena, ranks, count, KEPT_CALLS);
    bool *is_kept = ARENA_ARRAY(arena, bool, count);
    for (size_t i = 0; i < heaviest.len; i++)
        is_kept[heaviest.items[i].id] = true;

    int64_t *ids = ARENA_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        const Node *node = &whole->nodes.items[i];
        bool has_place = node->parent == NO_PARENT || is_kept[node->parent];
        is_kept[i] &= has_place && functions[node->function] != smaller;
        if (has_place)
            ids[i] = add_node(&kept, node->parent == NO_PARENT ? NO_PARENT : ids[node->parent],
                              is_kept[i] ? functions[node->function] : smaller,
                              is_kept[i] ? node->weight : totals[i]);
    }
    if (count == 0)
        add_node(&kept, NO_PARENT, smaller, 0);
    return kept;
}

const char *stacks_summarize(Arena *arena, const Profile *profile, double divisor)
{
    const ProfileMeasure *measure = choose_measure(profile);
    if (!measure)
        return NULL;
    Tree whole = read_profile(arena, profile, measure);
    Tree kept = prune(&whole, sum_functions(&whole));
    JsonWriter json = {out_to_memory(arena)};
    json_begin_object(&json, NULL);
    write_tree(&kept, divisor, &json);
    json_end_object(&json);
    return out_cstring(json.out);
}

static bool is_index(double value, double least, size_t end)
{
    return value >= least && value < (double)end && value == floor(value);
}

/* Fills `ids` with the place in the tree of each of the message's functions. */
static bool read_functions(Tree *tree, const json_t *message, uint32_t *ids, size_t count)
{
    tree->has_sums =
        message_count(message, "self") == count && message_count(message, "total") == count;
    tree->is_complete = tree->has_sums && json_is_true(json_object_get(message, "complete"));
    for (size_t i = 0; i < count; i++) {
        double origin = json_number_value(message_item(message, "origins", i));
        if (!is_index(origin, 0, CODE_KERNEL + 1))
            return false;
        ids[i] =
            find_function(tree, bytes_of(json_string_value(message_item(message, "functions", i))),
                          (int64_t)origin);
        if (!tree->has_sums)
            continue;
        Function *function = &tree->functions.items[ids[i]];
        function->self += json_number_value(message_item(message, "self", i));
        function->total += json_number_value(message_item(message, "total", i));
        if (!(isfinite(function->self) && isfinite(function->total)))
            return false;
    }
    return true;
}

static bool read_tree(Tree *tree, const json_t *message)
{
    size_t functions = message_count(message, "functions"), nodes = message_count(message, "nodes");
    if (nodes == 0 || MAX_OF(functions, nodes) > STACKS_MOST_NODES)
        return false;
    uint32_t *function_ids = ARENA_ARRAY(tree->arena, uint32_t, functions);
    int64_t *node_ids = ARENA_ARRAY(tree->arena, int64_t, nodes);
    if (!read_functions(tree, message, function_ids, functions))
        return false;
    bool is_pruned = false;
    for (size_t i = 0; i < nodes; i++) {
        const json_t *node = message_item(message, "nodes", i);
        double parent = json_number_value(json_array_get(node, 0));
        double function = json_number_value(json_array_get(node, 1));
        double weight = json_number_value(json_array_get(node, 2));
        if (json_array_size(node) != NODE_FIELDS || !is_index(parent, NO_PARENT, i) ||
            !is_index(function, 0, functions) || weight < 0 || weight > LARGEST_WEIGHT)
            return false;
        uint32_t id = function_ids[(size_t)function];
        node_ids[i] = add_node(tree, parent < 0 ? NO_PARENT : node_ids[(size_t)parent], id, weight);
        is_pruned |= strcmp(tree->functions.items[id].name, SMALLER_CALLS) == 0;
    }
    if (!tree->has_sums && !is_pruned)
        sum_functions(tree);
    return true;
}

bool stacks_copy(Arena *arena, const json_t *message, JsonWriter *json, Error *err)
{
    Tree tree = {.arena = arena,
                 .measure = run_figure_name(arena, bytes_of(message_text(message, "measure"))),
                 .unit = units_from_name(bytes_of(message_text(message, "unit")))};
    if (!read_tree(&tree, message))
        return error_set(err, ERROR_USAGE, "stacks must be a tree of 1 to %d nodes, parents first",
                         STACKS_MOST_NODES);
    write_tree(&tree, 1, json);
    return true;
}
