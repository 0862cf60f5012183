/* A small HTTP server over libmicrohttpd: routes, JSON errors, and the checks that keep other
 * sites out. Each connection has a thread, so handlers run at the same time and may be slow. */
#pragma once

#include "base/os/socket.h"
#include "base/out.h"
#include "codec/json_writer.h"

enum { HTTP_MOST_WILDCARDS = 4, HTTP_DEFAULT_BODY_LIMIT = 4 << 20 };

typedef struct HttpServer HttpServer;

typedef struct {
    Arena *arena; /* Freed when the reply has been sent. */
    void *context;
    const char *method, *path;
    const char *wildcards[HTTP_MOST_WILDCARDS]; /* What each * of the route matched. */
    Bytes body;                                 /* A NUL follows. */
    int upload;                                 /* Instead, a nameless file with the body. */

    /* The reply. It starts as 200 with JSON, which `json` writes to `out`. */
    unsigned status;
    const char *content_type;
    Out *out;
    JsonWriter json;
    int file;                  /* Unless -1, all of this file is sent instead. It is borrowed. */
    const char *download_name; /* Makes a browser save the reply. */
    struct {
        const char *name, *value;
    } header; /* One more to send, also with a failure. */

    bool hangs_up; /* Closes the connection instead of replying. */

    /* Optional. Called with `context` when the reply has been sent whole, or could not be. */
    void (*on_sent)(void *context, bool is_whole);

    struct HttpExchange *exchange;
} HttpCall;

typedef struct {
    const char *method; /* NULL ends a list. GET also answers HEAD. */
    const char *path;   /* A * stands for one whole segment. */
    /* A failure is sent as {"error": message}, with a status that follows its kind unless the
     * handler has set one. */
    bool (*handle)(HttpCall *call, Error *err);
    bool uploads; /* The body goes to a file, and has no limit. */
} HttpRoute;

typedef struct {
    const char *address; /* A numeric address. NULL is 127.0.0.1. */
    uint16_t port;       /* Zero is any free one. */
    /* If set, it must be the first segment of every path, and routes match what follows. */
    const char *token;
    const HttpRoute *const *routes; /* Lists; ends with NULL. */
    /* Optional. Runs before a request's body is read, and may refuse it as a handler does. */
    bool (*admit)(HttpCall *call, Error *err);
    /* Optional. The one other site, as https://example.com, whose pages may read the replies. */
    const char *other_origin;
    /* NULL lets a page use only this server's own scripts, styles and images. */
    const char *content_policy;
    size_t body_limit; /* Zero is the default. */
    /* For clients that cannot reconnect. A connection that was admitted never times out. */
    bool keeps_idle_connections;
    void *context;
} HttpOptions;

/* Serves until `arena` is freed, which waits for running handlers. On a loopback address, Host
 * must name this machine; on any, an Origin must be the server's own or `other_origin`.
 * NULL on failure. */
HttpServer *http_start(Arena *arena, const HttpOptions *options, Error *err);
uint16_t http_port(const HttpServer *server);

/* NULL if absent. */
const char *http_header(const HttpCall *call, const char *name);
const char *http_param(const HttpCall *call, const char *name, const char *fallback);
/* Leaves `value` alone if the parameter is absent. Failures are ERROR_USAGE. */
bool http_param_int(const HttpCall *call, const char *name, int64_t *value, Error *err);

/* False if it is absent, empty, 0 or false. */
bool http_param_flag(const HttpCall *call, const char *name);

/* Whether the client has hung up, so that a slow handler can give up. */
bool http_client_left(const HttpCall *call);
/* For a server on loopback. */
PeerUser http_client_user(const HttpCall *call);

/* Compares secrets in a time that does not depend on where they differ. */
bool http_same_secret(Bytes given, Bytes secret);
/* 128 random bits, in hex. NULL on failure. */
const char *http_new_token(Arena *arena, Error *err);
