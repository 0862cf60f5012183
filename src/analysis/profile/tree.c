#include "analysis/profile/tree.h"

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

CallTree tree_build(Arena *arena, const Profile *profile, const ProfileEntries *entries,
                    TreeOrder order)
{
    const ProfileStack *stacks = profile->stacks.items;
    TreeNode *nodes = ARENA_ARRAY(arena, TreeNode, profile->stacks.len);
    bool *used = ARENA_ARRAY(arena, bool, profile->stacks.len);
    CallTree tree = {profile, nodes, PROFILE_ROOT};
    for (size_t at = 0; at < profile->stacks.len; at++) {
        nodes[at].first_child = nodes[at].next_sibling = PROFILE_ROOT;
        if (stacks[at].parent != PROFILE_ROOT)
            nodes[at].depth = nodes[stacks[at].parent].depth + 1;
    }
    for (size_t i = 0; i < entries->len; i++) {
        const ProfileEntry *entry = &entries->items[i];
        amount_add(&nodes[entry->stack].self, (Amount){entry->samples, entry->weight});
        used[entry->stack] = true;
    }
    for (uint32_t at = (uint32_t)profile->stacks.len; at-- > 0;) {
        if (!used[at] && nodes[at].first_child == PROFILE_ROOT)
            continue;
        bool outermost = stacks[at].parent == PROFILE_ROOT;
        uint32_t *first = outermost ? &tree.first : &nodes[stacks[at].parent].first_child;
        amount_add(&nodes[at].total, nodes[at].self);
        amount_add(outermost ? &tree.total : &nodes[stacks[at].parent].total, nodes[at].total);
        nodes[at].next_sibling = *first;
        *first = at;
    }
    if (order != TREE_ANY_ORDER)
        sort_children(arena, &tree, order);
    return tree;
}

uint32_t tree_next(const CallTree *tree, uint32_t stack, bool descend)
{
    if (descend && tree->nodes[stack].first_child != PROFILE_ROOT)
        return tree->nodes[stack].first_child;
    while (stack != PROFILE_ROOT && tree->nodes[stack].next_sibling == PROFILE_ROOT)
        stack = tree->profile->stacks.items[stack].parent;
    return stack == PROFILE_ROOT ? stack : tree->nodes[stack].next_sibling;
}

bool *tree_find_outermost(Arena *arena, const CallTree *tree, const uint32_t *groups)
{
    const Profile *profile = tree->profile;
    bool *outermost = ARENA_ARRAY(arena, bool, profile->stacks.len);
    uint32_t *times_on_path = ARENA_ARRAY(arena, uint32_t, profile->functions.len);
    VEC(uint32_t) path = {0};
    for (uint32_t at = tree->first; at != PROFILE_ROOT; at = tree_next(tree, at, true)) {
        while (path.len > tree->nodes[at].depth)
            times_on_path[path.items[--path.len]]--;
        uint32_t group = groups[profile->stacks.items[at].function];
        outermost[at] = times_on_path[group]++ == 0;
        VEC_PUSH(arena, &path, group);
    }
    return outermost;
}
