#include "sql/lang/span_join_load.h"

#include <inttypes.h>

#include "model/notes.h"
#include "sql/planner/planner.h"
#include "sql/table/span_sweep.h"

enum { MOST_LISTED_PARTITIONS = 1000 };
#define START "ifnull(CAST(ts AS INT), 0)"

typedef struct {
    Relation *join;
    Arena *arena;
    const SpanInput *inputs;
    SpanSide sides[2];
} Loading;

static const char *length_of(const SpanInput *input)
{
    return input->has_dur ? "ifnull(CAST(dur AS INT), 0)" : "0";
}

static const char *select_from(Arena *arena, const SpanInput *input, const char *filter)
{
    return arena_printf(arena, "SELECT " START ", %s, %s%s FROM %s%s", length_of(input),
                        input->partition ? input->partition : "0", input->other_columns,
                        input->table, filter);
}

static bool holds_integers(const Relation *rows, size_t field)
{
    return rows->fields.items[field].type == FIELD_INT;
}

/* Copying settles the types of columns that are mixed or all null. */
static bool needs_copy(const Relation *rows)
{
    bool needs = false;
    for (size_t i = 0; i < rows->fields.len; i++)
        needs |= i < SPAN_FIXED_FIELDS ? !holds_integers(rows, i)
                                       : rows->fields.items[i].type == FIELD_ANY;
    return needs;
}

static const Relation *read_rows(const Loading *loading, const char *select, Error *err)
{
    SqlEngine *engine = loading->join->engine;
    Arena *arena = loading->arena;
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(engine->db, select, -1, &query, NULL) != SQLITE_OK) {
        connection_fail(engine, err);
        return NULL;
    }
    connection_finalize_with(arena, query);
    Planned planned = planner_run(engine, arena, tokens_of_statement(arena, select), query, true);
    if (planned.rows && !needs_copy(planned.rows))
        return planned.rows;

    Relation *rows = ARENA_NEW(arena, Relation);
    *rows = (Relation){
        .engine = engine, .arena = arena, .contents = arena, .name = loading->join->name};
    for (int i = 0; i < sqlite3_column_count(query); i++)
        builder_add_field(rows, "", FIELD_INT, NULL);
    bool ok = planned.rows ? builder_copy(rows, planned.rows, err)
                           : builder_run(rows, planned.statement ? planned.statement : query, err);
    return ok ? rows : NULL;
}

static bool load_side(Loading *loading, size_t side, const char *filter, Error *err)
{
    const SpanInput *input = &loading->inputs[side];
    const Relation *rows = read_rows(loading, select_from(loading->arena, input, filter), err);
    if (!rows)
        return false;
    if (!holds_integers(rows, SPAN_PARTITION))
        return error_set(err, ERROR_CORRUPT, "a partition column must hold integers");
    if (!holds_integers(rows, SPAN_TS) || !holds_integers(rows, SPAN_DUR))
        return error_set(err, ERROR_CORRUPT, "a time is out of range");
    loading->sides[side] = (SpanSide){.rows = rows,
                                      .spans = span_groups_read(loading->arena, rows),
                                      .is_partitioned = input->partition != NULL,
                                      .has_gaps = input->has_gaps};
    return true;
}

/* Whether leaving out rows of `input` changes nothing but which rows there are. With mixed types it
 * could hide an error, or change a column's type. */
static bool may_filter(const SpanInput *input, SelectOutline outline, const SpanSide *other)
{
    /* With gaps, a partition gives rows even where it has no spans. */
    bool lends_partitions = input->has_gaps && input->partition && !other->is_partitioned;
    return outline.has_one_type && outline.integer_count >= SPAN_FIXED_FIELDS && !other->has_gaps &&
           !lends_partitions;
}

static const char *filter_by_partition(Arena *arena, const SpanInput *input, const SpanSide *other)
{
    const SpanGroups *spans = &other->spans;
    if (spans->count == 0)
        return " WHERE 0";
    if (!input->partition || !other->is_partitioned || spans->groups.len > MOST_LISTED_PARTITIONS)
        return "";
    Out *sql = out_to_memory(arena);
    out_printf(sql, " WHERE %s IN ", input->partition);
    for (size_t i = 0; i < spans->groups.len; i++)
        out_printf(sql, "%s%" PRId64, i ? ", " : "(", spans->groups.items[i].partition);
    out_byte(sql, ')');
    return out_cstring(sql);
}

