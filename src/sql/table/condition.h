/* One of SQLite's constraints, such as `dur > 1.5` or `name GLOB 'a*'`, turned into a test on a
 * field's keys. It follows SQLite's rules for comparing values of different types.
 *
 * One case is open: how a number compares with text depends on where the number came from, which
 * SQLite does not say. Such a condition may pass too much, and SQLite checks it again. */
#pragma once

#include "sql/table/relation.h"

enum { CONDITION_LITERAL_SIZE = 32 };

typedef enum {
    CONDITION_RANGE,     /* Also equality, and tests for null. */
    CONDITION_EXCLUDING, /* In the range, but for one key. */
    CONDITION_SET,
    CONDITION_TEXT, /* A pattern or an inequality. */
} ConditionKind;

typedef struct {
    ConditionKind kind;
    const Field *field;
    KeyRange range; /* No key outside it passes, whatever the kind. Null is a key. */
    Cell excluded;
    VEC(Cell) set; /* Ascending and distinct. */
    int op;
    VEC(uint8_t) text;
    char literal[CONDITION_LITERAL_SIZE]; /* What any match of a GLOB holds: a quick first test. */
    /* Recent verdicts on strings, so that each is matched about once. */
    uint32_t *verdicts;
} Condition;

/* Whether SQLite's operator can be applied to such a field. */
bool condition_supports(FieldType type, int op);
/* Whether it passes exactly the rows that SQLite would. `value` is NULL if not known yet. */
bool condition_is_exact(FieldType type, int op, sqlite3_value *value);

/* Each reuses what `condition` allocated before, in `arena`. */
void condition_set(Arena *arena, Condition *condition, Relation *relation, size_t field, int op,
                   sqlite3_value *value);
void condition_set_list(Arena *arena, Condition *condition, Relation *relation, size_t field,
                        sqlite3_value *list);

bool condition_passes(Condition *condition, Cell key);
/* Keeps the rows whose keys pass, and says how many they are. */
size_t condition_filter(Condition *condition, const Cell *keys, RowId *rows, size_t count);
/* For CONDITION_TEXT: lists those that pass among `count` rows from `first` on, all in `block`. */
size_t condition_filter_texts(Condition *condition, const Block *block, RowId first, size_t count,
                              RowId *rows);
