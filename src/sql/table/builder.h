/* Fills a relation with rows of values, and finds each column's type on the way. */
#pragma once

#include "sql/table/relation.h"

typedef struct Builder Builder;

/* Takes a value for each SOURCE_STORED field, in order. The type that a field has now is the one
 * it keeps if it gets only nulls; a FIELD_REAL one also turns integers into reals. */
Builder *builder_begin(Relation *relation);
void builder_add(Builder *builder, const Value *values);

/* Where one column of many rows comes from: plain integers, or a stored field of a relation. */
typedef struct {
    const Cell *integers;
    const Relation *from;
    size_t field;
    const RowId *rows; /* NO_ROW gives null. If NULL, the rows have the numbers that they get. */
} BuilderSource;

/* Adds up to BLOCK_ROWS rows, from a source for each column. A builder that is filled this way must
 * have the same fields as sources each time, and only its last call may add fewer rows. */
void builder_gather(Builder *builder, const BuilderSource *sources, size_t count);
/* Sets the relation's table. A column of integers and reals becomes one of reals. */
void builder_end(Builder *builder);

/* Adds a stored field to a relation that has no other kind yet. */
void builder_add_field(Relation *relation, const char *name, FieldType type,
                       const char *declared_type);
/* Sets the relation's table to these cells, an array for each field. */
void builder_pack(Relation *relation, Cell *const *columns, size_t row_count);
/* Fills the relation from another, whose fields are all stored and as many. */
bool builder_copy(Relation *relation, const Relation *from, Error *err);
/* Fills the relation from a statement's rows. */
bool builder_run(Relation *relation, sqlite3_stmt *statement, Error *err);
