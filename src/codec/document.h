/* An answer made of sections, each with facts, tables and notes. An analysis builds it once;
 * it is shown as text, Markdown, CSV or JSON. Everything given to it is copied. As JSON:
 *
 *     {"section": {"fact": 1, "table": [{"column": 2}], "notes": ["..."]}} */
#pragma once

#include "codec/json_writer.h"
#include "codec/rows.h"

typedef struct Document Document;
typedef struct Section Section;
typedef struct Sheet Sheet;

Document *document_new(Arena *arena);
/* Finds or adds a section. One that stays empty is left out. */
Section *document_section(Document *document, const char *key, const char *title);
/* Adds what `other` holds, which must last as long as `document`. */
void document_append(Document *document, const Document *other);
/* Marks it as detail, which Markdown hides until the reader opens it, and a page puts last. */
void document_fold(Section *section);

/* A null fact, or one labelled "", is left out of text. */
void document_fact(Section *section, RowColumn name, Value value);
PRINTF_LIKE(2) void document_note(Section *section, const char *format, ...);
/* A table without rows is left out. `title` may be NULL. */
Sheet *document_table(Section *section, const char *key, const char *title,
                      const RowColumn *columns, size_t column_count);
void document_row(Sheet *sheet, const Value *values);

/* CSV has one row for each value: section, item, row, column, value. */
void document_write(const Document *document, Out *out, OutputStyle style);
void document_write_json(const Document *document, JsonWriter *json, const char *key);
/* The same with titles, labels and units, for a page that lays the document out itself:
 * [{key, title, folded, items: [{kind: "fact", key, label, unit, value} | {kind: "note", text} |
 *                       {kind: "table", key, title, columns: [{key, label, unit}], rows: [[]]}]}]
 */
void document_write_layout(const Document *document, JsonWriter *json, const char *key);
