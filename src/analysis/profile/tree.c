#include "analysis/profile/tree.h"

#include <assert.h>

#include "model/schema_profile.h"

_Static_assert(PROFILE_ROOT == NO_ROW, "a callsite's parent is used as it is");

typedef struct {
    int64_t rank;
    uint32_t tie, stack;
} Ranked;

typedef struct {
    Bytes name, library;
    uint32_t function;
} Named;

static int compare_named(const void *left, const void *right)
{
    const Named *a = left;
    const Named *b = right;
    int order = bytes_compare(a->name, b->name);
    order = order ? order : bytes_compare(a->library, b->library);
    return order ? order : COMPARE(a->function, b->function);
}

/* Each function's place in the order of names. */
static uint32_t *rank_names(Arena *arena, const Profile *profile)
{
    VEC(Named) named = {0};
    for (uint32_t i = 0; i < profile->functions.len; i++) {
        const ProfileFunction *function = &profile->functions.items[i];
        VEC_PUSH(arena, &named,
                 (Named){profile_text(profile, function->name),
                         profile_text(profile, function->library), i});
    }
    VEC_SORT(&named, compare_named);
    uint32_t *ranks = ARENA_ARRAY(arena, uint32_t, named.len);
    for (uint32_t i = 0; i < named.len; i++)
        ranks[named.items[i].function] = i;
    return ranks;
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->tie, b->tie);
}

static void sort_children(Arena *arena, CallTree *tree, TreeOrder order)
{
    const Profile *profile = tree->profile;
    Arena *scratch = arena_new(arena);
    const uint32_t *name_ranks = rank_names(scratch, profile);
    VEC(Ranked) siblings = {0};
    for (size_t parent = 0; parent <= profile->stacks.len; parent++) {
        uint32_t *link =
            parent < profile->stacks.len ? &tree->nodes[parent].first_child : &tree->first;
        siblings.len = 0;
        for (uint32_t at = *link; at != PROFILE_ROOT; at = tree->nodes[at].next_sibling) {
            int64_t rank = order == TREE_BY_WEIGHT ? tree->nodes[at].total.weight : 0;
            VEC_PUSH(scratch, &siblings,
                     (Ranked){rank, name_ranks[profile->stacks.items[at].function], at});
        }
        VEC_SORT(&siblings, compare_ranked);
        for (size_t i = 0; i < siblings.len; i++) {
            *link = siblings.items[i].stack;
            link = &tree->nodes[*link].next_sibling;
        }
        *link = PROFILE_ROOT;
    }
    arena_free(scratch);
}

CallTree tree_new(Arena *arena, size_t room)
{
    return (CallTree){.nodes = ARENA_ARRAY(arena, TreeNode, room),
                      .reached = ARENA_ARRAY(arena, uint32_t, room),
                      .first = PROFILE_ROOT};
}

static TreeNode unreached_node(const CallTree *tree, uint32_t parent)
{
    return (TreeNode){.parent = parent,
                      .first_child = PROFILE_ROOT,
                      .next_sibling = PROFILE_ROOT,
                      .depth = parent == PROFILE_ROOT ? 0 : tree->nodes[parent].depth + 1};
}

uint32_t tree_append(CallTree *tree, uint32_t parent)
{
    assert(parent == PROFILE_ROOT || parent < tree->count);
    tree->nodes[tree->count] = unreached_node(tree, parent);
    return tree->count++;
}

CallTree tree_of_stacks(Arena *arena, const Profile *profile)
{
    CallTree tree = tree_new(arena, profile->stacks.len);
    tree.profile = profile;
    for (size_t stack = 0; stack < profile->stacks.len; stack++)
        tree_append(&tree, profile->stacks.items[stack].parent);
    return tree;
}

CallTree tree_of_callsites(Arena *arena, const Model *model)
{
    CallTree tree = tree_new(arena, stack_profile_callsite_row_count(model));
    for (RowId id = 0; id < stack_profile_callsite_row_count(model); id++)
        tree_append(&tree, stack_profile_callsite_parent_id(model, id));
    return tree;
}

void tree_add(CallTree *tree, uint32_t node, Amount self)
{
    amount_add(&tree->nodes[node].self, self);
    uint32_t low = tree->reached_count;
    for (; node != PROFILE_ROOT && !tree->nodes[node].is_reached; node = tree->nodes[node].parent) {
        tree->nodes[node].is_reached = true;
        tree->reached[tree->reached_count++] = node;
    }
    for (uint32_t high = tree->reached_count; low + 1 < high; low++, high--) {
        uint32_t callee = tree->reached[low];
        tree->reached[low] = tree->reached[high - 1];
        tree->reached[high - 1] = callee;
    }
}

void tree_sum(CallTree *tree)
{
    assert(tree->first == PROFILE_ROOT);
    for (uint32_t i = tree->reached_count; i-- > 0;) {
        TreeNode *node = &tree->nodes[tree->reached[i]];
        TreeNode *parent = node->parent == PROFILE_ROOT ? NULL : &tree->nodes[node->parent];
        amount_add(&node->total, node->self);
        amount_add(parent ? &parent->total : &tree->total, node->total);
        uint32_t *first = parent ? &parent->first_child : &tree->first;
        node->next_sibling = *first;
        *first = tree->reached[i];
    }
}

void tree_clear(CallTree *tree)
{
    while (tree->reached_count > 0) {
        TreeNode *node = &tree->nodes[tree->reached[--tree->reached_count]];
        *node = unreached_node(tree, node->parent);
    }
    tree->first = PROFILE_ROOT;
    tree->total = (Amount){0};
}

CallTree tree_build(Arena *arena, const Profile *profile, const ProfileEntries *entries,
                    TreeOrder order)
{
    CallTree tree = tree_of_stacks(arena, profile);
    for (size_t i = 0; i < entries->len; i++) {
        const ProfileEntry *entry = &entries->items[i];
        tree_add(&tree, entry->stack, (Amount){entry->samples, entry->weight});
    }
    tree_sum(&tree);
    if (order != TREE_ANY_ORDER)
        sort_children(arena, &tree, order);
    return tree;
}

uint32_t tree_next(const CallTree *tree, uint32_t node, bool descend)
{
    if (descend && tree->nodes[node].first_child != PROFILE_ROOT)
        return tree->nodes[node].first_child;
    while (node != PROFILE_ROOT && tree->nodes[node].next_sibling == PROFILE_ROOT)
        node = tree->nodes[node].parent;
    return node == PROFILE_ROOT ? node : tree->nodes[node].next_sibling;
}

bool *tree_find_outermost(Arena *arena, const CallTree *tree, const uint32_t *groups,
                          size_t group_count)
{
    bool *outermost = ARENA_ARRAY(arena, bool, tree->count);
    uint32_t *times_on_path = ARENA_ARRAY(arena, uint32_t, group_count);
    VEC(uint32_t) path = {0};
    for (uint32_t at = tree->first; at != PROFILE_ROOT; at = tree_next(tree, at, true)) {
        while (path.len > tree->nodes[at].depth)
            times_on_path[path.items[--path.len]]--;
        outermost[at] = times_on_path[groups[at]]++ == 0;
        VEC_PUSH(arena, &path, groups[at]);
    }
    return outermost;
}
