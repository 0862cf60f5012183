/* Chooses which allocations to report. Each allocated byte is a sampling point with equal chance,
 * so the distance between points is exponential, and a block is sampled if it holds one.
 *
 * Interposed functions have no context argument: this library, unlike the rest of Sonde, has
 * globals. */
#pragma once

#include <stddef.h>

#include "preload/sampled_set.h"

typedef struct {
    size_t bytes_to_sample; /* Starts at zero, which sends a thread's first call the slow way. */
    uint64_t random;        /* Zero until seeded. */
    bool busy;              /* Inside the sampler, whose own allocations are not the program's. */
} SamplerThread;

#pragma GCC visibility push(hidden)

/* Any other model may call malloc on a thread's first access. */
extern _Thread_local SamplerThread sampler_thread __attribute__((tls_model("initial-exec")));
extern SampledSet sampler_blocks;

/* These keep errno. `caller` is the return address of the interposed function. */
void sampler_sample(const void *block, size_t size, const void *caller);
void sampler_release(const void *block);
void sampler_restore(const void *block); /* Undoes sampler_release. */
void sampler_code_changed(void);
/* Call before code is unmapped, as by an exec. `exit` and `quick_exit` call it themselves. */
void sampler_leaving(void);

#pragma GCC visibility pop

/* Call after `block` is obtained. */
static inline void *sampler_on_alloc(void *block, size_t size, const void *caller)
{
    if (__builtin_expect(size < sampler_thread.bytes_to_sample, true))
        sampler_thread.bytes_to_sample -= size;
    else if (block)
        sampler_sample(block, size, caller);
    return block;
}

/* Call before `block` is released. Returns whether it was sampled. */
static inline bool sampler_on_free(const void *block)
{
    if (__builtin_expect(!sampled_set_has(&sampler_blocks, (uintptr_t)block), true))
        return false;
    sampler_release(block);
    return true;
}
