#include "sql/planner/cells.h"

/* A small integer has the top 12 bits set, and then its distance from -SMALL_LIMIT. Text has an id
 * under a tag, and so has a large integer, whose bytes are interned. */
#define SMALL_LIMIT (INT64_C(1) << 51)
#define SMALL_TAG UINT64_C(0xFFF0000000000000)
enum { TAG_SHIFT = 48, TEXT_TAG = 0x7FF1, LARGE_TAG = 0x7FF2 };

static Cell tagged(uint64_t tag, Cell id)
{
    return id == CELL_NULL ? id : (Cell)(tag << TAG_SHIFT) | id;
}

Cell cell_box(Run *run, Typed value)
{
    if (value.cell == CELL_NULL || value.type == TYPE_REAL)
        return value.cell;
    if (value.type == TYPE_TEXT)
        return tagged(TEXT_TAG, value.cell);
    if (value.cell > -SMALL_LIMIT && value.cell < SMALL_LIMIT)
        return (Cell)(SMALL_TAG | (uint64_t)(value.cell + SMALL_LIMIT));
    return tagged(LARGE_TAG,
                  texts_intern(run, (Bytes){(const uint8_t *)&value.cell, sizeof value.cell}));
}

Typed cell_unbox(Run *run, Cell boxed)
{
    uint64_t bits = (uint64_t)boxed;
    if (bits > SMALL_TAG)
        return (Typed){TYPE_INT, (Cell)(bits - SMALL_TAG) - SMALL_LIMIT};
    if (bits >> TAG_SHIFT == TEXT_TAG)
        return (Typed){TYPE_TEXT, (uint32_t)bits};
    if (bits >> TAG_SHIFT != LARGE_TAG)
        return (Typed){boxed == CELL_NULL ? TYPE_NULL : TYPE_REAL, boxed};
    Bytes bytes = texts_get(run, (uint32_t)bits);
    return (Typed){TYPE_INT, bytes.len == sizeof(Cell) ? (Cell)load_le64(bytes.ptr) : 0};
}

/* Exactly, though the integer may have no real. */
static int compare_with_real(int64_t integer, double real)
{
    if (real < -0x1p63 || real >= 0x1p63)
        return real < 0 ? 1 : -1;
    int64_t whole = (int64_t)real;
    return integer != whole ? COMPARE(integer, whole) : COMPARE((double)whole, real);
}

int cell_compare(Run *run, Typed a, Typed b)
{
    if (a.type == TYPE_INT && b.type == TYPE_REAL)
        return compare_with_real(a.cell, real_of(b.cell));
    if (a.type == TYPE_REAL && b.type == TYPE_INT)
        return -compare_with_real(b.cell, real_of(a.cell));
    if (a.type != b.type)
        return COMPARE(a.type, b.type);
    if (a.type == TYPE_REAL)
        return COMPARE(real_of(a.cell), real_of(b.cell));
    if (a.type == TYPE_TEXT && a.cell != b.cell)
        return bytes_compare(texts_get(run, a.cell), texts_get(run, b.cell));
    return COMPARE(a.cell, b.cell);
}

Typed cell_from_value(Run *run, Value value)
{
    Typed typed = {TYPE_NULL, CELL_NULL};
    bool is_odd = false;
    if (value.type == VALUE_INT || value.type == VALUE_BOOL) {
        typed = (Typed){TYPE_INT, value.integer};
        is_odd = value.integer == CELL_NULL;
    } else if (value.type == VALUE_REAL) {
        typed = (Typed){TYPE_REAL, cell_of_real(value.real)};
    } else if (value.type == VALUE_TEXT) {
        typed = (Typed){TYPE_TEXT, texts_intern(run, value.bytes)};
    } else if (value.type == VALUE_BLOB) {
        run_stop(run, "a blob");
    }
    if (is_odd)
        run_stop(run, STOP_FOR_OVERFLOW);
    return cell_typed(run, typed.type, typed.cell);
}

Value cell_to_value(Run *run, Typed value)
{
    switch (value.type) {
    case TYPE_INT:
        return value_int(value.cell);
    case TYPE_REAL:
        return value_real(real_of(value.cell));
    case TYPE_TEXT:
        return value_text(texts_get(run, value.cell));
    default:
        return value_null();
    }
}

static bool mentions(const char *declared, const char *pattern)
{
    return sqlite3_strlike(pattern, declared, 0) == 0;
}

CellType type_of_declaration(const char *declared)
{
    if (mentions(declared, "%INT%"))
        return TYPE_INT;
    if (mentions(declared, "%CHAR%") || mentions(declared, "%CLOB%") ||
        mentions(declared, "%TEXT%"))
        return TYPE_TEXT;
    bool is_real = mentions(declared, "%REAL%") || mentions(declared, "%FLOA%") ||
                   mentions(declared, "%DOUB%");
    return is_real && !mentions(declared, "%BLOB%") ? TYPE_REAL : TYPE_ANY;
}

bool type_fits_declaration(const char *declared, CellType type)
{
    CellType wanted = type_of_declaration(declared);
    return !*declared || type == TYPE_NULL || type == (wanted == TYPE_ANY ? TYPE_INT : wanted);
}