/* Testing each row's time pays only if that leaves out most of them. */
static bool is_brief(const Model *model, TimeSpan span)
{
    return (double)span.end - (double)span.start < (double)span_length(notes_bounds(model)) / 2;
}

static bool load_filtered(Loading *loading, size_t side, Error *err)
{
    const SpanInput *input = &loading->inputs[side];
    const SpanSide *other = &loading->sides[1 - side];
    const char *filter = filter_by_partition(loading->arena, input, other);
    TimeSpan reach = other->spans.reach;
    /* What an instant meets depends on whether spans overlap anywhere in its partition. */
    if (other->spans.count > 0 && !other->spans.has_instants &&
        is_brief(loading->join->engine->model, reach)) {
        const char *by_time = arena_printf(
            loading->arena, "%s %s " START " <= %" PRId64 " AND " START " + max(%s, 0) >= %" PRId64,
            filter, *filter ? "AND" : "WHERE", reach.end, length_of(input), reach.start);
        if (!load_side(loading, side, by_time, err))
            return false;
        if (!loading->sides[side].spans.has_instants)
            return true;
    }
    return load_side(loading, side, filter, err);
}

static SelectOutline outline_of(const Loading *loading, size_t side)
{
    const char *select = select_from(loading->arena, &loading->inputs[side], "");
    return planner_outline(loading->join->engine, loading->arena,
                           tokens_of_statement(loading->arena, select));
}

static bool load_sides(Loading *loading, Error *err)
{
    SelectOutline outlines[2];
    for (size_t side = 0; side < COUNT_OF(outlines); side++)
        outlines[side] = outline_of(loading, side);
    /* A side with gaps says nothing about which of the other's rows count. */
    size_t first =
        !loading->inputs[1].has_gaps && outlines[1].largest_table < outlines[0].largest_table;
    size_t second = 1 - first;
    if (!load_side(loading, first, "", err))
        return false;
    return may_filter(&loading->inputs[second], outlines[second], &loading->sides[first])
               ? load_filtered(loading, second, err)
               : load_side(loading, second, "", err);
}

static bool fill(void *context, Error *err)
{
    Loading *loading = context;
    if (!load_sides(loading, err))
        return false;
    Relation *relation = loading->join;
    for (size_t i = 0; i < relation->fields.len; i++)
        relation->fields.items[i].type = FIELD_INT;
    Builder *builder = builder_begin(relation);
    bool ok = span_sweep(loading->arena, loading->sides, builder, err);
    builder_end(builder);
    return ok;
}

static void forget_failures(SpanJoin *outermost)
{
    for (SpanJoin *join = outermost, *next; join; join = next) {
        next = join->next_failed;
        join->has_failed = false;
        join->next_failed = NULL;
    }
}

bool span_join_load(Relation *relation, Error *err)
{
    SqlEngine *engine = relation->engine;
    SpanJoin *join = (SpanJoin *)relation->load_context, *outermost = engine->loading_join;
    if (join->has_failed) {
        *err = join->failure;
        return false;
    }
    if (engine->call_depth >= SQL_MAX_CALL_DEPTH)
        return error_set(err, ERROR_LIMIT, "span joins nest more than %d deep", SQL_MAX_CALL_DEPTH);
    Loading loading = {relation, arena_new(relation->contents), join->inputs};
    engine->loading_join = outermost ? outermost : join;
    engine->call_depth++;
    bool ok = guard_run(fill, &loading, err);
    engine->call_depth--;
    engine->loading_join = outermost;
    arena_free(loading.arena);
    if (!ok && err->kind != ERROR_CANCELLED)
        error_wrap(err, "%s", relation->name);

    if (!outermost) {
        forget_failures(join);
    } else if (!ok) {
        join->has_failed = true;
        join->failure = *err;
        join->next_failed = outermost->next_failed;
        outermost->next_failed = join;
    }
    return ok;
}
