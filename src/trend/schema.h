/* Opens the database of trends, and makes or checks its tables. docs/trend-server.md lists them. */
#pragma once

#include "trend/database.h"

enum { SCHEMA_VERSION = 2 };

/* `location` is a file or a postgresql:// address. Without `create`, nothing is written.
 * A database of a newer version is refused untouched. NULL on failure. */
Database *schema_open(Arena *arena, const char *location, bool create, Error *err);

/* Whether the columns that version 2 added are there. */
static inline bool schema_is_current(const Database *db)
{
    return db->version == SCHEMA_VERSION;
}

/* Begins a transaction, which "COMMIT" ends. The version is checked again, since another server
 * may have upgraded a shared database. One that writes upgrades an older schema first, so that
 * reading changes nothing, and nor does a write that fails. */
bool schema_begin(Database *db, bool writing, Error *err);
