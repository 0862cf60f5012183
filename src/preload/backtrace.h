/* The calling thread's stack, from unwind tables. Allocates nothing and takes no lock of its own.
 *
 * libgcc's unwinder interprets a function's table at every visit, which would be most of the
 * sampler's cost. On x86-64 the result is kept for each return address, and libgcc walks only the
 * stacks that have an unusual frame. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/channel.h"

enum { RULE_CACHE_BITS = 15 };

/* All zeros is an empty one. Threads may share it. */
typedef struct {
    _Atomic uint64_t entries[1 << RULE_CACHE_BITS];
} RuleCache;

typedef struct {
    uintptr_t first; /* The return address to begin at. Frames inside it are left out. */
    size_t count;
    uint64_t frames[CHANNEL_MAX_FRAMES];
} Backtrace;

/* Both set `count` and `frames`. The first is false if it cannot finish; the second is then needed.
 */
bool backtrace_quickly(Backtrace *trace, RuleCache *cache);
void backtrace_thoroughly(Backtrace *trace);

/* Call when code was unmapped. */
void backtrace_forget(RuleCache *cache);
