/* The addresses that a server listens on. */
#pragma once

#include <stdbool.h>

#define LISTENER_LOOPBACK "127.0.0.1"

bool listener_is_loopback(const char *address);
