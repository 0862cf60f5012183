/* An index on several fields: a relation's rows sorted by each in turn, then by id. It finds the
 * rows with given values in the leading fields and a range in the next, and among those the
 * spans that end after a time. Text is grouped, so only equality works on it. */
#pragma once

#include "sql/table/relation.h"

enum { ORDERING_MAX_FIELDS = 4, ORDERING_END_LEVELS = 8 };

typedef struct {
    uint32_t fields[ORDERING_MAX_FIELDS];
    size_t count;
} OrderingKey;

typedef struct Ordering {
    OrderingKey key;
    const RowId *rows; /* NULL if the table is in this order itself. */
    size_t len;

    /* Where the first field is dense, as ids are, the position of each key from `low` on. */
    const RowId *starts;
    Cell low;
    uint64_t key_count;

    /* Level n holds the latest end in each run of 16^(n + 1) positions. Made on first use. */
    const Cell *latest_ends[ORDERING_END_LEVELS];
} Ordering;

/* Positions in an ordering. */
typedef struct {
    size_t first, end;
} Positions;

static inline RowId ordering_row(const Ordering *ordering, size_t position)
{
    return ordering && ordering->rows ? ordering->rows[position] : (RowId)position;
}

/* NULL if it has not been built. */
Ordering *ordering_find(const Relation *relation, const OrderingKey *key);
/* The relation keeps it until the next load. */
Ordering *ordering_build(Relation *relation, const OrderingKey *key);

/* Keeps the positions whose key in field number `level` of the ordering is in `range`.
 * They must all agree in the fields before it. */
Positions ordering_narrow(const Relation *relation, const Ordering *ordering, size_t level,
                          Positions positions, KeyRange range);

void ordering_add_ends(Relation *relation, Ordering *ordering, const Field *end);
/* The next short run of `positions` that may hold an end of at least `time`; empty if none. */
Positions ordering_next_ending(const Ordering *ordering, Positions positions, Cell time);
