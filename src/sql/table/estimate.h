/* How many rows a constraint will keep, judged from a small sample, so that SQLite can choose a
 * good order for its joins. The relation must be loaded. */
#pragma once

#include "sql/table/relation.h"

/* The share of rows that equal a value that is not known yet. */
double estimate_equal_share(Relation *relation, size_t field);
/* The share of rows that pass SQLite's operator with this value. */
double estimate_share(Relation *relation, size_t field, int op, sqlite3_value *value);
