/* Finds LLVM's programs. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Such as "llvm-objdump": beside the program that SONDE_SYMBOLIZER names, as in the Android NDK, or
 * in PATH with or without a version. NULL, with an error that says how to install it. */
const char *llvm_tool_find(Arena *arena, const char *name, Error *err);
