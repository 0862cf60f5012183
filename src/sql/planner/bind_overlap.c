/* The table function behind _interval_intersect!, whose arguments are SELECTs that gather sets. */
#include "sql/planner/binder.h"
#include "sql/planner/overlap.h"

/* The rows that `SELECT _interval_set(...) FROM ...` would gather. NULL for any other argument. */
static const Select *members_of(Arena *arena, const Ast *argument)
{
    const Select *select = argument->kind == AST_SUBQUERY ? argument->select : NULL;
    if (!select || select->cores.len != 1 || select->limit || select->order.len > 0)
        return NULL;
    SelectCore core = select->cores.items[0];
    const Ast *call = core.results.items[0].value;
    if (core.results.len != 1 || core.is_distinct || core.group_by.len > 0 || core.having ||
        !call || call->kind != AST_CALL || !names_match(call->text, "_interval_set") ||
        call->is_distinct || call->filter || call->window)
        return NULL;
    core.adds_in_order = true;
    memset(&core.results, 0, sizeof core.results);
    for (size_t i = 0; i < call->args.len; i++)
        VEC_PUSH(arena, &core.results, (AstResult){.value = call->args.items[i]});
    Select *members = ARENA_NEW(arena, Select);
    *members = (Select){
        .tokens = select->tokens, .with_tokens = select->with_tokens, .with = select->with};
    VEC_PUSH(arena, &members->cores, core);
    return members;
}

/* `types` gains those of the set's columns. False unless they are what the node can take. */
static bool add_set(Binder *binder, const WithScope *with, Node *node, const Ast *argument,
                    CellType *types)
{
    const Select *members = members_of(binder->run->arena, argument);
    if (!members)
        return false;
    binder->expression_depth++;
    Bound bound = bind_select(binder, with, members);
    binder->expression_depth--;
    size_t count = bound.columns.len;
    if (binder->declined || count < SET_FIRST_PARTITION ||
        count > SET_FIRST_PARTITION + INTERVALS_MAX_PARTITIONS ||
        (node->arms.len > 0 && count != node->arms.items[0]->columns.len))
        return false;
    for (size_t i = 0; i < count; i++) {
        types[i] = type_of_either(types[i], bound.columns.items[i].value->type);
        if (types[i] == TYPE_REAL || types[i] == TYPE_ANY)
            return false;
    }
    VEC_PUSH(binder->run->arena, &node->arms,
             bind_project(binder, bound, 0, SIZE_MAX).stream.inputs.items[0]->node);
    return true;
}

static void add_column(Run *run, Node *node, ColumnList *names, const char *name, CellType type,
                       Affinity affinity)
{
    VEC_PUSH(run->arena, &node->columns, expr_column(run, NULL, 0, type, affinity));
    VEC_PUSH(run->arena, names, (Column){.name = name});
}

Bound bind_overlap(Binder *binder, const WithScope *with, const FromItem *item)
{
    Run *run = binder->run;
    Node *node = node_new(run, NODE_OVERLAP, (Stream){0});
    CellType types[SET_FIRST_PARTITION + INTERVALS_MAX_PARTITIONS] = {
        [SET_ID] = TYPE_INT, [SET_TS] = TYPE_INT, [SET_DUR] = TYPE_INT};
    size_t count = item->arguments.len;
    bool is_known = !item->has_unknown_arguments && count > 0 && count <= INTERVALS_MAX_SETS;
    for (size_t i = 0; i < count && is_known; i++)
        is_known = add_set(binder, with, node, item->arguments.items[i], types);
    if (!is_known) {
        binder_decline(binder, "an unusual set of intervals");
        return (Bound){0};
    }
    ColumnList names = {0};
    add_column(run, node, &names, "ts", TYPE_INT, AFFINITY_OF_TYPE);
    add_column(run, node, &names, "dur", TYPE_INT, AFFINITY_OF_TYPE);
    for (int i = 0; i < INTERVALS_MAX_SETS; i++)
        add_column(run, node, &names, arena_printf(run->arena, "id_%d", i), TYPE_INT,
                   AFFINITY_OF_TYPE);
    for (int i = 0; i < INTERVALS_MAX_PARTITIONS; i++)
        add_column(run, node, &names, arena_printf(run->arena, "partition_%d", i),
                   types[SET_FIRST_PARTITION + i], AFFINITY_UNKNOWN);
    return bind_node(binder, node, names);
}
