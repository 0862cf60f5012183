/* Turns one of Perfetto's structured queries into SQL. Names and expressions in a query are SQL
 * already, so a query is trusted as far as SQL is. */
#pragma once

#include "base/vec.h"
#include "record/config/config.h"

typedef VEC(const ConfigNode *) NodeList;

typedef struct {
    Bytes select;
    VEC(Bytes) preambles; /* Scripts that must have run once, in this order. */
} GeneratedSql;

/* `shared` are the queries that it may name by their id. `query` may be NULL, which is an error. */
bool structured_query_write(Arena *arena, const ConfigNode *query, NodeList shared,
                            GeneratedSql *sql, Error *err);

/* The one with this id, or NULL. */
const ConfigNode *structured_query_find(NodeList nodes, Bytes id, Error *err);
