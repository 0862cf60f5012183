/* The little of TCP that a server needs beside libmicrohttpd. */
#pragma once

#include "base/error.h"
#include "base/os/types.h"

/* `address` is numeric, or this fails with ERROR_USAGE. A `*port` of zero becomes a free one. From
 * then on a client that hangs up raises no signal. */
bool os_listen(const char *address, uint16_t *port, OsSocket *listener, Error *err);
void os_close_socket(OsSocket socket);

/* Looks without waiting, and without taking anything that was sent. */
bool os_peer_has_left(OsSocket connection);

typedef enum {
    PEER_SAME_USER,
    PEER_OTHER_USER, /* Or one that has gone, and so could have been anybody. */
    PEER_UNKNOWN,    /* This system does not say. Linux and Windows do. */
} PeerUser;

/* Who is at the other end of a connection within this machine. */
PeerUser os_peer_user(OsSocket connection);
