#include "sql/planner/gathered.h"

#include <math.h>

#include "sql/table/sort.h"

bool gathered_is_needed(const Expr *function)
{
    return function->constant == FUNCTION_COUNT_DISTINCT ||
           function->constant >= FUNCTION_PERCENTILE;
}

static bool is_distinct(const Expr *function)
{
    return function->constant == FUNCTION_COUNT_DISTINCT ||
           function->constant == FUNCTION_GROUP_CONCAT_DISTINCT;
}

Gathered gathered_new(Arena *arena, const Expr *function)
{
    return (Gathered){.arena = arena, .function = function, .distinct = key_table_new(arena, 2, 0)};
}

static GatheredRun add_run(Gathered *gathered, size_t count)
{
    GatheredRun run = {ARENA_ARRAY(gathered->arena, uint32_t, count),
                       ARENA_ARRAY(gathered->arena, Cell, count), count};
    VEC_PUSH(gathered->arena, &gathered->runs, run);
    return run;
}

void gathered_add(Gathered *gathered, const uint32_t *groups, const Cell *values, size_t count)
{
    if (!is_distinct(gathered->function)) {
        GatheredRun run = add_run(gathered, count);
        memcpy(run.groups, groups, count * sizeof *groups);
        memcpy(run.values, values, count * sizeof *values);
        return;
    }
    Cell owners[BLOCK_ROWS];
    Cell kept[BLOCK_ROWS];
    uint32_t numbers[BLOCK_ROWS];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        owners[length] = groups[i];
        kept[length] = cell_unsigned_zero(gathered->function->args.items[0]->type, values[i]);
        length += values[i] != CELL_NULL;
    }
    key_table_add(&gathered->distinct, (Cell *[]){owners, kept}, length, numbers);
}

void gathered_merge(Gathered *gathered, const Gathered *later, const uint32_t *groups)
{
    for (size_t at = 0; at < later->runs.len; at++) {
        GatheredRun run = later->runs.items[at];
        for (size_t i = 0; i < run.count; i++)
            run.groups[i] = groups[run.groups[i]];
        VEC_PUSH(gathered->arena, &gathered->runs, run);
    }
    const Cell *pairs = later->distinct.keys.items;
    for (size_t first = 0; first < later->distinct.count; first += BLOCK_ROWS) {
        uint32_t owners[BLOCK_ROWS];
        Cell values[BLOCK_ROWS];
        size_t length = MIN_OF(later->distinct.count - first, (size_t)BLOCK_ROWS);
        for (size_t i = 0; i < length; i++) {
            owners[i] = groups[pairs[2 * (first + i)]];
            values[i] = pairs[2 * (first + i) + 1];
        }
        gathered_add(gathered, owners, values, length);
    }
}

void gathered_check_distinct(Run *run, const KeyTable *table, size_t column)
{
    bool has_integer = false;
    bool has_whole_real = false;
    for (size_t i = 0; i < table->count; i++) {
        Typed value = cell_unbox(run, table->keys.items[i * table->width + column]);
        has_integer |= value.type == TYPE_INT || value.cell == CELL_NEGATIVE_ZERO;
        has_whole_real |=
            value.type == TYPE_REAL && real_of(value.cell) == floor(real_of(value.cell));
    }
    if (has_integer && has_whole_real)
        run_stop(run, "values of mixed types");
}

/* As in functions/aggregates.c. The values are reals. */
static Cell percentile_of(Run *run, const Expr *function, Cell *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = cell_key(TYPE_REAL, values[i]);
    double place = real_of(function->args.items[1]->constant) * (double)(count - 1);
    size_t nth = (size_t)place;
    Cell at_nth = sort_nth(values, count, nth);
    Cell next = (size_t)ceil(place) == nth ? at_nth : INT64_MAX;
    for (size_t i = nth + 1; i < count; i++)
        next = MIN_OF(next, values[i]);
    double below = real_of(key_of_cell(FIELD_REAL, at_nth));
    double above = real_of(key_of_cell(FIELD_REAL, next));
    if (function->constant != FUNCTION_PERCENTILE_DISCRETE && below != above)
        below += (above - below) * (place - floor(place));
    return cell_from_value(run, value_real(below)).cell;
}

