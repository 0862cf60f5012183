/* Divides a scan of a table among the cores, in whole blocks. */
#pragma once

#include "base/guard.h"
#include "base/parallel.h"
#include "store/table.h"

/* Each share has totals of its own to set up and add in, so none is small. */
enum { TABLE_LEAST_BLOCKS_IN_SHARE = 64 };

/* At least one. */
static inline size_t table_share_count(const Table *table)
{
    size_t most = table_block_count(table) / TABLE_LEAST_BLOCKS_IN_SHARE;
    return most > 1 ? MIN_OF(most, parallel_width()) : 1;
}

/* A share ends where the next starts. */
static inline RowId table_share_start(const Table *table, size_t share, size_t count)
{
    return (RowId)((uint64_t)table_block_count(table) * share / count * BLOCK_ROWS);
}

/* For jobs that only exhaustion can stop. It fails as allocation does: see base/guard.h. */
static inline void table_shares_run(size_t count, bool (*job)(void *, size_t, Error *),
                                    void *shares)
{
    Error err;
    if (!parallel_for(count, job, shares, &err))
        guard_escape("%s", err.message);
}
