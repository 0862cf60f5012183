/* A profile's stacks as a tree, with one measure's weights, for walking without recursion. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    int64_t samples, weight;
} Amount;

static inline void amount_add(Amount *sum, Amount more)
{
    sum->samples = wrapping_add(sum->samples, more.samples);
    sum->weight = wrapping_add(sum->weight, more.weight);
}

typedef struct {
    Amount self, total;
    uint32_t first_child, next_sibling; /* PROFILE_ROOT where there is none. */
    uint32_t depth;                     /* Zero for an outermost function. */
} TreeNode;

typedef struct {
    const Profile *profile;
    TreeNode *nodes; /* By stack. Only stacks that lead to an entry are linked. */
    uint32_t first;  /* The first outermost stack. */
    Amount total;
} CallTree;

typedef enum { TREE_ANY_ORDER, TREE_BY_WEIGHT, TREE_BY_NAME } TreeOrder;

CallTree tree_build(Arena *arena, const Profile *profile, const ProfileEntries *entries,
                    TreeOrder order);

/* The stack after this one, callers before callees, or PROFILE_ROOT at the end:
 *
 *     for (uint32_t at = tree.first; at != PROFILE_ROOT; at = tree_next(&tree, at, true))
 *
 * Without `descend`, it passes over this stack's callees. */
uint32_t tree_next(const CallTree *tree, uint32_t stack, bool descend);

/* By stack: whether no caller is in the same group as its function. `groups` is by function, and
 * every group is below the number of functions. */
bool *tree_find_outermost(Arena *arena, const CallTree *tree, const uint32_t *groups);
