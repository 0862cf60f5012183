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

void gathered_add(Gathered *gathered, const uint32_t *groups, const Cell *values, size_t count)
{
    Cell owners[BLOCK_ROWS];
    Cell kept[BLOCK_ROWS];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        owners[length] = groups[i];
        kept[length] = values[i];
        length += values[i] != CELL_NULL;
    }
    if (is_distinct(gathered->function)) {
        uint32_t numbers[BLOCK_ROWS];
        key_table_add(&gathered->distinct, (Cell *[]){owners, kept}, length, numbers);
        return;
    }
    VEC_RESERVE(gathered->arena, &gathered->repeated, 2 * length);
    for (size_t i = 0; i < length; i++) {
        gathered->repeated.items[gathered->repeated.len++] = owners[i];
        gathered->repeated.items[gathered->repeated.len++] = kept[i];
    }
}

static const Cell *pairs_of(const Gathered *gathered, size_t *count)
{
    *count = gathered->distinct.count + gathered->repeated.len / 2;
    return is_distinct(gathered->function) ? gathered->distinct.keys.items
                                           : gathered->repeated.items;
}

void gathered_merge(Gathered *gathered, const Gathered *later, const uint32_t *groups)
{
    size_t count;
    const Cell *pairs = pairs_of(later, &count);
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        uint32_t owners[BLOCK_ROWS];
        Cell values[BLOCK_ROWS];
        size_t length = MIN_OF(count - first, (size_t)BLOCK_ROWS);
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
        has_integer |= value.type == TYPE_INT;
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
        values[i] = key_of_cell(FIELD_REAL, values[i]);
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

void gathered_results(Run *run, const Gathered *gathered, size_t group_count, Cell *results)
{
    const Expr *function = gathered->function;
    size_t count;
    const Cell *pairs = pairs_of(gathered, &count);
    if (function->args.items[0]->type == TYPE_ANY)
        gathered_check_distinct(run, &gathered->distinct, 1);
    for (size_t i = 0; i < count; i++)
        results[pairs[2 * i]]++;
    if (function->constant == FUNCTION_COUNT_DISTINCT)
        return;

    size_t *ends = ARENA_ARRAY(gathered->arena, size_t, group_count);
    for (size_t group = 1; group < group_count; group++)
        ends[group] = ends[group - 1] + (size_t)results[group - 1];
    Cell *values = ARENA_ARRAY(gathered->arena, Cell, count + 1);
    for (size_t i = 0; i < count; i++)
        values[ends[pairs[2 * i]]++] = pairs[2 * i + 1];
    Out *text = out_to_memory(gathered->arena);
    for (size_t group = 0; group < group_count && !run_is_stopped(run); group++) {
        size_t length = (size_t)results[group];
        Cell *own = values + ends[group] - length;
        if (length == 0)
            results[group] = CELL_NULL;
        else if (function->type == TYPE_TEXT)
            results[group] = concatenation_of(run, function, text, own, length);
        else
            results[group] = percentile_of(run, function, own, length);
    }
}
