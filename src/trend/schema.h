/* Opens the database of trends, and makes or checks its tables. docs/trend-server.md lists them. */
#pragma once

#include "trend/database.h"

enum { SCHEMA_VERSION = 1 };

/* `location` is a file or a postgresql:// address. Without `create`, nothing is written.
 * A database of a newer version is refused untouched. NULL on failure. */
Database *schema_open(Arena *arena, const char *location, bool create, Error *err);

/* Begins a transaction, which "COMMIT" ends. The version is checked again, since another server
 * may have upgraded a shared database. */
bool schema_begin(Database *db, bool writing, Error *err);
