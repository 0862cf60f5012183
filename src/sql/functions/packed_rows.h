/* Rows in a blob, so that a function can take a table and give one. The aggregate
 * _pack_rows(value, ...) makes such a blob, and the table _packed_rows(blob) shows it in the
 * columns c0 to c15. The bytes never leave the process. */
#pragma once

#include "sql/connection.h"

enum { PACKED_MAX_COLUMNS = 16 };

typedef struct {
    Value values[PACKED_MAX_COLUMNS];
    size_t count; /* At least 1. */
} PackedRow;

bool packed_rows_register(SqlEngine *engine, Error *err);

void packed_write(Out *out, const PackedRow *row);
/* Takes a row, which borrows its text, off the front. False at the end, or where no row is. */
bool packed_read(Bytes *rows, PackedRow *row);
/* An argument's rows. A null has none. */
Bytes packed_argument(sqlite3_value *argument);
