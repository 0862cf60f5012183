/* A store table as SQL sees it. The model's tables, those that analyses derive, those that SQL
 * makes and span joins are all relations, so one planner and one scan serve them all.
 * A relation belongs to one engine. */
#pragma once

#include "sql/connection.h"

/* FIELD_ANY is for blobs, mixed types and computed values, which only SQLite filters. */
typedef enum { FIELD_INT, FIELD_REAL, FIELD_TEXT, FIELD_ANY } FieldType;

typedef enum {
    SOURCE_STORED,
    SOURCE_ROW_ID,
    SOURCE_CONSTANT,
    SOURCE_SPAN_END, /* ts + dur. */
    SOURCE_ARGUMENT, /* Of a table function. */
} FieldSource;

/* The hidden SOURCE_SPAN_END field of every relation that has ts and dur. */
#define SPAN_END_FIELD "__ts_plus_dur"

enum { FIELD_MAX_WORDS = 8 };

typedef struct Relation Relation;
typedef VEC(RowId) RowList;

typedef struct Field {
    const char *name, *doc;
    const char *declared_type; /* NULL follows `type`. */
    FieldType type;
    FieldSource source;
    bool hidden;
    size_t column, dur_column; /* In the table. */
    Cell constant;
    const StrPool *strings;

    /* For FIELD_ANY: a function, or else each row's ValueType. */
    void (*compute)(const Relation *relation, const struct Field *field, RowId row,
                    sqlite3_context *context);
    const uint8_t *row_types;
    const char *const *words; /* For a function that spells an enumeration. */
} Field;

typedef enum { FACT_UNKNOWN, FACT_NO, FACT_YES } Fact;

/* What has been learned about a field. */
typedef struct {
    Fact is_sorted, blocks_ascend, has_odd_numerals;
    double distinct_count; /* Zero until estimated. */
    Cell *sample;
} FieldFacts;

struct Relation {
    SqlEngine *engine;
    Arena *arena;
    const char *name, *doc;
    VEC(Field) fields;

    /* Optional: sets `table` and the fields' strings on first use, and again whenever the
     * counter at `version` has moved. What it allocates goes in `contents`. */
    bool (*load)(Relation *relation, Error *err);
    const void *load_context;
    const uint64_t *version;
    /* Loading runs SQL, so it waits for the scan, and the planner knows no types. */
    bool loads_late;

    /* Makes this a table function: appends the rows that belong to an argument. */
    bool (*walk)(SqlEngine *engine, Arena *arena, int64_t start, RowList *rows, Error *err);

    /* The rest is replaced by each load. */
    Arena *contents;
    const Table *table;
    bool is_shared; /* The model owns the table, and so also its orderings. */
    uint64_t loaded_version, load_count;
    FieldFacts *facts;
    VEC(struct Ordering *) orderings;

    VEC(struct Plan *) plans;
    struct Scan *idle_scans;
    size_t running_scans;
    bool is_loading;
};

/* Has no fields yet. Lives until it is dropped, or `relation->arena` is freed. */
Relation *relation_new(SqlEngine *engine, const char *name);
/* Adds `id`, unless the spec has one, and the spec's columns. */
void relation_add_spec(Relation *relation, const TableSpec *spec, const StrPool *strings);
/* For a `load`: makes it show a table that the model owns, with its text in `strings`. */
void relation_show(Relation *relation, const Table *table, const StrPool *strings);
/* SIZE_MAX if there is none. Ignores case, as SQL does. */
size_t relation_find_field(const Relation *relation, const char *name);
/* A field that sums ts and dur. False if the relation lacks either. */
bool relation_span_end(const Relation *relation, Field *end);
const char *relation_declared_type(const Field *field);

static inline bool relation_is_current(const Relation *relation)
{
    return relation->facts &&
           (!relation->version || *relation->version == relation->loaded_version);
}

/* Loads it if that is due. */
bool relation_make_current(Relation *relation, Error *err);

/* Reals become integers in the same order; other cells stay. Null is lowest. Its own inverse. */
static inline Cell key_of_cell(FieldType type, Cell cell)
{
    return type == FIELD_REAL && cell < 0 && cell != CELL_NULL ? CELL_NULL - cell : cell;
}

/* Where SQLite would go over to reals, this stops at the end of the range. */
static inline Cell span_end_of(Cell ts, Cell dur)
{
    Cell end;
    if (ts == CELL_NULL || dur == CELL_NULL)
        return CELL_NULL;
    if (__builtin_add_overflow(ts, dur, &end) || end == CELL_NULL)
        return dur > 0 ? INT64_MAX : CELL_NULL + 1;
    return end;
}

static inline Cell relation_cell(const Relation *relation, const Field *field, RowId row)
{
    if (LIKELY(field->source == SOURCE_STORED))
        return table_get(relation->table, field->column, row);
    if (field->source == SOURCE_SPAN_END)
        return span_end_of(table_get(relation->table, field->column, row),
                           table_get(relation->table, field->dur_column, row));
    return field->source == SOURCE_ROW_ID ? row : field->constant;
}

static inline Cell relation_key(const Relation *relation, const Field *field, RowId row)
{
    return key_of_cell(field->type, relation_cell(relation, field, row));
}

/* The keys of these rows or, if `rows` is NULL, of `count` rows from `first` on. */
void relation_keys(const Relation *relation, const Field *field, const RowId *rows, RowId first,
                   size_t count, Cell *keys);
/* Of the values that are not null. Not for FIELD_ANY. */
static inline ValueType relation_value_type(const Field *field)
{
    return field->type == FIELD_TEXT   ? VALUE_TEXT
           : field->type == FIELD_REAL ? VALUE_REAL
                                       : VALUE_INT;
}

/* Not for a computed field. */
Value relation_value(const Relation *relation, const Field *field, RowId row);

/* Loose bounds on the keys in one block, nulls aside. */
typedef struct {
    Cell low, high;
} KeyRange;

KeyRange relation_block_range(const Relation *relation, const Field *field, size_t block);
/* The blocks from `*first` up to `*end` hold every key in `range`, which excludes null. That is
 * all blocks, unless the field roughly ascends, as times do. */
void relation_find_blocks(Relation *relation, size_t field, KeyRange range, size_t *first,
                          size_t *end);
/* Whether ascending rows are in SQL's order for this field. Reads it once. */
bool relation_is_sorted(Relation *relation, size_t field);
