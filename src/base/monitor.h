/* How a long job talks to whoever started it: progress and notices go out, a request to stop
 * comes in. The library never prints; the terminal and the web server each supply a Monitor.
 * Every function accepts NULL. Report from one thread at a time; any thread may stop. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

typedef enum { NOTICE_INFO, NOTICE_WARNING } NoticeKind;

typedef struct Monitor {
    /* `total` is zero when unknown. A NULL `step` means that the job has ended. */
    void (*on_progress)(struct Monitor *monitor, const char *step, uint64_t done, uint64_t total);
    void (*on_notice)(struct Monitor *monitor, NoticeKind kind, const char *text);
    void *context;
    atomic_bool stop_requested; /* May be set from a signal handler. */
} Monitor;

/* Cheap enough to call for every megabyte or tenth of a second. */
void monitor_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total);
void monitor_progress_end(Monitor *monitor);
PRINTF_LIKE(2) void monitor_info(Monitor *monitor, const char *format, ...);
PRINTF_LIKE(2) void monitor_warn(Monitor *monitor, const char *format, ...);

/* A recorder that is asked to stop ends early and keeps its data. */
bool monitor_stop_requested(const Monitor *monitor);
/* For any other job: false, with ERROR_CANCELLED, once a stop was asked for. */
bool monitor_continue(const Monitor *monitor, Error *err);
