/* The team's server: the routes of trend/api.h, and the dashboard. */
#pragma once

#include "base/monitor.h"
#include "serve/trend/access.h"

typedef struct {
    const char *database; /* As for schema_open. */
    const char *address;
    uint16_t port;
    Tokens tokens;
    int64_t rate_limit; /* Requests a minute. */
    size_t body_limit;
    Monitor *monitor; /* Hears of failures of the database. */
} TrendServerOptions;

/* Serves until `arena` is freed, which waits for the transactions under way. NULL on failure. */
HttpServer *trend_server_start(Arena *arena, const TrendServerOptions *options, Error *err);
