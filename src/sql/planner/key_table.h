/* Numbers distinct keys from zero, in the order in which they first come. A key is a fixed count
 * of cells, and null is a key like any other. Groups, joins, DISTINCT and IN all rest on this.
 *
 * Most keys are a single id, of a thread, a track or a string. Those index an array directly, and
 * the rest are hashed. One writer; any number of readers while nobody writes. */
#pragma once

#include "sql/planner/run.h"
#include "store/table.h"

#define NO_KEY UINT32_MAX

typedef struct {
    Arena *arena;
    size_t width, count;
    /* A bit for each cell of a key that is a real, whose two zeros are then the same. */
    uint64_t reals;
    VEC(Cell) keys; /* Each key's cells in turn. */
    /* Both hold a key's number plus one. */
    uint32_t *direct, *slots;
    size_t direct_size, direct_limit, slot_count, hashed_count;
} KeyTable;

/* `scale` is about the number of rows that keys come from, and bounds the direct array. */
KeyTable key_table_new(Arena *arena, size_t width, size_t scale);

enum { KEY_TABLE_MAX_REALS = 64 };

/* Before any key is added. The column is below KEY_TABLE_MAX_REALS. */
void key_table_mark_real(KeyTable *table, size_t column);

/* Row i's key is columns[0][i], columns[1][i] and so on. */
void key_table_add(KeyTable *table, Cell *const *columns, size_t count, uint32_t *numbers);
/* The same for more than a batch. False if the run stopped first. */
bool key_table_add_many(Run *run, KeyTable *table, Cell *const *columns, size_t count,
                        uint32_t *numbers);
/* Gives NO_KEY for one that was never added. */
void key_table_find(const KeyTable *table, Cell *const *columns, size_t count, uint32_t *numbers);

/* For a table with no hashed keys: lists the rows, among `count` from `first` on and all in
 * `block`, whose cells are keys and not null. Says how many they are. */
size_t key_table_filter(const KeyTable *table, const Block *block, RowId first, size_t count,
                        RowId *rows);

/* Copies one cell of the keys with these numbers. */
void key_table_read(const KeyTable *table, size_t column, size_t first, size_t count, Cell *cells);
