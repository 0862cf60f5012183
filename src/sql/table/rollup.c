#include "sql/table/rollup.h"

#include "sql/table/builder.h"
#include "sql/table/estimate.h"
#include "sql/table/scan.h"

enum {
    DIRECT_KEY_LIMIT = 1 << 21, /* Ids, of rows and of strings, index an array instead of a hash. */
    LEAST_ROWS_PER_GROUP = 3,
    GROUPS_ALWAYS_ALLOWED = 32768,
    FIELDS_PER_MEASURE = 4,
};

/* Numbers distinct values from zero, in the order that they come. */
typedef struct {
    VEC(uint32_t) direct; /* By value: one more than its number. */
    IntMap others;
    uint32_t count;
} Numbering;

typedef struct {
    int64_t count;
    union {
        int64_t integer;
        double real;
    } sum;
    Cell min, max; /* As keys. */
} Totals;

typedef struct {
    RowId first_row, row_count;
} Group;

typedef struct {
    const Rollup *rollup;
    Arena *arena;
    Numbering values[ROLLUP_MAX_FIELDS]; /* Of each key field. */
    Numbering pairs[ROLLUP_MAX_FIELDS];  /* Of the group so far with the next field's value. */
    VEC(Group) groups;
    VEC(Totals) totals[ROLLUP_MAX_FIELDS];

    /* The current batch. */
    const RowId *rows;
    size_t count;
    Cell keys[BLOCK_ROWS];
    uint32_t numbers[BLOCK_ROWS], group_of[BLOCK_ROWS];
} Grouper;

static uint32_t number_slowly(Arena *arena, Numbering *numbering, Cell key)
{
    if ((uint64_t)key < DIRECT_KEY_LIMIT) {
        VEC_EXTEND_TO(arena, &numbering->direct, (size_t)key + 1);
        numbering->direct.items[key] = ++numbering->count;
        return numbering->count - 1;
    }
    bool is_new;
    uint64_t *number = intmap_slot(arena, &numbering->others, (uint64_t)key, &is_new);
    if (is_new)
        *number = numbering->count++;
    return (uint32_t)*number;
}

static void number_keys(Grouper *grouper, Numbering *numbering, uint32_t *numbers)
{
    for (size_t i = 0; i < grouper->count; i++) {
        uint64_t key = (uint64_t)grouper->keys[i];
        const uint64_t *known;
        if (LIKELY(key < numbering->direct.len && numbering->direct.items[key]))
            numbers[i] = numbering->direct.items[key] - 1;
        else if ((known = intmap_find(&numbering->others, key)))
            numbers[i] = (uint32_t)*known;
        else
            numbers[i] = number_slowly(grouper->arena, numbering, grouper->keys[i]);
    }
}

static void read_keys(Grouper *grouper, size_t field)
{
    const Relation *source = grouper->rollup->source;
    const RowId *rows = grouper->rows;
    bool is_whole_run = rows[grouper->count - 1] - rows[0] == grouper->count - 1;
    relation_keys(source, &source->fields.items[field], is_whole_run ? NULL : rows, rows[0],
                  grouper->count, grouper->keys);
}

static void find_groups(Grouper *grouper)
{
    const FieldSet *keys = &grouper->rollup->keys;
    size_t group_count = 1;
    for (size_t level = 0; level < keys->count; level++) {
        read_keys(grouper, keys->fields[level]);
        number_keys(grouper, &grouper->values[level], level ? grouper->numbers : grouper->group_of);
        group_count = grouper->values[level].count;
        if (level == 0)
            continue;
        for (size_t i = 0; i < grouper->count; i++)
            grouper->keys[i] = (Cell)intmap_pair(grouper->group_of[i], grouper->numbers[i]);
        number_keys(grouper, &grouper->pairs[level], grouper->group_of);
        group_count = grouper->pairs[level].count;
    }
    VEC_EXTEND_TO(grouper->arena, &grouper->groups, group_count);
    if (keys->count == 0) {
        grouper->groups.items[0].row_count += (RowId)grouper->count;
        return;
    }
    for (size_t i = 0; i < grouper->count; i++) {
        Group *group = &grouper->groups.items[grouper->group_of[i]];
        if (UNLIKELY(group->row_count++ == 0))
            group->first_row = grouper->rows[i];
    }
}

static bool add_measure(Grouper *grouper, size_t number)
{
    size_t field = grouper->rollup->measures.fields[number];
    bool is_real = grouper->rollup->source->fields.items[field].type == FIELD_REAL;
    while (grouper->totals[number].len < grouper->groups.len)
        VEC_PUSH(grouper->arena, &grouper->totals[number],
                 (Totals){.min = INT64_MAX, .max = CELL_NULL});
    read_keys(grouper, field);

    bool overflows = false;
    Totals *by_group = grouper->totals[number].items;
    for (size_t i = 0; i < grouper->count; i++) {
        Cell key = grouper->keys[i];
        if (key == CELL_NULL)
            continue;
        Totals *totals = &by_group[grouper->group_of[i]];
        totals->count++;
        totals->min = MIN_OF(totals->min, key);
        totals->max = MAX_OF(totals->max, key);
        if (is_real)
            totals->sum.real += cell_to_real(key_of_cell(FIELD_REAL, key));
        else
            overflows |= __builtin_add_overflow(totals->sum.integer, key, &totals->sum.integer);
    }
    return !overflows;
}

