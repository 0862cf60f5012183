/* Gives every string that a statement meets one id, so that equal text has equal cells whichever
 * table or function it came from. The recording's strings keep their ids, and others follow.
 * Any thread may call all but texts_new and texts_import_from. */
#pragma once

#include "sql/planner/run.h"

typedef struct Texts {
    const StrPool *recorded;
    Cell recorded_limit;
    Lock *lock; /* Guards `others`. */
    StrPool *others;
    VEC(struct TextImport *) imports;
} Texts;

Texts *texts_new(Arena *arena, const StrPool *recorded);

/* CELL_NULL if the run has stopped. */
Cell texts_intern(Run *run, Bytes text);
/* A NUL follows. Not for CELL_NULL. */
Bytes texts_get(Run *run, Cell id);

typedef struct TextImport TextImport;

/* For the ids of another pool. NULL if they need no change. */
TextImport *texts_import_from(Run *run, const StrPool *pool);
void texts_import(Run *run, TextImport *import, Cell *cells, size_t count);
