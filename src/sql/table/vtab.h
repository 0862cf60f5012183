/* Shows relations to SQLite as virtual tables. */
#pragma once

#include "sql/table/relation.h"

#define VTAB_RELATION_MODULE "sonde_table"

bool vtab_register(SqlEngine *engine, Error *err);
/* Creates the table under the relation's name. Dropping it, or failure, frees the relation. */
bool vtab_declare(Relation *relation, Error *err);
/* Makes it readable under its name, without touching the schema, until `arena` is freed. That
 * frees the relation too, after any statement that is later tied to the arena. */
bool vtab_lend(Arena *arena, Relation *relation);
