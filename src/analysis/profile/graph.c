#include "analysis/profile/graph.h"

/* A line of the graph merges stacks that end in the same function. Each is a strand. */
typedef struct {
    uint32_t function, stack;
    Amount amount;
} Strand;

typedef VEC(Strand) Strands;

/* A line still to be written, with its strands in Builder.strands. */
typedef struct {
    GraphLine line;
    size_t first, end;
    size_t strands_in_use; /* By it and by its later siblings. */
} Branch;

typedef struct {
    Arena *scratch;
    CallTree tree;
    GraphKind kind;
    int64_t least;
    Strands strands;
    VEC(Branch) branches; /* The next to be written is last. */
    size_t pruned;
} Builder;

static void add_strand(Builder *builder, uint32_t stack, Amount amount)
{
    uint32_t function = builder->tree.profile->stacks.items[stack].function;
    VEC_PUSH(builder->scratch, &builder->strands, (Strand){function, stack, amount});
}

static int compare_strands(const void *left, const void *right)
{
    const Strand *a = left;
    const Strand *b = right;
    return COMPARE(intmap_pair(a->function, a->stack), intmap_pair(b->function, b->stack));
}

static int compare_branches(const void *left, const void *right)
{
    const GraphLine *a = &((const Branch *)left)->line;
    const GraphLine *b = &((const Branch *)right)->line;
    return a->total.weight != b->total.weight ? COMPARE(a->total.weight, b->total.weight)
                                              : COMPARE(b->function, a->function);
}

/* Groups the strands from `first` on into sibling branches. */
static void add_branches(Builder *builder, size_t first, uint32_t depth)
{
    size_t end = builder->strands.len;
    if (first == end)
        return;
    Strand *strands = builder->strands.items;
    qsort(strands + first, end - first, sizeof *strands, compare_strands);

    size_t oldest = builder->branches.len;
    while (first < end) {
        Branch branch = {{strands[first].function, depth}, first, first, end};
        for (; branch.end < end && strands[branch.end].function == branch.line.function;
             branch.end++) {
            amount_add(&branch.line.total, strands[branch.end].amount);
            if (builder->kind == GRAPH_CALLER || depth == 0)
                amount_add(&branch.line.self, builder->tree.nodes[strands[branch.end].stack].self);
        }
        if (branch.line.total.weight >= builder->least)
            VEC_PUSH(builder->scratch, &builder->branches, branch);
        else
            builder->pruned++;
        first = branch.end;
    }
    size_t count = builder->branches.len - oldest;
    if (count == 0)
        return;
    qsort(builder->branches.items + oldest, count, sizeof(Branch), compare_branches);
    builder->branches.items[oldest].line.is_last = true;
    VEC_LAST(&builder->branches).line.is_first = true;
}

static void follow(Builder *builder, Strand strand)
{
    const CallTree *tree = &builder->tree;
    if (builder->kind == GRAPH_CALLEE) {
        uint32_t caller = tree->profile->stacks.items[strand.stack].parent;
        if (caller != PROFILE_ROOT)
            add_strand(builder, caller, strand.amount);
        return;
    }
    for (uint32_t callee = tree->nodes[strand.stack].first_child; callee != PROFILE_ROOT;
         callee = tree->nodes[callee].next_sibling)
        add_strand(builder, callee, tree->nodes[callee].total);
}

static void add_starts(Builder *builder)
{
    const CallTree *tree = &builder->tree;
    const Profile *profile = tree->profile;
    bool filtered = false;
    for (size_t i = 0; i < profile->functions.len; i++)
        filtered |= profile->functions.items[i].excluded;

    for (uint32_t at = tree->first; at != PROFILE_ROOT;) {
        const TreeNode *node = &tree->nodes[at];
        bool starts =
            (filtered || builder->kind == GRAPH_CALLER) && !profile_leaf(profile, at)->excluded;
        if (starts)
            add_strand(builder, at, node->total);
        else if (!filtered && (node->self.samples || node->self.weight))
            add_strand(builder, at, node->self);
        at = tree_next(tree, at, !starts);
    }
}

Graph graph_build(Arena *arena, const Profile *profile, const ProfileMeasure *measure,
                  GraphKind kind, int64_t least)
{
    Builder builder = {arena_new(arena), .kind = kind, .least = least};
    builder.tree = tree_build(builder.scratch, profile, &measure->entries, TREE_ANY_ORDER);
    add_starts(&builder);
    add_branches(&builder, 0, 0);

    Graph graph = {0};
    while (builder.branches.len > 0) {
        Branch branch = builder.branches.items[--builder.branches.len];
        VEC_PUSH(arena, &graph.lines, branch.line);
        builder.strands.len = branch.strands_in_use;
        for (size_t at = branch.first; at < branch.end; at++)
            follow(&builder, builder.strands.items[at]);
        add_branches(&builder, branch.strands_in_use, branch.line.depth + 1);
    }
    graph.pruned = builder.pruned;
    arena_free(builder.scratch);
    return graph;
}
