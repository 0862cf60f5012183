/* A listening socket. Sonde binds its own rather than leave that to libmicrohttpd, to say why it
 * failed. */
#pragma once

#include "base/error.h"

#define LISTENER_LOOPBACK "127.0.0.1"

bool listener_is_loopback(const char *address);

/* `address` is numeric. A `*port` of zero becomes a free one. The caller owns the descriptor,
 * which is -1 on failure. From then on a client that hangs up raises no SIGPIPE. */
int listener_open(const char *address, uint16_t *port, Error *err);
