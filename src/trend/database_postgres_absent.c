/* For a build without libpq. */
#include "trend/database.h"

Database *database_open_postgres(Arena *arena, const char *url, Error *err)
{
    (void)arena, (void)url;
    error_set(err, ERROR_UNSUPPORTED, "this Sonde was built without PostgreSQL's library");
    error_hint(
        err,
        "Give --db a file, or run `sonde trend serve` on Linux and give --server its address.");
    return NULL;
}
