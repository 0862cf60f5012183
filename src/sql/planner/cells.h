/* Values as the planner holds them: one Cell each, of a type that is known for the whole column.
 * Null is CELL_NULL in every type.
 *
 * Where rows differ in type, each cell says its own. A real is itself, and the others lie among
 * the NaNs, which SQL does not have. So does negative zero, whose own bits are CELL_NULL's. A value
 * with no cell stops the run: a blob, or the integer that is CELL_NULL. */
#pragma once

#include "sql/planner/texts.h"
#include "sql/table/relation.h"

typedef enum { TYPE_NULL, TYPE_INT, TYPE_REAL, TYPE_TEXT, TYPE_ANY } CellType;

#define CELL_EXACT_IN_REAL (INT64_C(1) << 53)
#define CELL_NEGATIVE_ZERO INT64_C(0x7FF3000000000000)
#define STOP_FOR_OVERFLOW "an overflow"

static inline bool type_is_number(CellType type)
{
    return type == TYPE_INT || type == TYPE_REAL;
}

static inline double real_of(Cell cell)
{
    double real;
    cell = cell == CELL_NEGATIVE_ZERO ? CELL_NULL : cell;
    memcpy(&real, &cell, sizeof real);
    return real;
}

/* NaN is null. */
static inline Cell cell_of_real(double real)
{
    Cell cell;
    memcpy(&cell, &real, sizeof cell);
    if (cell == CELL_NULL)
        return CELL_NEGATIVE_ZERO;
    return __builtin_isnan(real) ? CELL_NULL : cell;
}

/* The two zeros are equal, so only one may stand where equal values need equal cells. */
static inline Cell cell_unsigned_zero(CellType type, Cell cell)
{
    return type == TYPE_REAL && cell == CELL_NEGATIVE_ZERO ? 0 : cell;
}

/* For a number: an integer in the same order, with null lowest. */
static inline Cell cell_key(CellType type, Cell cell)
{
    return type == TYPE_REAL ? key_of_cell(FIELD_REAL, cell_unsigned_zero(type, cell)) : cell;
}

typedef struct {
    CellType type; /* Never TYPE_ANY. */
    Cell cell;
} Typed;

/* To and from TYPE_ANY. */
Cell cell_box(Run *run, Typed value);
Typed cell_unbox(Run *run, Cell boxed);

static inline Typed cell_typed(Run *run, CellType type, Cell cell)
{
    if (cell == CELL_NULL)
        return (Typed){TYPE_NULL, cell};
    return type == TYPE_ANY ? cell_unbox(run, cell) : (Typed){type, cell};
}

/* In the order of ORDER BY: null, numbers, text. */
int cell_compare(Run *run, Typed a, Typed b);

Typed cell_from_value(Run *run, Value value);
Value cell_to_value(Run *run, Typed value);

/* By SQLite's rules for affinity. TYPE_ANY for a blob, and for NUMERIC, which is the default. */
CellType type_of_declaration(const char *declared);
/* Whether SQLite would leave values of this type as they are in a column that is so declared. */
bool type_fits_declaration(const char *declared, CellType type);
