/* Speeds up count, sum, avg, min and max over a large table by grouping it first.
 *
 *     SELECT t.name, sum(s.dur) FROM sched s JOIN thread t USING (utid) WHERE s.dur > 0 GROUP BY 1
 *
 * uses only `utid` of each row of sched, besides the filter and the sum. So sched is replaced by
 * a rollup with a row for each utid, and sum(s.dur) by the sum of that rollup's sums. SQLite runs
 * the rest as written. Whatever is not plainly of this shape is left alone. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/tokens.h"

/* `described` is SQLite's reading of `tokens`. Returns a statement with the same result, which
 * is finalized with `arena`, or NULL. */
sqlite3_stmt *aggregate_prepare(SqlEngine *engine, Arena *arena, Tokens tokens,
                                sqlite3_stmt *described);
/* A quick test for whether that could succeed. */
bool aggregate_may_apply(const SqlEngine *engine, Tokens tokens);
