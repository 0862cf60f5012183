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

/* A WHERE for the rows of `input` that can meet those of `other`, or else an empty text. */
static const char *filter_for(const Loading *loading, const SpanInput *input, const SpanSide *other)
{
    const SpanGroups *spans = &other->spans;
    /* With gaps, a partition gives rows even where it has no spans. */
    bool lends_partitions = input->has_gaps && input->partition && !other->is_partitioned;
    if (other->has_gaps || lends_partitions || spans->count == 0)
        return "";
    Out *sql = out_to_memory(loading->arena);
    if (input->partition && other->is_partitioned && spans->groups.len <= MOST_LISTED_PARTITIONS) {
        out_printf(sql, " WHERE %s IN ", input->partition);
        for (size_t i = 0; i < spans->groups.len; i++)
            out_printf(sql, "%s%" PRId64, i ? ", " : "(", spans->groups.items[i].partition);
        out_byte(sql, ')');
    }
    TimeSpan trace = notes_bounds(loading->join->engine->model);
    if ((double)spans->reach.end - (double)spans->reach.start < (double)span_length(trace) / 2)
        out_printf(sql, " %s " START " <= %" PRId64 " AND " START " + max(%s, 0) >= %" PRId64,
                   sql->len ? "AND" : "WHERE", spans->reach.end, length_of(input),
                   spans->reach.start);
    return out_cstring(sql);
}

static size_t size_of(const Loading *loading, size_t side)
{
    const char *select = select_from(loading->arena, &loading->inputs[side], "");
    return planner_largest_table(loading->join->engine, loading->arena,
                                 tokens_of_statement(loading->arena, select));
}

static bool load_sides(Loading *loading, Error *err)
{
    /* A side with gaps says nothing about which of the other's rows count. */
    size_t first = !loading->inputs[1].has_gaps && size_of(loading, 1) < size_of(loading, 0);
    size_t second = 1 - first;
    if (!load_side(loading, first, "", err))
        return false;
    const char *filter = filter_for(loading, &loading->inputs[second], &loading->sides[first]);
    if (!load_side(loading, second, filter, err))
        return false;
    /* Nothing is left of partitions that are not integers, and that must be an error. */
    return !*filter || loading->sides[second].spans.count > 0 ||
           load_side(loading, second, "", err);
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
