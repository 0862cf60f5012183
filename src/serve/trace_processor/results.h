/* A script's results in the two forms that Perfetto's trace processor gives them. */
#pragma once

#include "sql/engine.h"

/* Its CSV, for every statement that has a result. Like the original, this does not double a quote
 * inside text. With `is_terminal`, control characters are shown rather than sent. */
bool results_write_csv(Arena *arena, SqlEngine *engine, SqlScript script, Out *out,
                       bool is_terminal, Error *err);

/* The last result, as a QueryResult message of at most RESULTS_MOST_BYTES. `out` is in memory, and
 * holds nothing of use after a failure. */
bool results_write_message(Arena *arena, SqlEngine *engine, Bytes sql, Out *out, Error *err);

enum { RESULTS_MOST_BYTES = 1 << 30 };
