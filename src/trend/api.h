/* What can be asked of a trend database: JSON in, JSON out, one transaction each. The server
 * gives each operation a route, and commands call the same ones with or without a server.
 * docs/trend-server.md is the reference. */
#pragma once

#include "codec/json_writer.h"
#include "trend/database.h"
#include "trend/message.h"

#define API_PREFIX "/api/v1/"

enum { API_VERSION = 1 };

typedef struct {
    Arena *arena;
    Database *db;
    const json_t *arguments;
    JsonWriter *json; /* Within the answer's object. */
} ApiCall;

typedef struct {
    const char *name; /* The end of its route. */
    bool writes;
    bool (*answer)(const ApiCall *call, Error *err);
} ApiOperation;

/* NULL if there is none of that name. */
const ApiOperation *api_find(const char *name);

/* The arguments that an operation which only reads may take from an address. Ends with NULL. */
extern const char *const api_parameters[];

/* On failure nothing was changed, and `out` holds nothing of use. */
bool api_run(Arena *arena, Database *db, const ApiOperation *operation, const json_t *arguments,
             Out *out, Error *err);
