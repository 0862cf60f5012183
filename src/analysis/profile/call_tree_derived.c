/* The call tree that `sonde flame` draws, for SQL and the C API. */
#include "analysis/derived.h"
#include "analysis/profile/shared.h"

// clang-format off
#define CALL_COLUMNS(X, T) \
    X(T, parent_id,     Ref,  COL_NULLABLE | COL_INDEXED, "Its caller; null at an outermost function") \
    X(T, depth,         Int,  COL_PLAIN, "Zero at an outermost function") \
    X(T, symbol,        Text, COL_PLAIN, "Function, as sonde report names it") \
    X(T, dso,           Text, COL_PLAIN, "Its library") \
    X(T, samples,       Int,  COL_PLAIN, "Samples that end here") \
    X(T, weight,        Int,  COL_PLAIN, "Their weight") \
    X(T, total_samples, Int,  COL_PLAIN, "Samples that end here or in a callee") \
    X(T, total_weight,  Int,  COL_PLAIN, "Their weight") \
    X(T, event,         Text, COL_PLAIN, "The event or heap measure, the same in every row") \
    X(T, unit,          Text, COL_PLAIN, "Of weights: ns, bytes or count")
// clang-format on

TABLE_DECLARE(sonde_call_tree, CallRow, CALL_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_call_tree, CALL_COLUMNS,
             "The main measure of all threads as a tree of calls, as sonde flame draws it. "
             "Each row is followed by its callees, the heaviest first")

static void add_rows(DerivedBuild *build, const CallTree *tree, const ProfileMeasure *measure)
{
    const Profile *profile = tree->profile;
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    StrId event = strpool_intern(strings, profile_text(profile, measure->name));
    StrId unit = strpool_intern(strings, bytes_of(units_name(measure->unit)));
    RowId *rows = ARENA_ARRAY(build->scratch, RowId, tree->count);
    for (uint32_t at = tree->first; at != PROFILE_ROOT; at = tree_next(tree, at, true)) {
        const TreeNode *node = &tree->nodes[at];
        const ProfileFunction *function = profile_leaf(profile, at);
        CallRow row = {.parent_id = node->parent == PROFILE_ROOT ? NO_ROW : rows[node->parent],
                       .depth = node->depth,
                       .samples = node->self.samples,
                       .weight = node->self.weight,
                       .total_samples = node->total.samples,
                       .total_weight = node->total.weight,
                       .event = event,
                       .unit = unit};
        row.symbol = strpool_intern(strings, profile_text(profile, function->name));
        row.dso = strpool_intern(strings, profile_text(profile, function->library));
        rows[at] = sonde_call_tree_append(build->result.tables[0], &row);
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Error has_none;
    const Profile *profile = profile_shared(build->model, NULL, &has_none);
    if (!profile)
        return true;
    const ProfileMeasure *measure = profile_main_measure(profile);
    CallTree *tree = ARENA_NEW(build->arena, CallTree);
    *tree = tree_build(build->arena, profile, &measure->entries, TREE_BY_WEIGHT);
    build->result.value = tree;
    add_rows(build, tree, measure);
    return true;
}

const Derivation call_tree_derived = {.build = derive,
                                      .needs = {&profile_derivation},
                                      .specs = {&sonde_call_tree_spec},
                                      .module = FACTS_MODULE};
