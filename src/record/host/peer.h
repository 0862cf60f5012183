/* Who is at the other end of a TCP connection within this machine. */
#pragma once

typedef enum {
    PEER_SAME_USER,
    PEER_OTHER_USER, /* Or one that has gone, and so could have been anybody. */
    PEER_UNKNOWN,    /* This system does not say. Only Linux does. */
} PeerUser;

PeerUser peer_user(int connection);
