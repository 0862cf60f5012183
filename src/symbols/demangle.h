/* Turns the linker names of C++, Rust (legacy and v0) and IL2CPP into the names in the source. */
#pragma once

#include "base/arena.h"

typedef struct Demangler Demangler;

/* Lives as long as `arena`. One thread at a time. */
Demangler *demangler_new(Arena *arena);

/* The result lasts until the next call. Any other name comes back as it is, and quickly. */
Bytes demangle(Demangler *demangler, Bytes name);
