/* The HTTP interface of Perfetto's trace processor, as its Python package uses it. The protocol has
 * no secret, so only programs of this user on this machine are served, and SQL is sandboxed. */
#pragma once

#include "api/recording.h"

enum { TRACE_SERVER_DEFAULT_PORT = 9001, TRACE_SERVER_API_VERSION = 14 };

typedef struct {
    const char *address; /* Of loopback. NULL is 127.0.0.1. */
    uint16_t port;       /* Zero is any free one. */
    const char *trace;   /* To load before serving, or NULL. */
    OpenOptions open;
    StringList packages; /* As in SqlOptions. */
} TraceServerOptions;

typedef struct TraceServer TraceServer;

/* Serves until `arena` is freed. NULL on failure. */
TraceServer *trace_server_start(Arena *arena, const TraceServerOptions *options, Error *err);
uint16_t trace_server_port(const TraceServer *server);
/* Returns when the options' monitor is asked to stop. Until then, it cancels any query whose client
 * has hung up. */
void trace_server_watch(TraceServer *server);
