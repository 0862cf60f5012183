#include "sql/table/ordering.h"

#include "model/derived.h"
#include "sql/table/sort.h"

enum { END_RUN_SHIFT = 4, DENSE_FACTOR = 4, DENSE_SLACK = 4096 };

Ordering *ordering_find(const Relation *relation, const OrderingKey *key)
{
    for (size_t i = 0; i < relation->orderings.len; i++) {
        Ordering *ordering = relation->orderings.items[i];
        if (ordering->key.count == key->count &&
            memcmp(ordering->key.fields, key->fields, key->count * sizeof *key->fields) == 0)
            return ordering;
    }
    return NULL;
}

static KeyRange stored_range(const Relation *relation, const Field *field)
{
    KeyRange all = {INT64_MAX, CELL_NULL};
    for (size_t block = 0; block << BLOCK_SHIFT < relation->table->row_count; block++) {
        KeyRange range = relation_block_range(relation, field, block);
        if (range.low <= range.high && range.high != CELL_NULL)
            all = (KeyRange){MIN_OF(all.low, range.low), MAX_OF(all.high, range.high)};
    }
    return all;
}

static size_t slot_of(const Ordering *ordering, Cell key)
{
    return key == CELL_NULL ? 0 : (size_t)((uint64_t)key - (uint64_t)ordering->low) + 1;
}

/* Counts the rows with each key of a dense first field. Slot 0 is for null. */
static bool count_dense_keys(Arena *arena, Relation *relation, Ordering *ordering)
{
    const Field *field = &relation->fields.items[ordering->key.fields[0]];
    KeyRange range = stored_range(relation, field);
    uint64_t spread = (uint64_t)range.high - (uint64_t)range.low;
    if (range.low > range.high || spread > ordering->len * DENSE_FACTOR + DENSE_SLACK)
        return false;
    ordering->low = range.low;
    ordering->key_count = spread + 1;

    RowId *starts = ARENA_ARRAY(arena, RowId, ordering->key_count + 2);
    Cell keys[BLOCK_ROWS];
    for (size_t first = 0; first < ordering->len; first += BLOCK_ROWS) {
        size_t count = MIN_OF(ordering->len - first, (size_t)BLOCK_ROWS);
        relation_keys(relation, field, NULL, (RowId)first, count, keys);
        for (size_t i = 0; i < count; i++)
            starts[slot_of(ordering, keys[i]) + 1]++;
    }
    for (size_t slot = 1; slot < ordering->key_count + 2; slot++)
        starts[slot] += starts[slot - 1];
    ordering->starts = starts;
    return true;
}

/* Distributes `rows`, or else all rows, by the first field, which is dense. */
static RowId *distribute(Arena *arena, Relation *relation, const Ordering *ordering,
                         const RowId *rows)
{
    const Field *field = &relation->fields.items[ordering->key.fields[0]];
    size_t next_size = (ordering->key_count + 1) * sizeof(RowId);
    RowId *next = memcpy(arena_alloc(arena, 1, next_size), ordering->starts, next_size);
    RowId *placed = ARENA_ARRAY(arena, RowId, ordering->len);
    Cell keys[BLOCK_ROWS];
    for (size_t first = 0; first < ordering->len; first += BLOCK_ROWS) {
        size_t count = MIN_OF(ordering->len - first, (size_t)BLOCK_ROWS);
        relation_keys(relation, field, rows ? rows + first : NULL, (RowId)first, count, keys);
        for (size_t i = 0; i < count; i++)
            placed[next[slot_of(ordering, keys[i])]++] =
                rows ? rows[first + i] : (RowId)(first + i);
    }
    arena_release(arena, next, next_size);
    return placed;
}

static Ordering *sort_relation(Arena *arena, Relation *relation, const OrderingKey *key)
{
    Ordering *ordering = ARENA_NEW(arena, Ordering);
    *ordering = (Ordering){.key = *key, .len = relation->table->row_count};

    size_t unsorted = key->count; /* Trailing fields that follow the ids need no sort. */
    while (unsorted > 0 && relation_is_sorted(relation, key->fields[unsorted - 1]))
        unsorted--;
    size_t dense = key->count > 0 && count_dense_keys(arena, relation, ordering) ? 1 : 0;

    RowId *rows = NULL;
    if (unsorted > dense) {
        SortKey keys[ORDERING_MAX_FIELDS];
        for (size_t i = 0; i < unsorted; i++)
            keys[i] = (SortKey){.field = key->fields[i], .only_grouped = true};
        rows = ARENA_ARRAY(arena, RowId, ordering->len);
        for (size_t row = 0; row < ordering->len; row++)
            rows[row] = (RowId)row;
        sort_rows(arena, relation, keys + dense, unsorted - dense, rows, ordering->len);
    }
    ordering->rows = rows;
    if (dense && unsorted > 0) {
        ordering->rows = distribute(arena, relation, ordering, rows);
        if (rows)
            arena_release(arena, rows, ordering->len * sizeof *rows);
    }
    return ordering;
}

