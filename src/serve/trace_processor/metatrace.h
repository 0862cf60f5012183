/* A trace of the server's own work: a slice for each query, with its SQL as an argument. */
#pragma once

#include "base/out.h"

typedef struct {
    Arena *arena; /* Its own. */
    Out *packets; /* NULL while it is off. */
} Metatrace;

/* Drops what an earlier one holds. */
void metatrace_start(Metatrace *metatrace);
void metatrace_stop(Metatrace *metatrace);
/* Does nothing while it is off, or once it holds 256 MiB. Times are on the monotonic clock. */
void metatrace_add_query(Metatrace *metatrace, int64_t start, int64_t end, Bytes sql);
