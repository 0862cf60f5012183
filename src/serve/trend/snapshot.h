/* The dashboard as one HTML file, which holds the answers that it would ask a server for. */
#pragma once

#include "trend/client.h"

enum { SNAPSHOT_DEFAULT_RUNS = 120 };

/* `selection` has the arguments that choose series. The page shows the newest `last` runs of
 * each; changes are still found in all. */
bool snapshot_write(const Client *client, json_t *selection, int64_t last, Out *out, Error *err);
