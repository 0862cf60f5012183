#include "sql/table/estimate.h"

#include "base/hash.h"
#include "sql/table/condition.h"
#include "sql/table/sort.h"

enum { SAMPLE_ROWS = 128 };

static size_t sample_size(const Relation *relation)
{
    return MIN_OF(relation->table->row_count, (size_t)SAMPLE_ROWS);
}

/* Ascending. One row from anywhere in each stretch, so that periodic data does not mislead. */
static const Cell *sample_of(Relation *relation, size_t field)
{
    FieldFacts *facts = &relation->facts[field];
    if (facts->sample)
        return facts->sample;
    size_t count = sample_size(relation);
    size_t row_count = relation->table->row_count;
    Cell *sample = ARENA_ARRAY(relation->contents, Cell, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t row = i * row_count / count + hash_u64(i) % (row_count / count);
        sample[i] = relation_key(relation, &relation->fields.items[field], (RowId)row);
    }
    sort_cells(sample, count);
    return facts->sample = sample;
}

/* Chao's estimator: the more values were seen once rather than twice, the more were not seen. */
static double count_distinct(const Cell *sample, size_t count, double row_count)
{
    double seen = 0;
    double once = 0;
    double twice = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sample[end] == sample[first])
            end++;
        seen++;
        once += end - first == 1;
        twice += end - first == 2;
    }
    if (seen == (double)count)
        return row_count;
    return MIN_OF(row_count, seen + once * (once - 1) / (2 * (twice + 1)));
}

double estimate_equal_share(Relation *relation, size_t field)
{
    FieldFacts *facts = &relation->facts[field];
    double row_count = relation->table->row_count;
    size_t count = sample_size(relation);
    if (facts->distinct_count == 0) {
        const Cell *sample = sample_of(relation, field);
        facts->distinct_count = MAX_OF(1, count_distinct(sample, count, row_count));
        /* A few busy threads fill any sample. Ids are dense, so their spread counts them better. */
        Cell highest = count ? sample[count - 1] : 0;
        if (relation->fields.items[field].type == FIELD_INT && (double)highest < row_count)
            facts->distinct_count = MAX_OF(facts->distinct_count, (double)highest);
    }
    return 1 / facts->distinct_count;
}

double estimate_share(Relation *relation, size_t field, int op, sqlite3_value *value)
{
    const Cell *sample = sample_of(relation, field);
    size_t count = sample_size(relation);
    Arena *scratch = arena_new(relation->arena);
    Condition condition = {0};
    condition_set(scratch, &condition, relation, field, op, value);
    double passed = 0;
    for (size_t i = 0; i < count; i++)
        passed += condition_passes(&condition, sample[i]);
    arena_free(scratch);

    if (passed > 0)
        return passed / (double)count;
    double rare = 1 / (4.0 * SAMPLE_ROWS);
    return op == SQLITE_INDEX_CONSTRAINT_EQ ? MIN_OF(rare, estimate_equal_share(relation, field))
                                            : rare;
}
