/* Steers round a fault of SQLite's, which 3.40 has and 3.54 has not.
 *
 * In `a LEFT JOIN b ON a.x != 1`, it offers the test to the virtual table `a`, as if it stood in
 * WHERE, and so loses rows. That happens for !=, IS NOT, NOTNULL, LIKE and GLOB. A table cannot
 * tell where a test came from, so none takes these once SQL has been seen that may set the trap. */
#pragma once

#include "sql/lang/tokens.h"

/* Whether the ON of an outer join has such a test, on anything but a column of the joined table. */
bool left_join_trap_is_in(Tokens tokens);
