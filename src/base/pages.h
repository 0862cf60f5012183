/* Lowers the cost of touching fresh memory, which is the largest single cost of a big load.
 * It is a hint that never changes contents, and does nothing where the system lacks the means. */
#pragma once

#include "base/bytes.h"
#include "base/os/thread.h"

/* Faults a block in on another core, ahead of the thread that fills it. All zeros is idle. */
typedef struct {
    OsThread thread;
    bool is_running;
    uint8_t *start, *end;
} PageWarmer;

/* Waits for the block before, if any. */
void pages_warm(PageWarmer *warmer, void *block, size_t size);
/* Call it before the block is freed. */
void pages_await(PageWarmer *warmer);
