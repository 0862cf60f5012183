/* Talks to ClickHouse's HTTP interface. It follows no redirect and uses no
 * proxy, so nothing goes anywhere but to the address given. */
#pragma once

#include "base/monitor.h"
#include "base/out.h"

typedef struct ClickHouse ClickHouse;

/* `url` is clickhouse://[USER[:PASSWORD]@]HOST[:PORT][/DATABASE][?secure=true]. Without a password
 * there, CLICKHOUSE_PASSWORD is used. Lives as long as `arena`. NULL on failure. */
ClickHouse *clickhouse_open(Arena *arena, const char *url, const Monitor *monitor, Error *err);
const char *clickhouse_database(const ClickHouse *server);

/* Runs a statement. `answer`, unless NULL, gets the reply, which lasts until the next call. */
bool clickhouse_run(ClickHouse *server, const char *sql, Bytes *answer, Error *err);
/* Runs an INSERT whose data is the first `size` bytes of a file. */
bool clickhouse_upload(ClickHouse *server, const char *sql, int fd, uint64_t size, Error *err);

/* Writes text between `quote`s: ' for a string, ` for a name, or 0 for a tab-separated field. */
void clickhouse_escape(Out *out, Bytes text, uint8_t quote);
