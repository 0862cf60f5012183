/* A recording that the page asks for, on this machine, a device or a simulator. */
#pragma once

#include "base/monitor.h"
#include "serve/http.h"

/* The `device` that means this machine, and the start of one that means a simulator. */
#define ORDER_HOST "host"
#define ORDER_SIMULATOR "simulator:"

/* For task_start. `request` is an HttpCall. Reads its parameters, and its body as a trace config.
 */
void *order_read(Arena *arena, void *request, Error *err);
/* Records into the library, and returns the entry's id. */
const char *order_record(Arena *arena, void *context, Monitor *monitor, Error *err);
