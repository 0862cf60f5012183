/* A table of columns of blocks. A row's id is its position. Rows are appended and their cells
 * may change, but none is removed. Declare tables with store/declare.h, which adds typed access.
 * One writer; any number of readers while nobody writes. */
#pragma once

#include "store/block.h"
#include "store/strpool.h"

typedef uint32_t RowId;
#define NO_ROW UINT32_MAX

typedef enum { COLUMN_INT, COLUMN_REAL, COLUMN_TEXT, COLUMN_REF } ColumnKind;

typedef enum {
    COL_PLAIN = 0,
    COL_NULLABLE = 1 << 0, /* Null in a blank row. */
    /* Usually in order. Only table_is_sorted tells for certain. */
    COL_SORTED = 1 << 1,
    COL_INDEXED = 1 << 2, /* Often joined on. */
} ColumnFlags;

typedef struct {
    const char *name;
    ColumnKind kind;
    unsigned flags;
    const char *doc;
} ColumnSpec;

typedef struct {
    const char *name;
    const char *doc;
    const ColumnSpec *columns;
    size_t column_count;
} TableSpec;

typedef struct Table {
    const TableSpec *spec;
    RowId row_count;
    /* Appends go to `tail`, a plain array for each column, until row_count reaches this. */
    RowId tail_end;
    Cell *tail;
    Block **columns; /* Each an array of blocks. The last may be a view of the tail. */
    size_t block_capacity;
    BlockPool *pool;
    const struct Table *base;   /* What it was forked from, or NULL. */
    struct TablePacker *packer; /* See store/table_packer.h. Mostly NULL. */
    bool is_as_saved;           /* It has not changed since store_note_saved. */
} Table;

/* Not a power of two, so that the columns of one row fall into different cache sets. */
enum { TABLE_TAIL_STRIDE = BLOCK_ROWS + 8 };

/* An empty table outside any store, for derived results. It lives as long as `arena`. */
Table *table_new(Arena *arena, const TableSpec *spec);

/* A table that starts with the rows of `base`, whose blocks it borrows until they are changed. */
Table *table_fork(Arena *arena, const TableSpec *spec, const Table *base);
/* Gives a sealed or forked table new cells for the block of one column that starts at `first`. */
void table_replace_block(Table *table, size_t column, RowId first, const Cell *cells);

static inline size_t table_block_count(const Table *table)
{
    return ((size_t)table->row_count + BLOCK_ROWS - 1) >> BLOCK_SHIFT;
}

static inline Cell table_get(const Table *table, size_t column, RowId row)
{
    return block_get(&table->columns[column][row >> BLOCK_SHIFT], row & (BLOCK_ROWS - 1));
}

/* It writes nothing unless it must, since threads may fill different blocks of a new table. */
static inline Table *table_note_change(Table *table)
{
    if (UNLIKELY(table->is_as_saved))
        table->is_as_saved = false;
    return table;
}

static inline void table_set(Table *table, size_t column, RowId row, Cell cell)
{
    if (table->tail_end != 0 && row >= table->tail_end - BLOCK_ROWS)
        table->tail[column * TABLE_TAIL_STRIDE + (row & (BLOCK_ROWS - 1))] = cell;
    else
        block_set(table_note_change(table)->pool, &table->columns[column][row >> BLOCK_SHIFT],
                  row & (BLOCK_ROWS - 1), cell);
}

void table_reserve_blocks(Table *table, size_t count);
void table_open_tail(Table *table);

/* Adds a row. The caller must fill column c, at index c * TABLE_TAIL_STRIDE of the result. */
static inline Cell *table_add_row(Table *table)
{
    if (UNLIKELY(table->row_count >= table->tail_end))
        table_open_tail(table);
    return table->tail + (table->row_count++ & (BLOCK_ROWS - 1));
}

/* Adds up to BLOCK_ROWS rows to a table that has had only whole blocks added this way. It takes an
 * array for each column, or NULL for one of nulls, which then costs nothing. */
void table_append_block(Table *table, const Cell *const *columns, size_t count);

/* The same for a block of each column that is packed already, from a pool that lasts as long. */
void table_append_packed(Table *table, const Block *columns, size_t count);

/* Packs the last rows too. Appending later is still allowed. */
void table_seal(Table *table);

/* Copies a column's cells from row `first` on: the fast way to scan. */
void table_read(const Table *table, size_t column, RowId first, size_t count, Cell *cells);
/* The same for up to BLOCK_ROWS rows. Returns how many, which is zero at the end. */
size_t table_read_block(const Table *table, size_t column, RowId first, Cell cells[BLOCK_ROWS]);
/* Whether the cells never decrease. Reads the whole column. */
bool table_is_sorted(const Table *table, size_t column);
/* In a sorted column, the first row whose cell is at least `cell`, or row_count. */
RowId table_lower_bound(const Table *table, size_t column, Cell cell);

typedef struct {
    Cell min, max; /* With nothing but nulls, min is above max. */
} CellRange;

CellRange table_range(const Table *table, size_t column);

/* The four kinds of column as C types, and their nulls. */
typedef int64_t ColumnInt; /* CELL_NULL */
typedef double ColumnReal; /* NAN */
typedef StrId ColumnText;  /* NO_STR */
typedef RowId ColumnRef;   /* NO_ROW */

static inline Cell cell_from_int(int64_t value)
{
    return value;
}

static inline int64_t cell_to_int(Cell cell)
{
    return cell;
}

static inline Cell cell_from_real(double value)
{
    Cell cell;
    value += 0.0; /* Negative zero has the bits of CELL_NULL. */
    memcpy(&cell, &value, sizeof cell);
    return __builtin_isnan(value) ? CELL_NULL : cell;
}

static inline double cell_to_real(Cell cell)
{
    double value;
    memcpy(&value, &cell, sizeof value);
    return cell == CELL_NULL ? __builtin_nan("") : value;
}

static inline Cell cell_from_text(StrId id)
{
    return id.index ? id.index : CELL_NULL;
}

static inline StrId cell_to_text(Cell cell)
{
    return (StrId){(uint32_t)cell}; /* The low half of CELL_NULL is zero. */
}

/* Whether a cell is null can seldom be predicted, so this takes no branch. */
static inline Cell cell_from_ref(RowId row)
{
    return row ^ (-(Cell)(row == NO_ROW) & (CELL_NULL ^ NO_ROW));
}

static inline RowId cell_to_ref(Cell cell)
{
    return cell == CELL_NULL ? NO_ROW : (RowId)cell;
}
