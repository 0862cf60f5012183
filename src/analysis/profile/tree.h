/* The one place where self and total weights are added up. A tree's nodes are a profile's stacks,
 * the model's callsites, or anything else that has parents. It is walked without recursion. */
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

/* A link is PROFILE_ROOT where there is no such node. */
typedef struct {
    Amount self, total;
    uint32_t parent;
    uint32_t first_child, next_sibling; /* Only reached nodes are linked. */
    uint32_t depth : 31;                /* Zero for an outermost function. */
    uint32_t is_reached : 1;            /* Something, if only zero, was added at it or below it. */
} TreeNode;

typedef struct {
    const Profile *profile; /* If the nodes are its stacks. */
    TreeNode *nodes;
    uint32_t count;
    uint32_t *reached; /* Callers before callees. */
    uint32_t reached_count;
    uint32_t first; /* The first outermost node. */
    Amount total;
} CallTree;

typedef enum { TREE_ANY_ORDER, TREE_BY_WEIGHT, TREE_BY_NAME } TreeOrder;

/* The finished tree of a profile's entries. */
CallTree tree_build(Arena *arena, const Profile *profile, const ProfileEntries *entries,
                    TreeOrder order);

/* Any other is made in steps: start with one of these three, tree_add each weight, and tree_sum.
 * tree_new has room for `room` calls of tree_append, whose `parent` must be there already. */
CallTree tree_of_stacks(Arena *arena, const Profile *profile);
CallTree tree_of_callsites(Arena *arena, const Model *model);
CallTree tree_new(Arena *arena, size_t room);
uint32_t tree_append(CallTree *tree, uint32_t parent);

void tree_add(CallTree *tree, uint32_t node, Amount self);
/* These two take time only for the nodes reached. After tree_clear, weights may be added anew. */
void tree_sum(CallTree *tree);
void tree_clear(CallTree *tree);

/* The node after this one, callers before callees, or PROFILE_ROOT at the end:
 *
 *     for (uint32_t at = tree.first; at != PROFILE_ROOT; at = tree_next(&tree, at, true))
 *
 * Without `descend`, it passes over this node's callees. */
uint32_t tree_next(const CallTree *tree, uint32_t node, bool descend);

/* By node: whether none of its callers is in its group. The totals of just those add up to the
 * group's, in which recursion counts once. `groups` is by node, and each is below `group_count`. */
bool *tree_find_outermost(Arena *arena, const CallTree *tree, const uint32_t *groups,
                          size_t group_count);
