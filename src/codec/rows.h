/* Writes rows as an aligned table, CSV or JSON, in bounded memory. */
#pragma once

#include "base/out.h"
#include "base/units.h"
#include "codec/value.h"

/* Only a Document can be written as Markdown. */
typedef enum { OUTPUT_TABLE, OUTPUT_CSV, OUTPUT_JSON, OUTPUT_MARKDOWN } OutputFormat;

typedef struct {
    OutputFormat format;
    size_t width; /* Tables shorten their text columns to fit this. Zero is no limit. */
    bool colour;
} OutputStyle;

typedef struct {
    const char *key;   /* The name in CSV and JSON, where numbers are always raw. */
    const char *label; /* The heading in a table. NULL means `key`; "" hides the column there. */
    Unit unit;         /* How a table shows numbers. */
} RowColumn;

typedef struct RowWriter RowWriter;

/* `columns` is borrowed until rows_end. A table takes its widths from its first 10,000 rows.
 * In JSON, a key that an earlier column has is written as "key:1", "key:2" and so on. */
RowWriter *rows_begin(Arena *arena, Out *out, OutputStyle style, const RowColumn *columns,
                      size_t column_count);
/* One value for each column. */
void rows_add(RowWriter *writer, const Value *values);
void rows_end(RowWriter *writer);

/* A value as a table shows it. A null is empty. */
void rows_write_value(Out *out, Value value, Unit unit);
/* Text in bold, if the style has colour. */
void rows_write_heading(Out *out, OutputStyle style, Bytes text);
