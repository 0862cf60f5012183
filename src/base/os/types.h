/* The platform layer: all that Sonde asks of an operating system, as the headers in this folder.
 * posix/ and windows/ implement them, and the build picks one. No other code includes a system's
 * headers, but for what only Linux has (record/host/linux and preload).
 *
 * Paths and all other text are UTF-8. A function that fails sets errno, on Windows too, unless it
 * takes an Error. Only those that take an Arena can run out of memory.
 *
 * This header has the few types and macros that differ between systems. */
#pragma once

#ifdef _WIN32
#include "base/os/windows/types.h"
#else
#include "base/os/posix/types.h"
#endif
