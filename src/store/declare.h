/* Derives a table's row type, accessors and description from one list of its columns:
 *
 *     #define LAP_COLUMNS(X, T)                                  \
 *         X(T, ts,     Int,  COL_SORTED,   "Start")              \
 *         X(T, runner, Ref,  COL_INDEXED,  "Who ran")            \
 *         X(T, remark, Text, COL_NULLABLE, "What the judge said")
 *
 *     TABLE_DECLARE(lap, LapRow, LAP_COLUMNS, Table, TABLE_ITSELF)    in a header
 *     TABLE_DEFINE(lap, LAP_COLUMNS, "One row a lap")                 in one source file
 *
 * gives, where `owner` is the fourth argument's type and the fifth finds the table in it:
 *
 *     lap_spec, lap_column_ts, ...                 its TableSpec and column numbers
 *     lap_width                                    how many columns it has
 *     LapRow lap_blank(void)                       zeros, and null where COL_NULLABLE
 *     RowId  lap_append(owner, const LapRow *)
 *     RowId  lap_row_count(owner)
 *     LapRow lap_row(owner, row)
 *     lap_ts(owner, row), lap_set_ts(owner, row, value), ...
 *
 * The kinds are Int (int64_t), Real (double), Text (StrId) and Ref (RowId). */
#pragma once

#include "store/table.h"

#define TABLE_ITSELF(owner, table) (owner)

/* Clang warns of unused inline functions that a source file, and not a header, declares. */
#ifdef __clang__
#define DECLARE_INLINE __attribute__((unused)) static inline
#else
#define DECLARE_INLINE static inline
#endif

#define DECLARE_KIND_Int COLUMN_INT
#define DECLARE_KIND_Real COLUMN_REAL
#define DECLARE_KIND_Text COLUMN_TEXT
#define DECLARE_KIND_Ref COLUMN_REF
#define DECLARE_PACK_Int cell_from_int
#define DECLARE_PACK_Real cell_from_real
#define DECLARE_PACK_Text cell_from_text
#define DECLARE_PACK_Ref cell_from_ref
#define DECLARE_UNPACK_Int cell_to_int
#define DECLARE_UNPACK_Real cell_to_real
#define DECLARE_UNPACK_Text cell_to_text
#define DECLARE_UNPACK_Ref cell_to_ref

#define DECLARE_FIELD(T, name, Kind, flags, doc) Column##Kind name;
#define DECLARE_NUMBER(T, name, Kind, flags, doc) T##_column_##name,
#define DECLARE_SPEC(T, name, Kind, flags, doc) {#name, DECLARE_KIND_##Kind, flags, doc},
#define DECLARE_BLANK(T, name, Kind, flags, doc)                                                   \
    DECLARE_UNPACK_##Kind(((flags) | COL_NULLABLE) == (flags) ? CELL_NULL : 0),
#define DECLARE_STORE(T, name, Kind, flags, doc)                                                   \
    cells[(size_t)T##_column_##name * TABLE_TAIL_STRIDE] = DECLARE_PACK_##Kind(row->name);
#define DECLARE_LOAD(T, name, Kind, flags, doc) T##_##name(owner, id),
#define DECLARE_ACCESSORS(T, name, Kind, flags, doc)                                               \
    DECLARE_INLINE Column##Kind T##_##name(const T##_owner *owner, RowId id)                       \
    {                                                                                              \
        return DECLARE_UNPACK_##Kind(table_get(T##_table(owner), T##_column_##name, id));          \
    }                                                                                              \
    DECLARE_INLINE void T##_set_##name(T##_owner *owner, RowId id, Column##Kind value)             \
    {                                                                                              \
        table_set(T##_table(owner), T##_column_##name, id, DECLARE_PACK_##Kind(value));            \
    }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define TABLE_DECLARE(T, Row, COLUMNS, Owner, LOCATE)                                              \
    typedef Owner T##_owner;                                                                       \
    typedef struct {                                                                               \
        COLUMNS(DECLARE_FIELD, T)                                                                  \
    } Row;                                                                                         \
    enum { COLUMNS(DECLARE_NUMBER, T) T##_width };                                                 \
    extern const TableSpec T##_spec;                                                               \
    DECLARE_INLINE Table *T##_table(const Owner *owner)                                            \
    {                                                                                              \
        return (Table *)LOCATE(owner, T);                                                          \
    }                                                                                              \
    COLUMNS(DECLARE_ACCESSORS, T)                                                                  \
    DECLARE_INLINE RowId T##_row_count(const Owner *owner)                                         \
    {                                                                                              \
        return T##_table(owner)->row_count;                                                        \
    }                                                                                              \
    DECLARE_INLINE Row T##_blank(void)                                                             \
    {                                                                                              \
        return (Row){COLUMNS(DECLARE_BLANK, T)};                                                   \
    }                                                                                              \
    DECLARE_INLINE Row T##_row(const Owner *owner, RowId id)                                       \
    {                                                                                              \
        return (Row){COLUMNS(DECLARE_LOAD, T)};                                                    \
    }                                                                                              \
    DECLARE_INLINE RowId T##_append(Owner *owner, const Row *row)                                  \
    {                                                                                              \
        RowId id = T##_row_count(owner);                                                           \
        Cell *cells = table_add_row(T##_table(owner));                                             \
        COLUMNS(DECLARE_STORE, T)                                                                  \
        return id;                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define TABLE_DEFINE(T, COLUMNS, doc)                                                              \
    static const ColumnSpec T##_columns[] = {COLUMNS(DECLARE_SPEC, T)};                            \
    const TableSpec T##_spec = {#T, doc, T##_columns, COUNT_OF(T##_columns)};
