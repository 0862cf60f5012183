/* A query's result, fetched a page at a time. What has been fetched is kept in temporary files,
 * as pages and as CSV, so that going back or downloading never runs the SQL again. */
#pragma once

#include "codec/json_writer.h"
#include "sql/engine.h"

enum { RESULT_PAGE_ROWS = 5000 };
#define RESULT_MOST_BYTES (UINT64_C(4) << 30)

typedef struct Result Result;

/* Runs `sql` as far as its last result. Lives as long as `arena`. NULL on failure. */
Result *result_start(Arena *arena, SqlEngine *engine, Bytes sql, Error *err);

/* Writes {columns, rows, offset, more, elapsed_ns}. Cells are text or null. */
bool result_write_page(Result *result, size_t page, JsonWriter *json, Error *err);

/* Fetches one more page. `*more` becomes false after the last. */
bool result_fetch(Result *result, bool *more, Error *err);
/* A file with the rows fetched so far, which lasts as long as the result. -1 on failure. */
int result_csv(Result *result, Error *err);