static bool group_rows(Grouper *grouper, Scan *scan)
{
    const Rollup *rollup = grouper->rollup;
    size_t seen = 0;
    for (; scan->at != scan->end; scan_refill(scan)) {
        grouper->rows = scan->at;
        grouper->count = (size_t)(scan->end - scan->at);
        seen += grouper->count;
        find_groups(grouper);
        for (size_t i = 0; i < rollup->measures.count; i++)
            if (!add_measure(grouper, i))
                return false;
        if (grouper->groups.len > GROUPS_ALWAYS_ALLOWED + seen / LEAST_ROWS_PER_GROUP ||
            monitor_stop_requested(rollup->source->engine->options.monitor))
            return false;
    }
    return true;
}

static void add_fields(const Rollup *rollup, Relation *result)
{
    static const char *const prefixes[FIELDS_PER_MEASURE] = {ROLLUP_COUNT, ROLLUP_SUM, ROLLUP_MIN,
                                                             ROLLUP_MAX};
    const Field *fields = rollup->source->fields.items;
    for (size_t i = 0; i < rollup->keys.count; i++) {
        const Field *key = &fields[rollup->keys.fields[i]];
        builder_add_field(result, key->name, key->type, key->declared_type);
    }
    builder_add_field(result, ROLLUP_ROWS, FIELD_INT, NULL);
    for (size_t i = 0; i < rollup->measures.count; i++)
        for (size_t part = 0; part < FIELDS_PER_MEASURE; part++)
            builder_add_field(result, arena_printf(result->arena, "%s%zu", prefixes[part], i),
                              part ? fields[rollup->measures.fields[i]].type : FIELD_INT, NULL);
}

static Value value_of_key(FieldType type, Cell key)
{
    return type == FIELD_REAL ? value_real(cell_to_real(key_of_cell(type, key))) : value_int(key);
}

static void write_groups(const Grouper *grouper, Relation *result)
{
    const Rollup *rollup = grouper->rollup;
    const Field *fields = rollup->source->fields.items;
    add_fields(rollup, result);
    Builder *builder = builder_begin(result);
    for (size_t group = 0; group < grouper->groups.len; group++) {
        Value values[ROLLUP_MAX_FIELDS * (1 + FIELDS_PER_MEASURE) + 1];
        Value *value = values;
        for (size_t i = 0; i < rollup->keys.count; i++)
            *value++ = relation_value(rollup->source, &fields[rollup->keys.fields[i]],
                                      grouper->groups.items[group].first_row);
        *value++ = value_int(grouper->groups.items[group].row_count);
        for (size_t i = 0; i < rollup->measures.count; i++) {
            FieldType type = fields[rollup->measures.fields[i]].type;
            Totals totals = grouper->totals[i].items[group];
            Value sum =
                type == FIELD_REAL ? value_real(totals.sum.real) : value_int(totals.sum.integer);
            *value++ = value_int(totals.count);
            *value++ = totals.count ? sum : value_null();
            *value++ = totals.count ? value_of_key(type, totals.min) : value_null();
            *value++ = totals.count ? value_of_key(type, totals.max) : value_null();
        }
        builder_add(builder, values);
    }
    builder_end(builder);
}

static bool has_few_groups(const Rollup *rollup)
{
    Relation *source = rollup->source;
    for (size_t i = 0; i < rollup->keys.count; i++)
        if (estimate_equal_share(source, rollup->keys.fields[i]) * source->table->row_count <
            LEAST_ROWS_PER_GROUP)
            return false;
    return true;
}

static void close_scan(void *scan)
{
    scan_close(scan);
}

bool rollup_run(const Rollup *rollup, Relation *result)
{
    if (!has_few_groups(rollup))
        return false;
    Arena *scratch = arena_new(result->arena);
    Grouper *grouper = ARENA_NEW(scratch, Grouper);
    grouper->rollup = rollup;
    grouper->arena = scratch;

    Error ignored;
    Scan *scan = scan_open(rollup->source);
    arena_on_free(scratch, close_scan, scan);
    Plan *plan = plan_for_terms(rollup->source, rollup->terms, rollup->term_count);
    bool ok = scan_start(scan, plan, rollup->values, &ignored) && group_rows(grouper, scan);
    if (ok)
        write_groups(grouper, result);
    arena_free(scratch);
    return ok;
}
