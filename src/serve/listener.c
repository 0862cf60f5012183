#include "serve/listener.h"

#include <string.h>

bool listener_is_loopback(const char *address)
{
    return strcmp(address, LISTENER_LOOPBACK) == 0 || strcmp(address, "::1") == 0;
}