static Cell concatenation_of(Run *run, const Expr *function, Out *text, const Cell *values,
                             size_t count)
{
    Bytes separator = texts_get(run, function->args.items[1]->constant);
    size_t longest = (size_t)sqlite3_limit(run->engine->db, SQLITE_LIMIT_LENGTH, -1);
    text->len = 0;
    for (size_t i = 0; i < count && text->len < longest; i++) {
        out_bytes(text, i ? separator : BYTES(""));
        out_bytes(text, texts_get(run, values[i]));
    }
    /* Versions of SQLite differ on the first, and the second is its error to report. */
    if (text->len == 0 || text->len >= longest)
        run_stop(run, "an empty or very long group_concat");
    return texts_intern(run, out_contents(text));
}

/* The values of each group, side by side. */
typedef struct {
    Run *run;
    const Expr *function;
    Cell *values;
    size_t *starts; /* For each group and one more. */
    size_t group_count, part_count;
    Cell *results;
} Sorted;

static void sort_into_groups(const Gathered *gathered, Sorted *sorted)
{
    size_t *starts = sorted->starts = ARENA_ARRAY(gathered->arena, size_t, sorted->group_count + 2);
    for (size_t at = 0; at < gathered->runs.len; at++) {
        GatheredRun run = gathered->runs.items[at];
        for (size_t i = 0; i < run.count; i++)
            starts[run.groups[i] + 2] += run.values[i] != CELL_NULL;
    }
    for (size_t group = 0; group < sorted->group_count; group++)
        starts[group + 2] += starts[group + 1];
    Cell *values = sorted->values =
        ARENA_ARRAY(gathered->arena, Cell, starts[sorted->group_count + 1] + 1);
    for (size_t at = 0; at < gathered->runs.len; at++) {
        GatheredRun run = gathered->runs.items[at];
        for (size_t i = 0; i < run.count; i++)
            if (run.values[i] != CELL_NULL)
                values[starts[run.groups[i] + 1]++] = run.values[i];
    }
}

static void find_percentiles(void *context, size_t part)
{
    const Sorted *sorted = context;
    for (size_t group = part; group < sorted->group_count && !run_is_stopped(sorted->run);
         group += sorted->part_count) {
        size_t count = sorted->starts[group + 1] - sorted->starts[group];
        sorted->results[group] = count
                                     ? percentile_of(sorted->run, sorted->function,
                                                     sorted->values + sorted->starts[group], count)
                                     : CELL_NULL;
    }
}

void gathered_results(Run *run, Gathered *gathered, size_t group_count, Cell *results)
{
    const Expr *function = gathered->function;
    const KeyTable *distinct = &gathered->distinct;
    if (function->args.items[0]->type == TYPE_ANY)
        gathered_check_distinct(run, distinct, 1);
    if (function->constant == FUNCTION_COUNT_DISTINCT) {
        for (size_t i = 0; i < distinct->count; i++)
            results[distinct->keys.items[2 * i]]++;
        return;
    }
    GatheredRun pairs = add_run(gathered, distinct->count);
    for (size_t i = 0; i < pairs.count; i++) {
        pairs.groups[i] = (uint32_t)distinct->keys.items[2 * i];
        pairs.values[i] = distinct->keys.items[2 * i + 1];
    }
    Sorted sorted = {run, function, .group_count = group_count, .results = results};
    sort_into_groups(gathered, &sorted);
    if (function->type != TYPE_TEXT) {
        sorted.part_count = sorted.starts[group_count] > BLOCK_ROWS ? run->width : 1;
        run_in_parallel(run, sorted.part_count, find_percentiles, &sorted);
        return;
    }
    Out *text = out_to_memory(gathered->arena);
    for (size_t group = 0; group < group_count && !run_is_stopped(run); group++) {
        size_t count = sorted.starts[group + 1] - sorted.starts[group];
        results[group] = count ? concatenation_of(run, function, text,
                                                  sorted.values + sorted.starts[group], count)
                               : CELL_NULL;
    }
}
