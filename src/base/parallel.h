/* Work on several cores. Each thread runs under a guard of its own and has ended when these
 * functions return. Threads must not share an arena: make each a child beforehand. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/os/thread.h"

/* The cores that this process may use, or SONDE_THREADS if that is set. At least 1. */
size_t parallel_width(void);
/* Whether a further thread would be likely to find a core idle. */
bool parallel_has_spare_core(void);

/* Runs job(context, 0) to job(context, count - 1) on up to parallel_width() threads, starting
 * them in order. After a failure no more are started, and the lowest failed job's error wins. */
bool parallel_for(size_t count, bool (*job)(void *context, size_t index, Error *err), void *context,
                  Error *err);

/* Two stages joined by a ring of the caller's batches. `produce` runs on a second thread and
 * `consume` on the calling one, which sees the batches in order. With a width of 1 the two
 * alternate on the calling thread. */
typedef struct {
    /* Refills a batch. Sets `*last` with the final one, which is consumed too. */
    bool (*produce)(void *context, void *batch, bool *last, Error *err);
    bool (*consume)(void *context, void *batch, Error *err);
    void *context;
    void *batches; /* An array of `batch_count` items of `batch_size` bytes. */
    size_t batch_count, batch_size;
} Pipeline;

bool parallel_pipeline(const Pipeline *pipeline, Error *err);
