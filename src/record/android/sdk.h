/* Finds programs of Android's SDK and NDK on this machine. Each gives NULL if there is none. */
#pragma once

#include "base/arena.h"

const char *sdk_find_adb(Arena *arena);

/* The simpleperf for a device's ABI, from `ndk` or, if that is NULL, from the NDK that the
 * environment names or the SDK's newest. */
const char *sdk_find_simpleperf(Arena *arena, const char *ndk, const char *abi);