static Ordering *with_ends(Arena *arena, const Relation *relation, const Ordering *plain,
                           const Field *end)
{
    Ordering *ordering = ARENA_NEW(arena, Ordering);
    *ordering = *plain;
    size_t count = ordering->len;
    for (size_t level = 0; level < ORDERING_END_LEVELS; level++) {
        Cell *latest = ARENA_ARRAY(arena, Cell, (count >> END_RUN_SHIFT) + 1);
        for (size_t i = 0; i < count; i++) {
            Cell time = level > 0 ? ordering->latest_ends[level - 1][i]
                                  : relation_cell(relation, end, ordering_row(ordering, i));
            Cell *run = &latest[i >> END_RUN_SHIFT];
            *run = i % (1 << END_RUN_SHIFT) == 0 ? time : MAX_OF(*run, time);
        }
        ordering->latest_ends[level] = latest;
        count = (count + (1 << END_RUN_SHIFT) - 1) >> END_RUN_SHIFT;
    }
    return ordering;
}

/* Sorts by `key` or, given an `end`, adds the ends to `plain`. */
typedef struct {
    Relation *relation;
    const OrderingKey *key;
    const Ordering *plain;
    const Field *end;
} Job;

static const Ordering *run_job(Arena *arena, const Job *job)
{
    return job->end ? with_ends(arena, job->relation, job->plain, job->end)
                    : sort_relation(arena, job->relation, job->key);
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    build->result.value = run_job(build->arena, build->context);
    return true;
}

static const Derivation ordering_derivation = {.build = derive};

/* Every engine gets the same ordering of a table that the model owns. */
static const Ordering *obtain(const Job *job)
{
    const Relation *relation = job->relation;
    if (!relation->is_shared)
        return run_job(relation->contents, job);
    /* Relations over one table have the same fields, unless they are table functions. */
    uintptr_t key[4 + ORDERING_MAX_FIELDS] = {(uintptr_t)relation->table, relation->walk != NULL,
                                              job->end != NULL, job->key->count};
    for (size_t i = 0; i < job->key->count; i++)
        key[4 + i] = job->key->fields[i];
    DerivedRequest request = {.derivation = &ordering_derivation,
                              .key = {(const uint8_t *)key, sizeof key},
                              .context = job};
    return derived_need(relation->engine->model, request)->value;
}

Ordering *ordering_build(Relation *relation, const OrderingKey *key)
{
    Ordering *ordering = ARENA_NEW(relation->contents, Ordering);
    *ordering = *obtain(&(Job){.relation = relation, .key = key});
    VEC_PUSH(relation->contents, &relation->orderings, ordering);
    return ordering;
}

void ordering_add_ends(Relation *relation, Ordering *ordering, const Field *end)
{
    Job job = {.relation = relation, .key = &ordering->key, .plain = ordering, .end = end};
    if (!ordering->latest_ends[0])
        *ordering = *obtain(&job);
}

/* The first position whose key is above `key`. */
static size_t first_above(const Relation *relation, const Ordering *ordering, size_t level,
                          Positions within, Cell key)
{
    if (level == 0 && ordering->starts) {
        uint64_t slots = key < ordering->low
                             ? 0
                             : MIN_OF(slot_of(ordering, key) - 1, ordering->key_count - 1) + 1;
        return ordering->starts[slots + 1];
    }
    const Field *field = &relation->fields.items[ordering->key.fields[level]];
    while (within.first < within.end) {
        size_t middle = within.first + (within.end - within.first) / 2;
        if (relation_key(relation, field, ordering_row(ordering, middle)) > key)
            within.end = middle;
        else
            within.first = middle + 1;
    }
    return within.first;
}

Positions ordering_narrow(const Relation *relation, const Ordering *ordering, size_t level,
                          Positions positions, KeyRange range)
{
    if (range.low != CELL_NULL)
        positions.first = first_above(relation, ordering, level, positions, range.low - 1);
    if (range.high != INT64_MAX)
        positions.end = first_above(relation, ordering, level, positions, range.high);
    positions.end = MAX_OF(positions.first, positions.end);
    return positions;
}

Positions ordering_next_ending(const Ordering *ordering, Positions positions, Cell time)
{
    while (positions.first < positions.end) {
        /* Skip the widest run around this position in which everything ends too soon. */
        size_t shift = 0;
        for (size_t level = 0; level < ORDERING_END_LEVELS; level++) {
            if (ordering->latest_ends[level][positions.first >> (shift + END_RUN_SHIFT)] >= time)
                break;
            shift += END_RUN_SHIFT;
        }
        size_t width = shift ? shift : END_RUN_SHIFT;
        size_t run_end = ((positions.first >> width) + 1) << width;
        if (shift == 0)
            return (Positions){positions.first, MIN_OF(run_end, positions.end)};
        positions.first = run_end;
    }
    return (Positions){positions.end, positions.end};
}
