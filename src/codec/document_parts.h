/* The inside of a Document, for the files that build and write one. */
#pragma once

#include "base/vec.h"
#include "codec/document.h"

typedef enum { ITEM_FACT, ITEM_NOTE, ITEM_TABLE } ItemKind;

/* Every item is a sheet: a fact or a note has one column and one row. */
struct Sheet {
    Arena *arena;
    ItemKind kind;
    const char *key, *title;
    const RowColumn *columns;
    size_t column_count;
    VEC(Value) values; /* Row after row. */
};

struct Section {
    Arena *arena;
    const char *key, *title;
    VEC(Sheet *) items;
    bool is_folded;
};

struct Document {
    Arena *arena;
    VEC(Section *) sections;
};

/* What the forms for people share. */
static inline bool document_shows_column(const RowColumn *column)
{
    return !column->label || *column->label;
}

bool document_shows_item(const Sheet *item);
bool document_shows_section(const Section *section);
void document_write_value(Out *out, Value value, Unit unit);

void document_write_markdown(const Document *document, Out *out);
void document_write_text(const Document *document, Out *out, OutputStyle style);
