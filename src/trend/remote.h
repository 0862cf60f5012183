/* Asks a trend server, and tries again with growing pauses while it is away or busy. */
#pragma once

#include "base/arena.h"
#include "base/monitor.h"

typedef struct Remote Remote;

/* `token` may be NULL. NULL on failure. */
Remote *remote_open(Arena *arena, const char *url, const char *token, int64_t retries,
                    Monitor *monitor, Error *err);

/* Without a last slash. */
const char *remote_url(const Remote *remote);

/* The answer lasts until the next call. ERROR_USAGE and ERROR_LIMIT mean that the server will
 * never take this request. */
bool remote_ask(Remote *remote, const char *operation, Bytes request, Bytes *answer, Error *err);
