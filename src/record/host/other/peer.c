#include "record/host/peer.h"

PeerUser peer_user(int connection)
{
    (void)connection;
    return PEER_UNKNOWN;
}
