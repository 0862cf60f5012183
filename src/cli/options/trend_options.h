/* The options that the trend commands share: where the data is, and which series is meant. */
#pragma once

#include "cli/command.h"
#include "trend/client.h"

extern const Option trend_source_options[];
extern const Option trend_series_options[];

/* For Command.imply: without --db and --server, SONDE_TREND_DB or SONDE_TREND_SERVER counts. */
void trend_options_imply(Invocation *call);
/* One of the two is set, and the other NULL. */
bool trend_options_source(const Invocation *call, const char **db, const char **server, Error *err);
/* `create` makes a database that is not there. */
bool trend_options_connect(const Invocation *call, bool create, Client *client, Error *err);

/* The labels, in their stored form. NULL on failure. */
const char *trend_options_labels(const Invocation *call, Error *err);
/* The API's arguments for --series and --label, and for whichever of --figure, --last, --commit,
 * --note, --threshold and --budgets the command has. NULL on failure. */
json_t *trend_options_arguments(const Invocation *call, Error *err);

/* A small text file, whatever encoding it was saved in. */
bool trend_options_read_file(const Invocation *call, const char *path, Bytes *text, Error *err);
