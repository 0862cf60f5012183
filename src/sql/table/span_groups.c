#include "sql/table/span_groups.h"

#include "base/intmap.h"
#include "sql/table/sort.h"

/* Adds the groups in the order in which they come, with their sizes as `end` and their numbers as
 * `first`. Gives each row's number, or NO_ROW. */
static RowId *number_rows(Arena *arena, Arena *scratch, const Table *table, SpanGroups *all)
{
    RowId *numbers = ARENA_ARRAY(scratch, RowId, table->row_count);
    IntMap known = {0};
    Cell partitions[BLOCK_ROWS];
    size_t count;
    for (RowId first = 0; (count = table_read_block(table, SPAN_PARTITION, first, partitions));
         first += count) {
        for (size_t i = 0; i < count; i++) {
            RowId number = (RowId)intmap_get(&known, (uint64_t)partitions[i], NO_ROW);
            if (UNLIKELY(number == NO_ROW && partitions[i] != CELL_NULL)) {
                number = (RowId)all->groups.len;
                intmap_put(scratch, &known, (uint64_t)partitions[i], number);
                VEC_PUSH(arena, &all->groups, (SpanGroup){partitions[i], .first = number});
            }
            if (number < all->groups.len)
                all->groups.items[number].end++;
            numbers[first + i] = number;
        }
    }
    return numbers;
}

static int compare_groups(const void *left, const void *right)
{
    return COMPARE(((const SpanGroup *)left)->partition, ((const SpanGroup *)right)->partition);
}

/* Gives the start of each group's place, by its number. */
static RowId *place_groups(Arena *scratch, SpanGroups *all)
{
    VEC_SORT(&all->groups, compare_groups);
    RowId *places = ARENA_ARRAY(scratch, RowId, all->groups.len);
    for (size_t i = 0; i < all->groups.len; i++) {
        SpanGroup *group = &all->groups.items[i];
        places[group->first] = (RowId)all->count;
        group->first = (RowId)all->count;
        all->count += group->end;
        group->end = (RowId)all->count;
    }
    return places;
}

static void place_rows(const Table *table, const RowId *numbers, RowId *places, Span *spans)
{
    Cell ts[BLOCK_ROWS], dur[BLOCK_ROWS];
    size_t count;
    for (RowId first = 0; (count = table_read_block(table, SPAN_TS, first, ts)); first += count) {
        table_read(table, SPAN_DUR, first, count, dur);
        for (RowId i = 0; i < count; i++)
            if (numbers[first + i] != NO_ROW)
                spans[places[numbers[first + i]]++] =
                    (Span){ts[i], span_end_of(ts[i], dur[i]), first + i};
    }
}

static void sort_spans(Arena *arena, Span *spans, size_t count)
{
    Arena *scratch = arena_new(arena);
    Cell *starts = ARENA_ARRAY(scratch, Cell, count);
    for (size_t i = 0; i < count; i++)
        starts[i] = spans[i].start;
    sort_items_by_keys(scratch, NULL, starts, spans, count, sizeof *spans);
    arena_free(scratch);
}

static bool is_in_order(const Span *spans, size_t count)
{
    bool falls = false;
    for (size_t i = 1; i < count; i++)
        falls |= spans[i].start < spans[i - 1].start;
    return !falls;
}

static void survey(SpanGroups *all, SpanGroup *group)
{
    bool overlaps = false, has_instants = false;
    Cell reach = all->reach.end, last_end = CELL_NULL;
    for (const Span *span = all->spans + group->first; span < all->spans + group->end; span++) {
        overlaps |= span->start < last_end;
        has_instants |= span->end <= span->start;
        reach = MAX_OF(reach, span_reach(*span));
        last_end = span->end;
    }
    group->has_overlaps = overlaps;
    all->has_instants |= has_instants;
    all->reach = (TimeSpan){MIN_OF(all->reach.start, all->spans[group->first].start), reach};
}

SpanGroups span_groups_read(Arena *arena, const Relation *rows)
{
    Arena *scratch = arena_new(arena);
    SpanGroups all = {.reach = {INT64_MAX, INT64_MIN}};
    const RowId *numbers = number_rows(arena, scratch, rows->table, &all);
    RowId *places = place_groups(scratch, &all);
    all.spans = ARENA_ARRAY(arena, Span, all.count);
    place_rows(rows->table, numbers, places, all.spans);
    for (size_t i = 0; i < all.groups.len; i++) {
        SpanGroup *group = &all.groups.items[i];
        if (!is_in_order(all.spans + group->first, group->end - group->first))
            sort_spans(scratch, all.spans + group->first, group->end - group->first);
        survey(&all, group);
    }
    arena_free(scratch);
    return all;
}
