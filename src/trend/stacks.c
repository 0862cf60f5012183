#include "trend/stacks.h"

#include <math.h>

#include "analysis/math/ranking.h"
#include "analysis/profile/tree.h"
#include "trend/run.h"

enum { NO_PARENT = -1, NODE_FIELDS = 3 };

typedef struct {
    int64_t parent, function;
    double weight;
} Node;

typedef struct {
    Arena *arena;
    const char *measure;
    Unit unit;
    StringList functions;
    VEC(int64_t) origins;
    VEC(Node) nodes;
} Tree;

static const char *write_tree(const Tree *tree)
{
    JsonWriter json = {out_to_memory(tree->arena)};
    json_begin_object(&json, NULL);
    json_put_string(&json, "measure", tree->measure);
    json_put_string(&json, "unit", units_name(tree->unit));
    json_begin_array(&json, "functions");
    for (size_t i = 0; i < tree->functions.len; i++)
        json_put_string(&json, NULL, tree->functions.items[i]);
    json_end_array(&json);
    json_begin_array(&json, "origins");
    for (size_t i = 0; i < tree->origins.len; i++)
        json_put_int(&json, NULL, tree->origins.items[i]);
    json_end_array(&json);
    json_begin_array(&json, "nodes");
    for (size_t i = 0; i < tree->nodes.len; i++) {
        json_begin_array(&json, NULL);
        json_put_int(&json, NULL, tree->nodes.items[i].parent);
        json_put_int(&json, NULL, tree->nodes.items[i].function);
        json_put_real(&json, NULL, tree->nodes.items[i].weight);
        json_end_array(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    return out_cstring(json.out);
}

static void add_function(Tree *tree, Bytes name, int64_t origin)
{
    VEC_PUSH(tree->arena, &tree->functions, run_figure_name(tree->arena, name));
    VEC_PUSH(tree->arena, &tree->origins, origin);
}

/* A heap that shrank has negative entries, which a flame graph cannot show. */
static CallTree weigh(Arena *arena, const Profile *profile, const ProfileMeasure *measure)
{
    CallTree calls = tree_of_stacks(arena, profile);
    for (size_t i = 0; i < measure->entries.len; i++) {
        const ProfileEntry *entry = &measure->entries.items[i];
        tree_add(&calls, entry->stack, (Amount){.weight = MAX_OF(entry->weight, 0)});
    }
    tree_sum(&calls);
    return calls;
}

const char *stacks_summarize(Arena *arena, const Profile *profile, double divisor)
{
    const ProfileMeasure *measure = profile_main_measure(profile);
    if (!measure)
        return NULL;
    CallTree calls = weigh(arena, profile, measure);
    int64_t *totals = ARENA_ARRAY(arena, int64_t, calls.count);
    for (size_t i = 0; i < calls.count; i++)
        totals[i] = calls.nodes[i].total.weight;
    /* A caller weighs at least as much as its callee, and wins ties, so it comes first. */
    Ranking kept = ranking_top(arena, totals, profile->stacks.len, STACKS_KEPT_CALLS);

    Tree tree = {arena, profile_label(profile, measure), measure->unit};
    add_function(&tree, BYTES("[smaller calls]"), CODE_NATIVE);
    IntMap nodes = {0}, functions = {0};
    /* By one more than the node: the weight below it that no kept call has. */
    double *rest = ARENA_ARRAY(arena, double, kept.len + 1);
    rest[0] = (double)calls.total.weight;
    for (size_t i = 0; i < kept.len; i++) {
        uint32_t id = kept.items[i].id;
        const ProfileStack *stack = &profile->stacks.items[id];
        uint64_t *function = intmap_slot(arena, &functions, stack->function, NULL);
        if (*function == 0) {
            const ProfileFunction *leaf = profile_leaf(profile, id);
            *function = tree.functions.len;
            add_function(&tree, profile_text(profile, leaf->name), leaf->owner);
        }
        int64_t parent = (int64_t)intmap_get(&nodes, stack->parent, (uint64_t)NO_PARENT);
        double own = (double)calls.nodes[id].self.weight;
        VEC_PUSH(arena, &tree.nodes, (Node){parent, (int64_t)*function, own / divisor});
        intmap_put(arena, &nodes, id, i);
        rest[i + 1] = (double)totals[id] - own;
        rest[parent + 1] -= (double)totals[id];
    }
    for (size_t i = 0; i <= kept.len; i++)
        if (rest[i] > 0)
            VEC_PUSH(arena, &tree.nodes, (Node){(int64_t)i - 1, 0, rest[i] / divisor});
    return tree.nodes.len ? write_tree(&tree) : NULL;
}

static bool is_index(double value, double least, size_t end)
{
    return value >= least && value < (double)end && value == floor(value);
}

static bool read_tree(Tree *tree, const json_t *message)
{
    size_t functions = message_count(message, "functions"), nodes = message_count(message, "nodes");
    if (nodes == 0 || MAX_OF(functions, nodes) > STACKS_MOST_NODES)
        return false;
    for (size_t i = 0; i < functions; i++) {
        double origin = json_number_value(message_item(message, "origins", i));
        if (!is_index(origin, 0, CODE_KERNEL + 1))
            return false;
        add_function(tree, bytes_of(json_string_value(message_item(message, "functions", i))),
                     (int64_t)origin);
    }
    for (size_t i = 0; i < nodes; i++) {
        const json_t *node = message_item(message, "nodes", i);
        double parent = json_number_value(json_array_get(node, 0));
        double function = json_number_value(json_array_get(node, 1));
        double weight = json_number_value(json_array_get(node, 2));
        if (json_array_size(node) != NODE_FIELDS || !is_index(parent, NO_PARENT, i) ||
            !is_index(function, 0, functions) || weight < 0)
            return false;
        VEC_PUSH(tree->arena, &tree->nodes, (Node){(int64_t)parent, (int64_t)function, weight});
    }
    return true;
}

const char *stacks_read(Arena *arena, const json_t *message, Error *err)
{
    Tree tree = {arena, run_figure_name(arena, bytes_of(message_text(message, "measure"))),
                 units_from_name(bytes_of(message_text(message, "unit")))};
    if (read_tree(&tree, message))
        return write_tree(&tree);
    error_set(err, ERROR_USAGE, "stacks must be a tree of 1 to %d nodes, parents first",
              STACKS_MOST_NODES);
    return NULL;
}
