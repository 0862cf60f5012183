/* Sends HTTP requests, through libcurl, which is loaded on first use. No redirect is followed, so
 * nothing goes anywhere but to the address given. CURL_CA_BUNDLE may name the authorities to trust.
 * One thread at a time. */
#pragma once

#include "base/arena.h"
#include "base/monitor.h"

typedef struct WebClient WebClient;

typedef struct {
    const char *content_type;
    const char *bearer_token;    /* Or NULL. */
    const char *user, *password; /* Or NULL. */
    /* Lets https go through the environment's proxy. Plain http never does, since the proxy could
     * read its secrets. */
    bool may_use_proxy;
    long most_seconds; /* For a whole request. Zero gives up only after five silent minutes. */
    size_t most_answer_bytes;
    const Monitor *monitor; /* A request to stop ends a transfer, with ERROR_CANCELLED. */
} WebClientOptions;

typedef struct {
    const char *url;
    Bytes body;
    /* Without a `body`, the first `file_size` bytes of this file are sent. */
    int file;
    uint64_t file_size;
} WebRequest;

typedef struct {
    long status; /* Zero if none came. */
    Bytes body;  /* Lasts until the next request. A NUL follows. */
    int64_t retry_after_seconds;
    bool is_hopeless; /* The address or the server's certificate is wrong. */
} WebAnswer;

/* Lives as long as `arena`. NULL on failure. */
WebClient *web_client_open(Arena *arena, const WebClientOptions *options, Error *err);

/* True if a whole answer came, whatever its status. Otherwise the message is libcurl's, without the
 * address, and `answer` holds what came before the failure. */
bool web_client_post(WebClient *client, WebRequest request, WebAnswer *answer, Error *err);

/* Each is decoded, and NULL if absent. */
typedef struct {
    const char *user, *password, *host, *port, *path, *query;
} WebAddress;

/* Takes any scheme, but needs one. ERROR_USAGE if `text` is no address. */
bool web_address_parse(Arena *arena, const char *text, WebAddress *address, Error *err);
